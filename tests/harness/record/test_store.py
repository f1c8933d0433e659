import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from simcli.harness.record import store, swapping
from simcli.harness.record.recording import open_recording
from tests.support.goldens import contents, edit, edit_manifest, scene_with_golden, sets

GOLDEN = Path("golden/yard")
RED = sets("object.coin.color=#ff0000", "golden.key_frames=[0, 3]")

# Forks once for each step of an update, and has the child killed just before that step touches the disk.
KILLER = """
import errno, itertools, os, shutil, signal, sys
from pathlib import Path
from simcli.harness.record import store, swapping
from simcli.harness.record.recording import open_recording

system, rename = sys.argv[1], os.rename
def limited_rename(source, target):
    other_disk = system == "other-disk" and "results" in str(source)
    if other_disk or (system == "overlay" and Path(source).name == "yard"):
        raise OSError(errno.EXDEV, "cross-device link")
    rename(source, target)
if system != "exchange":
    os.rename, swapping._exchange = limited_rename, lambda *_: False

for step in itertools.count():
    shutil.copytree("golden", f"killed/{step}/golden")
    shutil.copytree("new/yard", f"killed/{step}/results/actual")
    new = open_recording(Path(f"killed/{step}/results/actual"))
    if not (child := os.fork()):
        steps = itertools.count()
        def kill(event, details):
            writes = event in ("os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "os.chmod", "ctypes.dlsym")
            if (writes or (event == "open" and details[2] & os.O_WRONLY)) and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(kill)
        store.install(new, Path(f"killed/{step}/golden/yard"), new.folder.parent)
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        sys.exit(status)
"""


@pytest.fixture(autouse=True)
def _golden(simcli):
    scene_with_golden(simcli)


def test_updating_an_unchanged_scene_touches_nothing_even_after_a_new_version(simcli):
    edit_manifest(simcli="0.0.1")
    edit("scenes/yard.toml", "[render]", "# A comment, and a default spelled out.\n[render]\nambient = 0.25")
    before = contents("golden", times=True), GOLDEN.stat().st_mtime_ns
    assert "golden unchanged" in simcli("test", "--update").stdout
    assert (contents("golden", times=True), GOLDEN.stat().st_mtime_ns) == before


def test_an_update_rewrites_what_changed_and_deletes_only_its_own_files(simcli):
    (GOLDEN / "notes").mkdir()
    for name in ("README.md", "notes/why.txt", "frame_00777.png"):
        (GOLDEN / name).write_text("mine")
    before = contents(GOLDEN, times=True)
    assert "golden updated" in simcli("test", "--update", *RED).stdout
    after = contents(GOLDEN, times=True)
    assert sorted(before.keys() - after.keys()) == [
        "frame_00006.png",
        "frame_00011.png",
        "ids_00006.png",
        "ids_00011.png",
    ]
    changed = [name for name in after if name in before and after[name] != before[name]]
    assert changed == ["frame_00000.png", "frames.jsonl", "inputs.json", "manifest.json"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "system", ["exchange", *(pytest.param(s, marks=pytest.mark.slow) for s in ("no-exchange", "other-disk", "overlay"))]
)
def test_a_kill_at_any_step_leaves_the_old_golden_or_the_new(simcli, system):
    (GOLDEN / "README.md").write_text("mine")
    shutil.copytree("golden", "new")
    simcli("test", "--update", "--golden", "new", *RED)
    old, new = contents(GOLDEN), contents("new/yard")
    subprocess.run([sys.executable, "-c", KILLER, system], check=True)
    roots = sorted(Path("killed").glob("*/golden"), key=lambda root: int(root.parent.name))
    found = [contents(store.find_golden(root / "yard").folder) for root in roots]
    assert len(found) > 20
    assert [key for key, _ in itertools.groupby(found)] == [old, new]
    for root, whole in zip(roots, found, strict=True):
        if system != "exchange":
            store.tidy(root)
        assert [path.name for path in root.iterdir()] == ["yard"]
        assert contents(root / "yard") == whole


@pytest.mark.parametrize("failing_write", [0, 4])
def test_a_full_disk_leaves_the_old_golden(simcli, monkeypatch, failing_write):
    before, writes = contents("golden"), itertools.count()

    def fsync(_):
        if next(writes) == failing_write:
            raise OSError(errno.ENOSPC, "No space left on device", "golden")

    monkeypatch.setattr(os, "fsync", fsync)
    assert "no space left" in simcli("test", "--update", *RED, status=3).stderr
    assert contents("golden") == before
    assert not list(Path("simcli-results/test/yard").iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_real_write_error_exits_3_and_leaves_the_old_golden():
    import resource

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))

    before = contents("golden")
    command = [sys.executable, "-B", "-m", "simcli", "test", "--update", "--backend", "numpy", *RED]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert contents("golden") == before


@pytest.mark.slow
def test_updates_and_tests_at_once_see_only_whole_goldens(simcli):
    def start(number, *words):
        command = [sys.executable, "-m", "simcli", "test", "--backend", "numpy", "--results", f"r{number % 2}", *words]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    updates = [
        start(n, "--update", *sets(f"object.coin.color=#{n}00000", f"golden.key_frames=[{n}]")) for n in range(3)
    ]
    assert "damaged" not in start(3).communicate()[0]
    assert ["golden updated" in update.communicate()[0] for update in updates] == [True] * 3
    golden = open_recording(GOLDEN)
    golden.verify()
    assert set(contents("golden")) == {"yard", *(f"yard/{name}" for name in ("manifest.json", *golden.manifest.files))}


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_links_among_the_goldens_are_not_written_through(simcli):
    Path("precious").write_text("mine")
    (GOLDEN / "frames.jsonl").unlink()
    (GOLDEN / "frames.jsonl").symlink_to("../../precious")
    Path("golden", swapping.PARKED).symlink_to("../scenes")
    simcli("test", "--update")
    assert (Path("precious").read_text(), os.listdir("scenes")) == ("mine", ["yard.toml"])  # noqa: PTH208

    GOLDEN.rename("elsewhere")
    GOLDEN.symlink_to("../elsewhere")
    before = contents("elsewhere")
    assert "this is a link" in simcli("test", "--update", *RED, status=2).stderr
    assert contents("elsewhere") == before
