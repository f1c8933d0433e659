"""An engine's job whose input is not known ahead. The engine's own process imports this too."""

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Client

from simcli.base.arrays import U8
from simcli.engines.drawing import Drawing
from simcli.engines.job import Job
from simcli.sim.input import Input


@dataclass(frozen=True)
class LiveJob(Job):
    """Waits for each tick's input, and for whether to draw it. The run ends when the pipe closes."""

    drawn: set[int]
    pipe: str = ""

    def inputs(self) -> Iterator[tuple[int, Input]]:
        with Client(self.pipe) as pipe, contextlib.suppress(EOFError):
            yield 0, self.first_input
            while True:
                tick, command, draw = pipe.recv()
                self.drawn.clear()
                self.drawn.update([tick] * draw)
                yield tick, dataclasses.replace(command, bindings=self.first_input.bindings)


def color_alone(_tick: int, drawing: Drawing) -> U8:
    return drawing.color
