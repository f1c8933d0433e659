import contextlib
import gc
import itertools
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from simcli.base.errors import InputError, SetupError
from simcli.model.geometry import Instances, Shader, Texture
from simcli.render.gl import GlBackend, context
from tests.support import ROOT
from tests.support.drawing import backend_named, flat, grey_image, placed, rectangle, unlit

gl = pytest.mark.gl
needs_egl = pytest.mark.skipif(sys.platform != "linux", reason="EGL is used on Linux only")


def bar(length):
    """Everything in it is new at each call."""
    texture, copies = Texture(grey_image([[255]])), Instances(np.array([placed()]))
    return flat(unlit(rectangle(0, 0, length, 1, distance=length), texture=texture, instances=copies, object_id=length))


def length_of(frame):
    return np.count_nonzero(frame.color[..., 0])


def python(code, *launcher, **environment):
    command = [*launcher, sys.executable, "-c", code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_the_package_loads_without_moderngl_and_says_what_to_install():
    code = "import sys; sys.modules['moderngl'] = None; from simcli.render.gl import gl_problem; print(gl_problem())"
    assert "pip install moderngl" in python(code)


@gl
@needs_egl
def test_without_the_egl_library(monkeypatch):
    monkeypatch.setenv("GLCONTEXT_LINUX_LIBEGL", "libNoSuchEGL.so.1")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(SetupError, match=r"EGL cannot be loaded.*apt install libegl1"):
        GlBackend()
    assert context.egl_devices() == []


@gl
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_without_egl_the_native_context_is_used():
    code = (
        "import sys; from tests.render.gl.test_backend import GlBackend, bar, length_of;"
        "GlBackend().close(); print(length_of(GlBackend().draw(bar(3))), 'glcontext.x11' in sys.modules)"
    )
    assert python(code, "xvfb-run", "-a", GLCONTEXT_LINUX_LIBEGL="libNoSuchEGL.so.1", PYTHONPATH=str(ROOT)) == "3 True"


@gl
@needs_egl
def test_choosing_a_device(monkeypatch):
    devices = context.egl_devices()
    working = [device for device in devices if device.driver][-1]
    monkeypatch.setenv("SIMCLI_EGL_DEVICE", str(working.index))
    with contextlib.closing(GlBackend()) as backend:
        assert backend.driver == working.driver
    for value, error in ((len(devices), SetupError), ("gpu", InputError)):
        monkeypatch.setenv("SIMCLI_EGL_DEVICE", str(value))
        with pytest.raises(error, match=r"SIMCLI_EGL_DEVICE.*simcli doctor"):
            GlBackend()


@gl
@needs_egl
def test_a_device_that_fails_is_passed_over(monkeypatch):
    count, open_device = context._device_count(), context._open_device
    monkeypatch.delenv("SIMCLI_EGL_DEVICE", raising=False)
    monkeypatch.setattr(context, "_device_count", lambda: count + 1)
    monkeypatch.setattr(context, "_open_device", lambda index: open_device(index - 1 if index else count))
    assert context.egl_devices()[0].problem
    with contextlib.closing(GlBackend()) as backend:
        assert length_of(backend.draw(bar(3))) == 3


@gl
@needs_egl
def test_a_users_own_context_is_left_alone():
    moderngl = pytest.importorskip("moderngl")
    with contextlib.ExitStack() as stack:
        own = moderngl.create_context(standalone=True, backend="egl")
        stack.callback(own.release)
        stack.enter_context(own)
        target = own.simple_framebuffer((1, 1))
        target.use()
        with contextlib.closing(GlBackend()) as backend:
            assert length_of(backend.draw(bar(3))) == 3
        assert moderngl.get_context() is own
        own.clear(0, 1, 0)
        assert target.read() == bytes([0, 255, 0])


@gl
def test_back_ends_live_side_by_side_and_move_between_threads():
    first, second = backend_named("gl"), GlBackend()
    with ThreadPoolExecutor(2) as threads:
        frames = threads.map(lambda backend, length: backend.draw(bar(length)), [first, second], [2, 5])
        assert list(map(length_of, frames)) == [2, 5]
    second.close()
    second.close()
    with pytest.raises(RuntimeError, match="closed"):
        second.draw(bar(1))
    assert length_of(first.draw(bar(7))) == 7


@gl
def test_a_forgotten_back_end_ends_its_thread():
    before = set(threading.enumerate())
    backend = GlBackend()
    (thread,) = set(threading.enumerate()) - before
    del backend
    gc.collect()
    thread.join(10)
    assert not thread.is_alive()


@gl
def test_what_is_new_each_frame_is_freed():
    backend = backend_named("gl")
    backend.draw(bar(1))
    held = len(backend._renderer.resources)
    for length in range(1, 12):
        backend.draw(bar(length))
    assert len(backend._renderer.resources) <= held + 3


@gl
@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_draw_many_gives_what_draw_gives(count):
    backend = backend_named("gl")
    frames = list(backend.draw_many(map(bar, range(1, count + 1)), depth=True, ids=True))
    assert list(map(length_of, frames)) == list(range(1, count + 1))
    for length, frame in enumerate(frames, 1):
        alone = backend.draw(bar(length), depth=True, ids=True)
        assert all((getattr(frame, name) == getattr(alone, name)).all() for name in ("color", "depth", "ids"))


@gl
def test_draw_many_runs_only_a_little_ahead_and_may_be_left():
    lengths = itertools.count(1)
    with contextlib.closing(backend_named("gl").draw_many(map(bar, lengths))) as frames:
        assert length_of(next(frames)) == 1
    assert next(lengths) <= 4


@gl
def test_draw_many_raises_at_the_frame_that_fails():
    frames = backend_named("gl").draw_many([bar(4), flat(passes=(Shader("", "empty.frag"),)), bar(5)])
    assert length_of(next(frames)) == 4
    with pytest.raises(InputError, match=r"empty\.frag"):
        next(frames)


@gl
def test_a_frame_too_large_for_the_driver_is_refused():
    with pytest.raises(SetupError, match="a side"):
        backend_named("gl").draw(flat(size=(1 << 17, 1)))
    assert length_of(backend_named("gl").draw(bar(2))) == 2
