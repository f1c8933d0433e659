"""An unmodified pygame program. A tick is one flip of its display."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simcli.base.errors import InputError, warn
from simcli.engines.adapters.adapter import OPTIONS, Adapter, go_headless, require
from simcli.model.options import option
from simcli.sim.input import Input


@dataclass(eq=False, kw_only=True)
class Pygame(Adapter):
    program: str
    args: tuple[str, ...] = ()
    cwd: str | None = None
    watch: tuple[str, ...] | dict[str, str] = ()
    seed: int = option(0, minimum=0, maximum=2**32 - 1)
    may_end: bool = False
    render: bool = True
    ids: bool = True

    def _start(self) -> None:
        go_headless()
        require("pygame")
        from simcli.engines.adapters.pygame import clock, devices, display, program, watch

        self._program = program.ProgramThread(self.program, self.args)
        self._watcher = watch.Watcher(self.watch, self._program)
        folder = self._program.folder if self.cwd is None else Path(self.cwd)
        if not folder.is_dir():
            raise (OPTIONS / "cwd").error(f"there is no folder {self.cwd!r}", "A path starts at the scene's folder.")
        os.chdir(folder)
        program.seed_randomness(self.seed)
        self._clock = clock.VirtualClock(self.dt, self._program)
        self._devices = devices.Devices(self._clock, self.scene_size)
        self._display = display.Display(self._clock, self.scene_size)
        self._state: dict[str, Any] = {}
        self._ignored: set[str] = set()
        self._run_a_tick()
        self._watcher.refuse_misspellings()

    def step(self, input: Input, dt: float) -> None:
        for name in sorted(input.values.keys() - self._ignored):
            self._ignored.add(name)
            warn(f"the script's value {name!r} does nothing: a pygame program gets keys and the mouse.")
        if self._program.running:
            self._devices.feed(input)
            self._run_a_tick()

    def state(self) -> dict[str, Any]:
        return {**self._state, "program": {"running": self._program.running}} if self.may_end else self._state

    def draw(self) -> dict[str, Any] | None:
        if not self.render or (color := self._display.color()) is None:
            return None
        return {"color": color, **(self._watcher.segment(color) if self.ids and self.watch else {})}

    def close(self) -> None:
        self._watcher.warn_of_unseen()
        self._clock.warn_of_another_rate()
        if not self._display.flips:
            warn(f"{self.program} never called pygame.display.flip or update.")

    def _run_a_tick(self) -> None:
        self._program.resume()
        if self._program.running:
            with self._program.on_its_behalf():
                self._state = self._watcher.read()
        elif not self.may_end:
            remedy = "If it is meant to, set engine.options.may_end = true."
            raise InputError(f"{self.program} ended before the scene did", remedy=remedy)
