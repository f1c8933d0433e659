"""The input of one session: a script that plays first, then what the player adds."""

import bisect
import itertools
from collections.abc import Sequence

from simcli.formats.text import read_text
from simcli.model.scene import Event, Scene
from simcli.model.state import Controls
from simcli.play.script import script_lines
from simcli.sim.controllers.mouse_look import MouseOptions
from simcli.sim.controllers.pan_zoom import PanZoom
from simcli.sim.input import first_controls, fold_events


class InputLog:
    handover: int
    """The player's first tick."""
    controls: Controls
    """The keys and the cursor after all the events."""

    def __init__(self, scene: Scene, earlier: "InputLog | None" = None) -> None:
        """What was played in the `earlier` log, before a reload, stays, though the scene's script may have changed."""
        self.events: list[Event] = []
        """In the order in which they apply. The run reads this very list."""
        self.length: int = earlier.length if earlier else 0
        """The ticks that have been played."""
        self._played: list[Event] = list(earlier._played) if earlier else []
        self._cut: int | None = earlier._cut if earlier else None
        given = scene.spec.input
        self._text = read_text(given.file) if given.file else given.script or ""
        self._scripted, self._size = scene.events, scene.spec.render.size
        self._has_mouse = _may_read_mouse(scene)
        self._settle()

    @property
    def is_live(self) -> bool:
        """Whether the next tick is the player's."""
        return self.length >= self.handover

    def add(self, events: Sequence[Event]) -> None:
        """One more tick. While the script plays, there are no events to add."""
        if self.is_live:
            self._cut = self.handover
            events = [event for event in events if self._has_mouse or event.verb in ("press", "release")]
            self._played += events
            self.events += events
            self.controls, _ = fold_events(self.controls, events)
        self.length += 1

    def take_over(self) -> None:
        """Drops the rest of the script."""
        self._cut = min(self.length, self.handover)
        self._settle()

    def rewind(self, tick: int) -> None:
        """Forgets what the player did from that tick on."""
        self.length, self._played = tick, _before(self._played, tick)
        self._settle()

    def script(self) -> str:
        """A script that was played to its end keeps its own words and comments."""
        scripted = _before(self._scripted, min(self.length, self.handover))
        if len(scripted) < len(self._scripted):
            parts = [script_lines(scripted), script_lines(self._played)]
        else:
            parts = [[self._text.strip("\r\n")] if self._text.strip() else [], script_lines(self._played)]
        return "".join(f"{line}\n" for line in itertools.chain(*parts))

    def _settle(self) -> None:
        end = self._scripted[-1].tick + 1 if self._scripted else 0
        self.handover = end if self._cut is None else self._cut
        self.events[:] = [*_before(self._scripted, self.handover), *self._played]
        self.controls, _ = fold_events(first_controls(self._size), self.events)


def _may_read_mouse(scene: Scene) -> bool:
    """Where nothing reads the mouse, its movements would only clutter the script."""
    return bool(scene.engine or scene.forces or scene.needs_gl) or any(
        plugin.source is not None or plugin.cls is PanZoom or isinstance(plugin.options, MouseOptions)
        for plugin in scene.controllers.values()
    )


def _before(events: Sequence[Event], tick: int) -> list[Event]:
    return list(events[: bisect.bisect_left(events, tick, key=lambda event: event.tick)])
