"""Opens an OpenGL 3.3 core context without a window: on an EGL device, or the system's own where there is no EGL."""

import ctypes
import functools
import importlib.util
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from simcli.base.errors import InputError, SetupError
from simcli.render.gl.calls import Calls

DEVICE_VARIABLE = "SIMCLI_EGL_DEVICE"

_VERSION = 330
_OR_SOFTWARE = "Or use --backend software, which needs no OpenGL."
_INSTALL_EGL = (
    "Install EGL and Mesa's drivers (Debian, Ubuntu: apt install libegl1 libgl1-mesa-dri; "
    f"Fedora: dnf install mesa-libEGL mesa-dri-drivers). {_OR_SOFTWARE}"
)


class Context:
    """Current on the thread that opened it."""

    def __init__(self, system_context: Any) -> None:
        moderngl = _own_moderngl()
        self.objects = moderngl.create_context(_VERSION, standalone=True, context=system_context)
        self.calls = Calls(system_context.load)
        self.shader_error: type[Exception] = moderngl.Error
        self.uniform_type: type[Any] = moderngl.Uniform
        self.attribute_type: type[Any] = moderngl.Attribute
        self.driver = "{GL_RENDERER}, OpenGL {GL_VERSION}".format_map(self.objects.info)
        self.has_clip_control = "GL_ARB_clip_control" in self.objects.extensions
        self._system_context = system_context
        system_context.__enter__()
        self.objects.clear_errors()  # moderngl asks for limits that some drivers do not know

    def check_size(self, what: str, size: tuple[int, int]) -> None:
        most = self.objects.info["GL_MAX_TEXTURE_SIZE"]
        if max(size) > most:
            problem = f"{what} of {size[0]} x {size[1]} is over the {most} a side that {self.driver} allows"
            raise SetupError(problem, remedy=f"Make it smaller. {_OR_SOFTWARE}")

    def check_errors(self) -> None:
        if (error := self.objects.error) != "GL_NO_ERROR":
            raise SetupError(
                f"{self.driver} failed with {error}", remedy=f"Try a smaller size or scene. {_OR_SOFTWARE}"
            )

    def close(self) -> None:
        """Frees every object in the context too."""
        self._system_context.__exit__(None, None, None)
        self.objects.release()


@dataclass(frozen=True)
class Device:
    """An EGL device, with its driver if it works and its problem if not."""

    index: int
    driver: str | None = None
    problem: str | None = None


def open_context() -> Context:
    _library("moderngl")
    if not _uses_egl():
        return _open_native()
    failures = []
    for index in _devices_to_try():
        try:
            return _open_device(index)
        except Exception as error:
            failures.append(f"device {index}: {error}")
    raise SetupError(f"no EGL device offers OpenGL 3.3 ({'; '.join(failures)})", remedy=_INSTALL_EGL)


def egl_devices() -> list[Device]:
    """Tries each device. Empty where there is no EGL."""

    def probe(index: int) -> Device:
        try:
            context = _open_device(index)
        except Exception as error:
            return Device(index, problem=str(error))
        context.close()
        return Device(index, driver=context.driver)

    try:
        count = _device_count() if _uses_egl() else 0
    except SetupError:
        return []
    with ThreadPoolExecutor(1) as thread:
        return list(thread.map(probe, range(count)))


def _uses_egl() -> bool:
    if sys.platform in ("darwin", "win32"):
        return False
    try:
        _load_egl()
    except SetupError:
        return not os.environ.get("DISPLAY")
    return True


def _open_native() -> Context:
    try:
        return Context(_library("glcontext").default_backend()(mode="standalone", glversion=_VERSION))
    except Exception as error:
        remedy = f"Install a graphics driver that has it, or Mesa. {_OR_SOFTWARE}"
        if sys.platform not in ("darwin", "win32"):
            remedy = _INSTALL_EGL
        raise SetupError(
            f"there is no EGL, and the system's OpenGL 3.3 did not start ({error})", remedy=remedy
        ) from None


def _devices_to_try() -> range:
    """Drivers list their GPUs before any software renderer, so the first that works is the best."""
    count = _device_count()
    if not (chosen := os.environ.get(DEVICE_VARIABLE, "").strip()):
        return range(count)
    remedy = "`simcli doctor` lists the devices."
    if not chosen.isdecimal():
        raise InputError(f"{chosen!r} is not the number of a device", place=DEVICE_VARIABLE, remedy=remedy)
    if int(chosen) >= count:
        raise SetupError(
            f"there is no EGL device {chosen}; the last is {count - 1}", place=DEVICE_VARIABLE, remedy=remedy
        )
    return range(int(chosen), int(chosen) + 1)


def _open_device(index: int) -> Context:
    # EGL hands out every OpenGL function itself, so it stands in for libGL, which a headless machine may not have.
    egl = _library("glcontext.egl")
    name = _egl_name()
    return Context(
        egl.create_context(mode="standalone", libegl=name, libgl=name, glversion=_VERSION, device_index=index)
    )


def _device_count() -> int:
    find = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(("eglGetProcAddress", _load_egl()))
    count = ctypes.c_int(0)
    if address := find(b"eglQueryDevicesEXT"):
        query = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(address)
        query(0, None, ctypes.byref(count))
    if not count.value:
        raise SetupError("EGL finds no device, which means that it has no driver", remedy=_INSTALL_EGL)
    return count.value


def _load_egl() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(_egl_name())
    except OSError as error:
        raise SetupError(f"EGL cannot be loaded ({error})", remedy=_INSTALL_EGL) from None


def _egl_name() -> str:
    return os.environ.get("GLCONTEXT_LINUX_LIBEGL") or "libEGL.so.1"


@functools.cache
def _own_moderngl() -> Any:
    """A second copy of the module, since a new context becomes what `get_context` returns, also to a user's program."""
    spec = _library("moderngl").__spec__
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        remedy = f"Install it: pip install moderngl (on ARM Linux this needs a C++ compiler). {_OR_SOFTWARE}"
        raise SetupError(f"the gl back end needs moderngl ({error})", remedy=remedy) from None
