"""What the player does between two ticks, and the events that say so."""

from simcli.model.scene import Event
from simcli.model.state import Controls


class LiveInput:
    def __init__(self) -> None:
        self.wheel = 0.0
        self.double_click = False
        self._down: dict[object, str] = {}
        self._pressed: dict[str, None] = {}
        self._motion = (0, 0)
        self._pointer: tuple[int, int] | None = None

    def press(self, switch: object, key: str) -> None:
        """`switch` is the physical key or button; the two Shifts share one `key`. Auto-repeat presses nothing."""
        if key not in self._down.values():
            self._pressed[key] = None
        self._down[switch] = key

    def release(self, switch: object) -> None:
        self._down.pop(switch, None)

    def move(self, dx: int, dy: int) -> None:
        """Relative movement, as of a grabbed mouse, which has no position."""
        self._motion = self._motion[0] + dx, self._motion[1] + dy
        self._pointer = None

    def point(self, x: int, y: int) -> None:
        """The pointer's position. Entering the window counts as no movement."""
        if self._pointer:
            self.move(x - self._pointer[0], y - self._pointer[1])
        self._pointer = x, y

    def leave(self) -> None:
        self._pointer = None

    def forget_motion(self) -> None:
        self._motion = (0, 0)

    def events(self, tick: int, controls: Controls) -> list[Event]:
        """The events that lead from `controls` to the devices' present state. The briefest press lasts one tick."""
        down, (dx, dy) = dict.fromkeys(self._down.values()), self._motion
        lifted = sorted(key for key in controls.held if key not in down or key in self._pressed)
        events = [Event(tick, "release", key) for key in lifted]
        if self._pointer and (start := (float(self._pointer[0] - dx), float(self._pointer[1] - dy))) != controls.cursor:
            events.append(Event(tick, "cursor", numbers=start))
        if dx or dy:
            events.append(Event(tick, "mouse", numbers=(float(dx), float(dy))))
        if self.wheel:
            events.append(Event(tick, "wheel", numbers=(self.wheel,)))
        pressed = self._pressed | {key: None for key in down if key not in controls.held}
        events += [Event(tick, "press", key) for key in pressed]
        if self.double_click:
            events.append(Event(tick, "doubleclick"))
        self._pressed, self._motion, self.wheel, self.double_click = {}, (0, 0), 0.0, False
        return events
