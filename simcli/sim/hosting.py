"""Runs controllers and forces: hands them their state, takes it back, and explains their exceptions."""

import contextlib
import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from simcli.base.errors import SimcliError, SimulationError, users_traceback
from simcli.model.scene import Plugin
from simcli.sim.input import Input

Saved = dict[str, Any]


class Host:
    def __init__(self, plugin: Plugin, owner: str, file: str) -> None:
        self._plugin = plugin
        self._who = f"{plugin.cls.__name__} of {owner!r}"
        self._file = file
        with self.guard(0):
            self.instance = plugin.cls(plugin.options)
            self.first_state = self._save(plugin.cls.State(), None)

    def bind(self, command: Input) -> Input:
        return dataclasses.replace(command, bindings=self._plugin.bindings)

    def call(self, method: str, saved: Saved, tick: int, *arguments: object) -> Saved:
        with self.guard(tick):
            self.restore(saved)
            getattr(self.instance, method)(*arguments)
            return self._save(self.instance.state, saved)

    def restore(self, saved: Saved) -> None:
        self.instance.state = state = self._plugin.cls.State()
        for name, value in saved.items():
            default = getattr(state, name)
            kind = np.array if isinstance(default, np.ndarray) else list if isinstance(default, list) else None
            object.__setattr__(state, name, kind(value) if kind else value)

    @contextlib.contextmanager
    def guard(self, tick: int) -> Iterator[None]:
        try:
            yield
        except SimcliError as error:
            if not error.file:
                error.file, error.place = self._file, f"tick {tick}, {self._who}"
            raise
        except (Exception, SystemExit) as error:
            if self._plugin.source is None and isinstance(error, ArithmeticError | ValueError):
                problem, remedy = f"the numbers of {self._who} are no longer finite", "Give it less extreme options."
                raise SimulationError(problem, file=self._file, place=f"tick {tick}", remedy=remedy) from error
            problem = f"{self._who} raised\n{users_traceback(error)}"
            raise SimulationError(problem, file=self._file, place=f"tick {tick}") from error

    def _save(self, state: Any, before: Saved | None) -> Saved:
        saved = {field.name: _plain(field.name, getattr(state, field.name)) for field in dataclasses.fields(state)}
        for name in getattr(state, "__dict__", ()):
            if name not in saved:
                raise SimulationError(
                    f"state.{name} is not a field of State", remedy="Declare it there, with a default."
                )
        if before is not None and flatten(before).keys() != flatten(saved).keys():
            raise SimulationError("a field of its state changed length", remedy="Keep each as long as its default.")
        return saved


def flatten(saved: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """One float for each column: a tuple `origin` gives `origin.0`, `origin.1` and so on."""
    fields = {}
    for name, value in saved.items():
        if isinstance(value, tuple):
            fields.update({f"{prefix}{name}.{index}": item + 0.0 for index, item in enumerate(value)})
        else:
            fields[prefix + name] = value + 0.0
    return fields


def _plain(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    for item in value if isinstance(value, tuple | list) else (value,):
        if not isinstance(item, numbers.Real):
            raise SimulationError(f"state.{name} is {value!r}", remedy="State holds numbers, and tuples of numbers.")
        if not math.isfinite(item):
            raise SimulationError(f"state.{name} is no longer finite", remedy="Look for a division by zero.")
    return tuple(value) if isinstance(value, list) else value
