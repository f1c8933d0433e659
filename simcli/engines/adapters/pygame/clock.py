"""The time that the program sees, wherever it looks, and what ends a tick."""

import datetime
import math
import os
import selectors
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import pygame

from simcli.base.errors import warn
from simcli.engines.adapters.pygame.program import ProgramThread

SECOND, MILLISECOND = 10**9, 10**6
_EPOCH = 946_684_800 * SECOND  # 2000-01-01
_FREE_READS, _READ_COST = 1000, 1000
"""Past so many in a tick, each reading of the clock takes a microsecond, so that a busy wait ends."""


@dataclass
class _Timer:
    due: int
    period: int
    events: list[pygame.event.Event]
    left: float


class VirtualClock:
    """Counts nanoseconds. A tick lasts `dt`, or as long as the program slept in it."""

    def __init__(self, dt: float, program: ProgramThread) -> None:
        self.dt, self.now, self.tick = dt, 0, 0
        self.has_window: Callable[[], bool] = lambda: False
        self.rates: set[float] = set()
        self._program = program
        self._overslept = self._reads = 0
        self._timers: dict[Hashable, _Timer] = {}
        self._replace_pygames()
        self._replace_pythons()

    def end_tick(self) -> None:
        """The scene starts only once there is something to see."""
        if not self._program.is_calling():
            return
        if self.has_window():
            self._program.pause()
        self._overslept += max(0, self.now - self._end())
        self.now, self._reads = self._end(), 0
        self.tick += 1
        self._fire_timers()

    def sleep(self, nanoseconds: int) -> None:
        """A program that has slept its tick away and sleeps again is waiting for something, so the script goes on."""
        if self.now >= self._end():
            self.end_tick()
        self.now += max(0, nanoseconds)

    def read(self) -> int:
        if self._program.is_calling():
            self._reads += 1
            if self._reads > _FREE_READS:
                self.sleep(_READ_COST)
        return self.now

    def set_timer(self, name: Hashable, events: list[Any], delay: int, period: int, times: float = math.inf) -> None:
        """In milliseconds. A period of 0 stops the timer."""
        self._timers.pop(name, None)
        if period > 0:
            self._timers[name] = _Timer(self.now + delay * MILLISECOND, period * MILLISECOND, events, times)

    def warn_of_another_rate(self) -> None:
        if self.rates and not any(math.isclose(rate * self.dt, 1, rel_tol=1e-3) for rate in self.rates):
            rate = max(self.rates)
            warn(
                f"the program asks for {rate:g} frames a second and got {1 / self.dt:g}. Set time.tick_rate = {rate:g}."
            )

    def _end(self) -> int:
        return round((self.tick + 1) * self.dt * SECOND) + self._overslept

    def _fire_timers(self) -> None:
        while due := [timer for timer in self._timers.values() if timer.left and timer.due <= self.now]:
            timer = min(due, key=lambda timer: timer.due)
            timer.due, timer.left = timer.due + timer.period, timer.left - 1
            for event in timer.events:
                post(event)

    def _replace_pygames(self) -> None:
        clock = self

        class Clock:
            def __init__(self) -> None:
                self._passed = 0
                self._last, self._limited_in = clock.now - round(clock.dt * SECOND), -1

            def tick(self, framerate: float = 0) -> int:
                if framerate > 0:
                    clock.rates.add(framerate)
                    if self._limited_in == clock.tick:  # the loop has come round without a flip
                        clock.end_tick()
                    self._limited_in = clock.tick
                now = clock.read()
                self._passed, self._last = now // MILLISECOND - self._last // MILLISECOND, now
                return self._passed

            def get_time(self) -> int:
                return self._passed

            def get_fps(self) -> float:
                return 1 / clock.dt

            tick_busy_loop, get_rawtime = tick, get_time

        def wait(milliseconds: int) -> int:
            time.sleep(max(0, milliseconds) / 1000)
            return max(0, milliseconds)

        def set_timer(event: Any, millis: int, loops: int = 0) -> None:
            event = pygame.event.Event(event) if isinstance(event, int) else event
            self.set_timer(event.type, [event], millis, millis, loops or math.inf)

        replace(pygame.time, Clock=Clock, wait=wait, delay=wait, set_timer=set_timer)
        replace(pygame.time, get_ticks=lambda: self.read() // MILLISECOND)
        if hasattr(pygame, "Clock"):
            replace(pygame, Clock=Clock)

    def _replace_pythons(self) -> None:
        program, sleep, select = self._program, time.sleep, selectors.DefaultSelector.select

        def reader(name: str, start: int) -> Any:
            real, whole = getattr(time, name), name.endswith("_ns")
            return lambda: (
                real()
                if program.host_is_calling()
                else start + self.read()
                if whole
                else (start + self.read()) / SECOND
            )

        def of_now(real: Any) -> Any:
            return lambda seconds=None: real(time.time() if seconds is None else seconds)

        def virtual_sleep(seconds: float) -> None:
            self.sleep(round(seconds * SECOND)) if program.is_calling() else sleep(seconds)

        def virtual_select(selector: Any, timeout: float | None = None) -> Any:  # how asyncio sleeps
            if program.is_calling() and timeout and timeout > 0:
                self.sleep(math.ceil(timeout * SECOND))
                timeout = 0
            return select(selector, timeout)

        for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time"):
            start = _EPOCH if name == "time" else 0
            replace(time, **{each: reader(each, start) for each in (name, f"{name}_ns")})
        replace(time, **{name: of_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")})
        strftime = time.strftime
        replace(time, sleep=virtual_sleep, strftime=lambda form, when=None: strftime(form, when or time.localtime()))
        replace(selectors.DefaultSelector, select=virtual_select)
        replace(datetime, datetime=_datetime_that_asks_time())
        if hasattr(time, "tzset"):
            os.environ["TZ"] = "UTC"
            time.tzset()


def _datetime_that_asks_time() -> type:
    real = datetime.datetime

    class AnyDatetime(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

    return AnyDatetime("datetime", (real,), {
        "__module__": "datetime",
        "now": classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz)),
        "utcnow": classmethod(lambda cls: cls.now(datetime.UTC).replace(tzinfo=None)),
    })  # fmt: skip


def replace(owner: object, **attributes: object) -> None:
    for name, value in attributes.items():
        setattr(owner, name, value)


def post(event: pygame.event.Event) -> None:
    if pygame.display.get_init():
        pygame.event.post(event)
