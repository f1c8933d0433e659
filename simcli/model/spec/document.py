"""The scene file as a whole."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simcli.model.gravity import GravitySpec
from simcli.model.options import option
from simcli.model.spec.checks import ExpectSpec, GoldenSpec
from simcli.model.spec.entities import BodiesSpec, CameraSpec, ObjectSpec
from simcli.model.spec.looks import LightSpec, RenderSpec, ShaderSpec, SkySpec
from simcli.model.values import Key, PluginTable

SCENE_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class TimeSpec:
    """The fixed clock. Frame k shows tick k × `ticks_per_frame`."""

    tick_rate: float = option(60.0, "Ticks a second.", minimum=1e-100, maximum=1e100)
    dt: float | None = option(None, "Seconds a tick, in place of `tick_rate`.", minimum=1e-100, maximum=1e100)
    ticks_per_frame: int = option(1, "Ticks from one frame to the next.", minimum=1)
    frames: int = option(120, "The scene's length.", minimum=1)

    @property
    def step(self) -> float:
        return 1.0 / self.tick_rate if self.dt is None else self.dt

    @property
    def last_tick(self) -> int:
        return (self.frames - 1) * self.ticks_per_frame

    def seconds(self, tick: int) -> float:
        return tick / self.tick_rate if self.dt is None else tick * self.dt


@dataclass(frozen=True, kw_only=True)
class InputSpec:
    """Scripted keys and mouse."""

    script: str | None = option(None, "The script itself.")
    file: Path | None = option(None, "A file that holds the script.")
    bindings: dict[str, Key | tuple[Key, ...]] = option({}, "Other keys for controllers' actions, by action.")
    pause_key: Key | None = option(None, "The key that stops and restarts gravity.")


@dataclass(frozen=True, kw_only=True)
class EngineSpec:
    """Your own program, which then takes the script and gives the state and the pictures."""

    type: Any = option(None, 'A Python class, as "game.py:Game", or "pygame", "mujoco" or "gymnasium".')
    command: tuple[str, ...] | None = option(None, "A program and its arguments, started in the scene's folder.")
    options: dict[str, Any] = option({}, "Keyword arguments for the class. A program gets them in its first request.")
    timeout: float = option(10.0, "The seconds that one tick may take. Starting may take three times that.", above=0)
    log: bool = option(False, "Whether to show what the engine prints. An error always shows the end of it.")

    def problem(self) -> str | None:
        if (self.type is None) == (not self.command):
            return "an engine needs either `type` or `command`"
        return None if isinstance(self.type, str | type | None) else '`type` names a class, as "game.py:Game"'


@dataclass(frozen=True, kw_only=True)
class SceneSpec:
    """A simcli scene."""

    format: int = option(SCENE_FORMAT, "The version of the scene format.", minimum=1)
    description: str = option("", "A line for `simcli list`.")
    time: TimeSpec = option(TimeSpec())
    render: RenderSpec = option(RenderSpec())
    light: tuple[LightSpec, ...] = option(())
    sky: SkySpec | None = option(None)
    camera: CameraSpec = option(CameraSpec())
    object: tuple[ObjectSpec, ...] = option(())
    bodies: tuple[BodiesSpec, ...] = option(())
    gravity: GravitySpec = option(GravitySpec())
    force: tuple[PluginTable, ...] = option((), "Your own forces: each a `type`, an optional `name`, and its options.")
    input: InputSpec = option(InputSpec())
    pass_: tuple[ShaderSpec, ...] = option((), "Full-screen shaders, run in order.")
    engine: EngineSpec | None = option(None)
    golden: GoldenSpec = option(GoldenSpec())
    expect: tuple[ExpectSpec, ...] = option(())
