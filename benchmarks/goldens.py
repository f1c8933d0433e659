"""A passing `simcli test` beside `simcli render` of the same frames, as whole processes."""

import tempfile
from pathlib import Path

from benchmarks.measure import SIMCLI, Row, run_process
from simcli.formats.images import read_rgba8
from simcli.harness.record.digests import digest_pixels
from simcli.harness.record.manifest import FRAMES, picture_file
from simcli.harness.record.recording import open_recording

SCENES = ("walk", "blocks")
SIZE = ("--set", "render.size=[1280, 720]")
TURNS = 7


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return [_race(name, Path(folder)) for name in SCENES]


def _race(name: str, folder: Path) -> Row:
    run_process([*SIMCLI, "test", name, *SIZE, "--update"], cwd=folder)
    tests, renders = [], []
    for turn in range(TURNS):  # a new folder each time, or render would keep the frames that it finds
        tests.append(run_process([*SIMCLI, "test", name, *SIZE], cwd=folder))
        renders.append(run_process([*SIMCLI, "render", name, *SIZE, "-o", f"{name}-{turn}"], cwd=folder))
    for frame, digest in enumerate(open_recording(folder / "golden" / name).digests(FRAMES)):
        assert digest_pixels(read_rgba8(folder / f"{name}-0" / picture_file(frame))) == digest
    ours, theirs = (sorted(costs, key=lambda cost: cost.seconds)[TURNS // 2] for costs in (tests, renders))
    return Row(f"a passing test of {name}", ours, "simcli render", theirs, 1.0, "the PNGs have the golden's digests")
