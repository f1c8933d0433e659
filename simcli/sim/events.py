"""Carries out a tick's events in order, and shares the keys and the mouse out among the controllers."""

from collections.abc import Container, Sequence
from dataclasses import replace

from simcli.model.scene import Event
from simcli.model.spec.entities import CAMERA
from simcli.sim.draft import Draft
from simcli.sim.input import Input, fold_events

_BACK_TO_CAMERA = "Backquote"


class TickInput:
    """One tick's input. Making it applies the events to the draft."""

    def __init__(self, draft: Draft, events: Sequence[Event], mouse_takers: Container[str]) -> None:
        """Of the objects that a key selects, only `mouse_takers` take the mouse away from the camera."""
        self._draft, self._mouse_takers = draft, mouse_takers
        self._movers: list[str] = []
        held = set(draft.controls.held)
        draft.controls, self.whole = fold_events(draft.controls, events)
        for event in events:
            if event.verb == "press" and event.subject not in held:
                held.add(event.subject)
                self._press(event.subject)
            elif event.verb == "release":
                held.discard(event.subject)
            else:
                self._carry_out(event)

    def share_of(self, name: str) -> Input:
        """For the camera, or an object with a `select_key`."""
        share = self.whole
        if name != self._draft.controls.focus:
            share = replace(share, keys=frozenset(), new_keys=())
        if name != self._mouse_holder:
            share = replace(share, wheel=0.0, double_click=False)
        if share.moves:
            moves = zip(share.moves, self._movers, strict=True)
            share = replace(share, moves=tuple(move for move, mover in moves if mover == name))
        return share

    @property
    def _mouse_holder(self) -> str:
        focus = self._draft.controls.focus
        return focus if focus in self._mouse_takers else CAMERA

    def _carry_out(self, event: Event) -> None:
        draft = self._draft
        if event.verb == "mouse":
            self._movers.append(self._mouse_holder)
        elif event.verb in ("pause", "resume"):
            draft.set_controls(paused=event.verb == "pause")
        elif event.verb == "camera":
            draft.set_controls(camera_mode=event.subject)
        elif event.verb == "spawn":
            draft.spawn(event.subject, event.numbers)
        elif event.verb == "clip":
            draft.switch_clip(event)
        elif event.verb in ("velocity", "position", "impulse", "remove"):
            draft.apply_to_entity(event)

    def _press(self, key: str) -> None:
        draft, spec = self._draft, self._draft.scene.spec
        if key == spec.input.pause_key:
            draft.set_controls(paused=not draft.controls.paused)
        if key == _BACK_TO_CAMERA:
            draft.set_controls(focus=CAMERA)
        for mode in spec.camera.mode:
            if key == mode.key:
                draft.set_controls(camera_mode=mode.name)
        for item in spec.object:
            if key == item.select_key:
                draft.set_controls(focus=item.name)
            if item.spawn and key == item.spawn.key:
                draft.spawn(item.name)
