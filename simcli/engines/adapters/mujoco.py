"""A MuJoCo model by its file, stepped at its own timestep."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simcli.base.errors import SetupError, suggest, warn
from simcli.engines.adapters.adapter import OPTIONS, Adapter, KeyMap, check_values, go_headless, require, users_function
from simcli.model.options import option
from simcli.scene.places import Place
from simcli.sim.input import Input

_GL_REMEDY = (
    "Install EGL and Mesa's drivers (Debian, Ubuntu: apt install libegl1 libgl1-mesa-dri), or install libosmesa6 and "
    "set MUJOCO_GL=osmesa. With engine.options.render = false the state is checked without OpenGL."
)


@dataclass(frozen=True)
class FreeCamera:
    """What is left out is as in MuJoCo's viewer."""

    azimuth: float | None = None
    elevation: float | None = None
    distance: float | None = option(None, above=0)
    lookat: tuple[float, float, float] | None = None
    track: str | None = None


@dataclass(eq=False, kw_only=True)
class MuJoCo(Adapter):
    model: Path
    keyframe: str | int | None = None
    keys: dict[str, dict[str, float]] = option({})
    control: str | None = None
    camera: str | int | FreeCamera | None = None
    render: bool = True
    depth: bool = True
    ids: bool = True
    y_up: bool = False

    def _start(self) -> None:
        self._mj = mj = self._import()
        mj.set_mju_user_warning(lambda text: warn(f"MuJoCo: {text}"))  # it would write MUJOCO_LOG.TXT
        self._model = model = self._load()
        model.opt.disableflags |= mj.mjtDisableBit.mjDSBL_AUTORESET  # a blow-up must show, not start afresh
        if model.opt.timestep > self.dt * (1 + 1e-9):
            warn(f"a tick is shorter than the model's timestep of {model.opt.timestep:g} s, so some take no step.")
        self._data, self._shown = mj.MjData(model), mj.MjData(model)
        if self.keyframe is not None:
            mj.mj_resetDataKeyframe(model, self._data, self._find("key", self.keyframe, OPTIONS / "keyframe"))
        self._bodies, self._sensors, self._actuators = map(self._names, ("body", "sensor", "actuator"))
        self._joints = self._joint_fields()
        self._rest, self._driven = self._data.ctrl.copy(), set[int]()
        self._keys = KeyMap({key: self._efforts(table, OPTIONS / "keys" / key) for key, table in self.keys.items()})
        self._control = self.control and users_function(self.control, OPTIONS / "control")
        self._camera, self._renderer = self._aim(), None
        self._ticks = self._steps = 0
        self._show()

    def step(self, input: Input, dt: float) -> None:
        self._actuate(input)
        self._ticks += 1
        while self._steps < round(self._ticks * dt / self._model.opt.timestep):
            if self._control:
                self._control(self._model, self._data, input)
            self._mj.mj_step(self._model, self._data)
            self._steps += 1
        self._show()

    def state(self) -> dict[str, Any]:
        data, state = self._shown, {}
        poses = zip(self._bodies, data.xpos.tolist(), data.xquat.tolist(), strict=True)
        for name, (x, y, z), (qw, qx, qy, qz) in list(poses)[1:]:
            if self.y_up:
                y, z, qy, qz = z, 0.0 - y, qz, 0.0 - qy
            state[name] = {"x": x, "y": y, "z": z, "qx": qx, "qy": qy, "qz": qz, "qw": qw}
        for body, field, array, items in self._joints:
            state[body][field] = _field(getattr(data, array)[items])
        for index, name in enumerate(self._sensors):
            state.setdefault("sensors", {})[name] = _field(data.sensor(index).data)
        state[self._bodies[0]] = {"contacts": data.ncon}
        return state

    def draw(self) -> dict[str, Any] | None:
        if not self.render:
            return None
        if self._renderer is None:
            self._renderer = self._open_renderer()
            self._label_names, self._labels = self._label()
        renderer = self._renderer
        renderer.update_scene(self._shown, self._camera)
        picture = {"color": renderer.render()}
        if self.depth or self.ids:
            renderer.enable_segmentation_rendering()
            index, kind = np.moveaxis(renderer.render(), -1, 0)
            renderer.disable_segmentation_rendering()
            if self.ids:
                picture |= {"ids": self._labels[kind, index], "names": self._label_names}
        if self.depth:
            renderer.enable_depth_rendering()
            picture["depth"] = np.where(kind < 0, np.float32(np.inf), renderer.render())
            renderer.disable_depth_rendering()
        return picture

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()

    def _import(self) -> Any:
        if not self.render:
            os.environ["MUJOCO_GL"] = "disable"
        go_headless()
        try:
            return require("mujoco")
        except (AttributeError, OSError, RuntimeError) as error:  # how PyOpenGL says that a library is absent
            raise _no_gl(error) from None

    def _load(self) -> Any:
        models = self._mj.MjModel
        try:
            return (models.from_binary_path if self.model.suffix == ".mjb" else models.from_xml_path)(str(self.model))
        except ValueError as error:
            raise (OPTIONS / "model").error(f"{self.model}: {' '.join(str(error).split())}") from None

    def _names(self, kind: str) -> list[str]:
        """What has no name is called by its kind and index, as `body3`."""
        code = self._mj.mju_str2Type(kind)
        count = getattr(self._model, {"actuator": "nu", "joint": "njnt", "camera": "ncam"}.get(kind, f"n{kind}"))
        return [self._mj.mj_id2name(self._model, code, index) or f"{kind}{index}" for index in range(count)]

    def _find(self, kind: str, name: str | int, place: Place) -> int:
        names = self._names(kind)
        if name in names or name in range(len(names)):
            return names.index(name) if isinstance(name, str) else name
        raise place.error(f"the model has no {kind} {name!r}", suggest(str(name), names))

    def _joint_fields(self) -> list[tuple[str, str, str, slice]]:
        model, fields = self._model, []
        for index, name in enumerate(self._names("joint")):
            body = model.jnt_bodyid[index]
            prefix = "" if model.body_jntnum[body] == 1 and not model.joint(index).name else f"{name}."
            for array, starts in (("qpos", model.jnt_qposadr), ("qvel", model.jnt_dofadr)):
                items = slice(starts[index], starts[index + 1] if index + 1 < model.njnt else None)
                fields.append((self._bodies[body], prefix + array, array, items))
        return fields

    def _efforts(self, table: dict[str, float], place: Place) -> dict[int, float]:
        return {self._find("actuator", name, place): amount for name, amount in table.items()}

    def _actuate(self, input: Input) -> None:
        """Only what the script has touched is written, so that a `control` function keeps the rest."""
        if not self._control:
            check_values(input.values, self._actuators, "actuator")
            self._keys.warn_of_others(input)
        wanted = self._rest.copy()
        for name in input.values.keys() & self._actuators:
            self._driven.add(index := self._actuators.index(name))
            wanted[index] = input.values[name]
        for efforts in self._keys.held(input):
            self._driven.update(efforts)
            wanted[list(efforts)] += list(efforts.values())
        self._data.ctrl[list(self._driven)] = wanted[list(self._driven)]

    def _show(self) -> None:
        """mj_step leaves poses and sensors a step behind. A copy is brought up to date, so the run is not disturbed."""
        mj, model, whole = self._mj, self._model, self._mj.mjtState.mjSTATE_INTEGRATION
        state = np.empty(mj.mj_stateSize(model, whole))
        mj.mj_getState(model, self._data, state, whole)
        mj.mj_setState(model, self._shown, state, whole)
        mj.mj_forward(model, self._shown)

    def _aim(self) -> Any:
        if isinstance(self.camera, str | int):
            return self._find("camera", self.camera, OPTIONS / "camera")
        camera, given = self._mj.MjvCamera(), self.camera or FreeCamera()
        self._mj.mjv_defaultFreeCamera(self._model, camera)
        for key in ("azimuth", "elevation", "distance", "lookat"):
            if (value := getattr(given, key)) is not None:
                setattr(camera, key, value)
        if given.track is not None:
            camera.type = self._mj.mjtCamera.mjCAMERA_TRACKING
            camera.trackbodyid = self._find("body", given.track, OPTIONS / "camera" / "track")
        return camera

    def _open_renderer(self) -> Any:
        buffer = self._model.vis.global_
        buffer.offwidth, buffer.offheight = width, height = self.scene_size
        try:
            return self._mj.Renderer(self._model, height, width, max_geom=10_000 + self._model.ngeom)
        except Exception as error:  # each GL binding has errors of its own
            raise _no_gl(error) from None

    def _label(self) -> tuple[dict[int, str], Any]:
        """Names by id, and ids by MuJoCo's type and index. The last row is the background's, whose type is -1."""
        model, kinds = self._model, {kind: self._names(kind) for kind in ("geom", "site", "tendon", "flex", "skin")}
        for index, body in enumerate(model.geom_bodyid):
            if body and not model.geom(index).name:
                kinds["geom"][index] = self._bodies[body]
        codes = [self._mj.mju_str2Type(kind) for kind in kinds]
        labels = np.zeros((max(codes) + 2, max(map(len, kinds.values())) + 1), np.int32)
        ids: dict[str, int] = {}
        for code, names in zip(codes, kinds.values(), strict=True):
            labels[code, : len(names)] = [ids.setdefault(name, len(ids) + 1) for name in names]
        return {label: name for name, label in ids.items()}, labels


def _field(items: Any) -> Any:
    return items.item() if items.size == 1 else items.copy()


def _no_gl(error: Exception) -> SetupError:
    through = os.environ.get("MUJOCO_GL", "the system")
    problem = f"MuJoCo cannot draw: OpenGL did not start through {through} ({' '.join(str(error).split())[:200]})"
    return SetupError(problem, remedy=_GL_REMEDY)
