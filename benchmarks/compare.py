"""`simcli compare` on pairs of PNGs with equal pixels and different bytes, against odiff's native binary."""

import io
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks import workloads
from benchmarks.measure import SIMCLI, Row, run_process
from simcli.base.cores import core_count
from simcli.formats.png import encode_png
from simcli.render.software.compiled import CompiledBackend

PAIRS = 200
ODIFF = "odiff-bin@4.5.0"
CACHE = Path(__file__).parents[1] / ".cache" / "odiff"


def run() -> list[Row]:
    odiff = _native_odiff()
    backend = CompiledBackend(core_count())
    frames = [
        backend.draw(each()).color.copy() for each in (workloads.landscape, workloads.blocks, workloads.dense_mesh)
    ]
    by_pillow = [_saved_by_pillow(frame, 6) for frame in frames]
    kinds = {
        "two compression levels": [_saved_by_pillow(frame, 1) for frame in frames],
        "two encoders": [encode_png(frame) for frame in frames],
    }
    return [_race(kind, by_pillow, others, odiff) for kind, others in kinds.items()]


def _race(kind, expected, actual, odiff):
    assert all(first != second for first, second in zip(expected, actual, strict=True))
    names = [f"{index:03}.png" for index in range(PAIRS)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for side, files in (("expected", expected), ("actual", actual)):
            (folder / side).mkdir()
            for index, name in enumerate(names):
                (folder / side / name).write_bytes(files[index % len(files)])
        (folder / "pairs").write_text("".join(f"expected/{name} actual/{name}\n" for name in names))
        ours = run_process([*SIMCLI, "compare", "expected", "actual", "--json", "out.json"], repeats=3, cwd=folder)
        # xargs keeps every core busy, and fails if any pair does.
        script = f'xargs -n 2 -P {core_count()} "$0" < pairs'
        theirs = run_process(["sh", "-c", script, odiff], repeats=3, cwd=folder)
        assert [file["summary"] for file in json.loads((folder / "out.json").read_text())["files"]] == ["equal"] * PAIRS
    return Row(f"compare {PAIRS} pairs of PNGs, {kind}", ours, "odiff", theirs, 1.5, "both find every pair equal")


def _saved_by_pillow(frame, level):
    file = io.BytesIO()
    Image.fromarray(frame[..., :3]).save(file, "PNG", compress_level=level)
    return file.getvalue()


def _native_odiff():
    """The binary itself: the package's own command starts Node first."""
    pattern = "node_modules/@odiff/*/odiff"
    if not any(CACHE.glob(pattern)):
        if not (npm := shutil.which("npm")):
            raise RuntimeError("npm is needed to install odiff")
        subprocess.run([npm, "install", "--silent", "--ignore-scripts", "--prefix", CACHE, ODIFF], check=True)
    return next(CACHE.glob(pattern))
