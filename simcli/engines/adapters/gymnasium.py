"""A Gymnasium environment by its id. A tick is one `step`."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xxhash

from simcli.base.errors import InputError, SetupError
from simcli.engines.adapters.adapter import OPTIONS, Adapter, KeyMap, check_values, go_headless, require, users_function
from simcli.model.options import option
from simcli.scene.places import Place
from simcli.sim.input import Input

_MOST_ITEMS = 1024
"""A larger array is a picture, which as fields would swamp the golden."""


@dataclass
class _Episode:
    number: int
    steps: int = 0
    reward: float = 0.0
    return_: float = 0.0
    terminated: bool = False
    truncated: bool = False


@dataclass(eq=False, kw_only=True)
class Gymnasium(Adapter):
    id: str
    kwargs: dict[str, Any] = option({})
    seed: int = option(0, minimum=0)
    reset_options: dict[str, Any] | None = None
    autoreset: bool = True
    keys: dict[str, Any] = option({})
    idle: Any = None
    policy: str | None = None
    observation: tuple[str, ...] | None = None
    info: bool = True
    render: bool = True

    def _start(self) -> None:
        go_headless()
        self._gym = require("gymnasium")
        self._env = self._needing_libraries(self._make)
        self._space = self._env.action_space
        self._space.seed(self.seed)
        self._idle = self._nothing() if self.idle is None else self._action(self.idle, OPTIONS / "idle")
        self._keys = KeyMap({key: self._action(given, OPTIONS / "keys" / key) for key, given in self.keys.items()})
        self._policy = None if self.policy is None else self._find_policy(self.policy)
        self._reset(0)

    def _reset(self, number: int) -> None:
        """Only the first episode is seeded. The rest go on from there, as in a training loop."""
        self._seen, self._info = self._env.reset(seed=None if number else self.seed, options=self.reset_options)
        self._episode, self._taken = _Episode(number), self._idle

    def step(self, input: Input, dt: float) -> None:
        held = self._keys.held(input)
        self._keys.warn_of_others(input)
        episode = self._episode
        if episode.terminated or episode.truncated:
            episode.reward = 0.0
            if self.autoreset:
                self._reset(episode.number + 1)
            return
        self._taken = self._choose(held, input.values)
        self._seen, reward, terminated, truncated, self._info = self._env.step(self._taken)
        episode.reward, episode.return_, episode.steps = reward, episode.return_ + reward, episode.steps + 1
        episode.terminated, episode.truncated = bool(terminated), bool(truncated)

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {"env": {}}
        if self.observation is None:
            state["env"]["observation"] = _compact(self._seen)
        else:
            for name, item in zip(self.observation, self._items(self.observation), strict=True):
                entity, _, field = name.partition(".") if "." in name else ("env", "", name)
                state.setdefault(entity, {})[field] = item
        state.setdefault("episode", {}).update({key.rstrip("_"): item for key, item in vars(self._episode).items()})
        if self._taken is not None:
            state["env"]["action"] = _compact(self._taken)
        if self.info:
            state["info"] = _compact(self._info)
        return {entity: fields for entity, fields in state.items() if fields}

    def draw(self) -> Any:
        return self._needing_libraries(self._env.render) if self._env.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._env.close()

    def _make(self) -> Any:
        module, _, name = self.id.rpartition(":")
        try:
            if module:
                __import__(module)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            remedy = 'Put it beside the scene or install it, and name it without ".py".'
            raise (OPTIONS / "id").error(f"there is no module {module!r}", remedy) from None
        errors = self._gym.error
        try:
            env = self._gym.make(name, **self._arguments(name))
        except (errors.UnregisteredEnv, errors.DeprecatedEnv) as error:
            raise (OPTIONS / "id").error(" ".join(str(error).split()).rstrip(".")) from None
        except TypeError as error:
            if not any(f"unexpected keyword argument {key!r}" in str(error) for key in self.kwargs):
                raise
            raise (OPTIONS / "kwargs").error(str(error).partition(" was raised from")[0]) from None
        if self.render and env.render_mode != "rgb_array":
            raise InputError(f"{name} has no render mode rgb_array", remedy="Set engine.options.render = false.")
        return env

    def _arguments(self, name: str) -> dict[str, Any]:
        if not self.render:
            return self.kwargs
        arguments: dict[str, Any] = {"render_mode": "rgb_array"}
        if spec := self._gym.registry.get(name):
            creator: Any = spec.entry_point
            creator = creator if callable(creator) else self._gym.envs.registration.load_env_creator(creator)
            if self._gym.Env in getattr(creator, "__mro__", ()):
                if "rgb_array" not in creator.metadata.get("render_modes", ()):
                    return self.kwargs
                if self.size and any({"width", "height"} <= _parameters(cls) for cls in creator.__mro__):
                    arguments["width"], arguments["height"] = self.size  # as the MuJoCo environments take them
        return arguments | self.kwargs

    def _needing_libraries(self, call: Any) -> Any:
        try:
            return call()
        except self._gym.error.DependencyNotInstalled as error:
            raise SetupError(f"{self.id} needs another library", remedy=str(error)) from None
        except ModuleNotFoundError as error:
            raise SetupError(f"{self.id} needs the module {error.name}", remedy="Install it.") from None

    def _items(self, names: tuple[str, ...]) -> list[Any]:
        items = [] if isinstance(self._seen, Mapping) else np.ravel(self._seen).tolist()
        if len(items) != len(names) or len(set(names)) != len(names):
            problem = f"these {len(set(names))} different names do not fit {self._env.observation_space}"
            raise (OPTIONS / "observation").error(problem, "Give one name for each item of an array, or none.")
        return items

    def _find_policy(self, reference: str) -> Any:
        if reference == "random":
            return lambda observation: self._space.sample()
        return users_function(reference, OPTIONS / "policy")

    def _choose(self, held: list[Any], values: Mapping[str, float]) -> Any:
        """Keys come before values, values before the policy, and that before the idle action."""
        action = self._policy(self._seen) if self._policy else self._idle
        if action is None and not held:
            remedy = "Give engine.options.idle or policy."
            raise InputError(f"there is no action for this tick in {self._space}", remedy=remedy)
        if values:
            items = np.array(action, np.float64)
            names = ["action"] if items.size == 1 else [f"action[{index}]" for index in range(items.size)]
            values = {"action" if name == "action[0]" and items.size == 1 else name: values[name] for name in values}
            check_values(values, names, "item of the action")
            for name, value in values.items():
                items.flat[names.index(name)] = value
            action = self._action(items.tolist(), Place(OPTIONS.source, ("input",)))
        if held and isinstance(self._space, self._gym.spaces.Box | self._gym.spaces.MultiBinary):
            total = self._idle + sum(np.subtract(each, self._idle, dtype=np.float64) for each in held)
            bounds = getattr(self._space, "low", 0), getattr(self._space, "high", 1)
            return np.clip(total, *bounds).astype(self._space.dtype)
        return held[-1] if held else action

    def _nothing(self) -> Any:
        space, spaces = self._space, self._gym.spaces
        if isinstance(space, spaces.Discrete):
            return 0 if space.contains(0) else int(space.start)
        if isinstance(space, spaces.Box):
            return np.clip(0, space.low, space.high).astype(space.dtype)
        if isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary):
            return np.zeros(space.shape, space.dtype) + getattr(space, "start", 0)
        return None

    def _action(self, given: Any, place: Place) -> Any:
        try:
            action = self._typed(given, self._space)
            if self._space.contains(action):
                return action
        except (ValueError, TypeError, KeyError, OverflowError):
            pass
        raise place.error(f"{given!r} is not an action of {self.id}", f"Its actions are {self._space}.")

    def _typed(self, given: Any, space: Any) -> Any:
        if isinstance(space, self._gym.spaces.Dict):
            return {key: self._typed(given[key], space[key]) for key in {**space.spaces, **given}}
        if isinstance(space, self._gym.spaces.Tuple):
            return tuple(self._typed(item, part) for item, part in zip(given, space, strict=True))
        if space.shape is None:
            return given
        action = np.array(given, space.dtype).reshape(space.shape)
        if action.dtype.kind != "f" and (action.ravel() != np.ravel(given)).any():
            raise ValueError("not whole")
        return action.item() if isinstance(space, self._gym.spaces.Discrete) else action


def _parameters(cls: Any) -> set[str]:
    return set(inspect.signature(cls.__init__).parameters)


def _compact(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _compact(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_compact(item) for item in value]
    if isinstance(value, np.ndarray) and value.size > _MOST_ITEMS:
        return f"{' x '.join(map(str, value.shape))} items, digest {xxhash.xxh3_64_hexdigest(value.tobytes())}"
    return value
