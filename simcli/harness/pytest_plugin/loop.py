"""A run whose loop is the test's own."""

import contextlib
import json
from typing import Any

from simcli.base.errors import InputError
from simcli.engines.drawing import PictureChecker, planes_of
from simcli.engines.state import entities_of
from simcli.harness.commands.golden import Capture
from simcli.harness.judge.expectations import Expectations, Unmet
from simcli.harness.record.inputs import Inputs, flatten, spell
from simcli.harness.record.writer import Description, Tick
from simcli.model.spec.checks import GoldenSpec
from simcli.model.spec.document import TimeSpec
from simcli.sim.input import Input

_LONGEST_INPUT = 200


def describe_loop(keys: GoldenSpec) -> Description:
    inputs = Inputs(dict(flatten("golden", keys)) | {"engine": "the test"}, {}, {})
    inputs.settings.pop("golden", None)
    every = (keys.store_every or 1) * keys.tolerant
    return Description(source="loop", inputs=inputs, ticks_per_frame=0, key_frames=keys.key_frames, store_every=every)


class GoldenRun:
    """What `golden.record()` gives. Both calls copy what they need, so your arrays can be used again."""

    def __init__(self, capture: Capture) -> None:
        self._capture: Capture | None = capture
        self._pictures, self._expectations = PictureChecker(), Expectations((), TimeSpec(), None)

    def tick(self, state: Any = None, *, input: Any = None) -> None:
        """The next state, from tick 0. `input` is what led to it."""
        __tracebackhide__ = True
        capture = self._open()
        with _at(number := capture.counts[0]):
            table = entities_of(state)
        self._expectations.refuse_nan(number, table)
        capture.tick(Tick(number, table, input=None if input is None else _spelled(input)[:_LONGEST_INPUT]))

    def frame(self, color: Any, *, depth: Any = None, ids: Any = None, names: Any = None) -> None:
        """A picture of the latest tick."""
        __tracebackhide__ = True
        capture, planes = self._open(), {"depth": depth, "ids": ids, "names": names}
        given = color if isinstance(color, dict) else planes_of(color)
        with _at(max(capture.counts[0] - 1, 0)):
            drawn = self._pictures.read(given | {key: value for key, value in planes.items() if value is not None})
            capture.frame(capture.digester(capture.counts[1], drawn.color, drawn.ids, drawn.names, drawn.depth))

    def _end(self) -> list[Unmet]:
        self._capture = None
        return self._expectations.unmet()

    def _open(self) -> Capture:
        if self._capture is None:
            raise InputError("this run is over", remedy="Call tick and frame inside the `with golden.record()` block.")
        return self._capture


@contextlib.contextmanager
def _at(tick: int) -> Any:
    try:
        yield
    except InputError as error:
        error.place = ", ".join(filter(None, (f"tick {tick}", error.place)))
        raise


def _spelled(action: Any) -> str:
    if isinstance(action, Input):
        parts = [*sorted(action.keys), *(f"{name}={spell(value)}" for name, value in action.values.items())]
        return " ".join(parts + [f"mouse {spell(action.mouse)}"] * bool(action.moves)) or "no keys"
    if isinstance(action, str):
        return action
    if isinstance(action, bool | int | float):
        return json.dumps(action)
    try:
        fields = entities_of({"input": {"": action}})["input"]
    except InputError:  # its repr may hold an address, which differs from run to run
        return type(action).__name__
    if list(fields) == [""] or all(key.startswith("[") for key in fields):
        return str(fields[""]) if "" in fields else spell(list(fields.values()))
    return " ".join(f"{key.lstrip('.')}={spell(value)}" for key, value in fields.items())
