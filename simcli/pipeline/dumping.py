"""Streams a run's trajectory, event log or input as CSV, in constant memory."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence

from simcli.formats.atomic import atomic_write
from simcli.formats.delimited import KEY_COLUMNS, csv_line
from simcli.model.scene import Event, Scene
from simcli.model.spec.document import SceneSpec
from simcli.model.state import State
from simcli.pipeline.trajectory import ColumnReader, csv_text
from simcli.sim.input import Timeline, first_controls, inputs_by_tick

Write = Callable[[str], object]

_DIRECT_VERBS = {"pause", "resume", "camera", "velocity", "position", "impulse", "spawn", "remove"}


@contextlib.contextmanager
def text_output(path: str) -> Iterator[Write]:
    """UTF-8 with LF on every platform. `-` is standard output."""
    with contextlib.nullcontext(sys.stdout.buffer) if path == "-" else atomic_write(path) as file:
        yield lambda text: file.write(text.encode())


def write_trajectory(reader: ColumnReader, states: Iterable[State], write: Write) -> None:
    write(csv_line((*KEY_COLUMNS, *reader.columns)))
    for state in states:
        for rows in reader.rows(state):
            write(csv_text(rows))


def logging_events(scene: Scene, states: Iterable[State], write: Write) -> Iterator[State]:
    """Passes states on, and writes what happened on the way to each."""
    write(csv_line(("tick", "time", "event", "name", "other")))
    for state in states:
        for event in state.happenings:
            write(
                csv_line(
                    (str(event.tick), repr(scene.spec.time.seconds(event.tick)), event.kind, event.name, event.other)
                )
            )
        yield state


def write_inputs(spec: SceneSpec, events: Sequence[Event], last_tick: int, write: Write, pressed: bool = False) -> None:
    """One row a tick: what is in force for the step from that tick to the next."""
    keys, values = (sorted({event.subject for event in events if event.verb == verb}) for verb in ("press", "value"))
    mouse = ("mouse_dx", "mouse_dy", "cursor_x", "cursor_y", "wheel", "doubleclick")
    later = ("commands", *["pressed"] * pressed, *(f"value_{name}" for name in values))
    write(csv_line(("tick", "time", *mouse, *(f"key_{key}" for key in keys), *later)))
    timeline, inputs = Timeline(events), inputs_by_tick(events, first_controls(spec.render.size).cursor)
    for tick, command in zip(range(last_tick + 1), inputs, strict=False):
        numbers = (spec.time.seconds(tick), *command.mouse, *command.cursor, command.wheel)
        # A key that goes down and up within the tick was down for a moment, which a program must not miss.
        flags = (command.double_click, *(key in command.keys or key in command.new_keys for key in keys))
        commands = "; ".join(e.text.split(" ", 1)[1] for e in timeline.at(tick) if e.verb in _DIRECT_VERBS)
        cells = (
            *map(repr, numbers),
            *(str(int(flag)) for flag in flags),
            commands,
            *[" ".join(command.new_keys)] * pressed,
        )
        write(csv_line((str(tick), *cells, *(repr(command.values[name]) for name in values))))
