import tracemalloc

import pytest

from simcli.harness.commands.check import check_scene
from simcli.harness.commands.settings import Settings
from simcli.pipeline.loading import build_scene


def drifting(frames, speed=0.001):
    rock = {"name": "rock", "shape": "cube", "position": [0, 0, 5], "velocity": [speed, speed, speed]}
    time = {"frames": frames, "ticks_per_frame": 20}
    return build_scene({"time": time, "render": {"size": [16, 16]}, "camera": {}, "object": [rock]})


@pytest.mark.slow
def test_ten_times_the_length_takes_no_more_memory(tmp_path):
    def peak(frames):
        folders = {"golden": tmp_path / f"golden{frames}", "results": tmp_path / "results", "jobs": 1}
        runs = [(drifting(frames), True), (drifting(frames), False), (drifting(frames, 0.002), False)]
        tracemalloc.start()
        statuses = [check_scene(scene, Settings(update=update, **folders)).status for scene, update in runs]
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert statuses == ["pass", "pass", "fail"]
        return most

    peak(2)
    # The slack is for buffers of fixed size that a short run does not fill. Keeping the states would take megabytes.
    assert peak(60) < peak(6) + 700_000
