from pathlib import Path

from tests.support.projects import files_in, run_pytest, write_tests

FRAMES = """
    def frame(depth=5.0, id=1):
        ids = (picture()[..., 0] > 0) * np.int32(id)
        return simcli.Frame(picture(), np.where(ids != 0, depth, np.inf).astype(np.float32), ids)

    def test_depth(golden): golden.check(frame(5 + SHIFT))
    def test_ids(golden): golden.check([frame(), frame(id=70_000 + SHIFT)])
    def test_exact(golden): golden.check(frame(5 + SHIFT / 1e5), exact=True)
    def test_noise(golden): golden.check(frame(5 + SHIFT / 1e5))
    def test_ignored(golden): golden.check(frame(5 + SHIFT, 1 + SHIFT), ignore_regions=[(8, 8, 6, 6)])
    def test_lost(golden): golden.check(picture() if SHIFT else frame())
"""


def test_depth_and_ids_count_and_can_be_accepted(simcli):
    write_tests(FRAMES)
    run_pytest("--regen-all")
    assert run_pytest().counts == (6, 0)
    failed = run_pytest(shift=1).failed
    assert set(failed) == {"test_depth", "test_ids", "test_exact", "test_lost"}
    assert "the depth of 36 pixels changed, by up to 1 m" in failed["test_depth"]
    assert "the ids changed in frame 1" in failed["test_ids"]
    assert "the golden has depth, and this has none" in failed["test_lost"]
    simcli("accept")
    assert run_pytest(shift=1).counts == (6, 0)
    assert [name for name in files_in("test_it") if "lost" in name] == ["test_lost.png"]


def test_a_golden_of_colours_alone_passes_and_says_so_until_it_is_regenerated():
    write_tests(FRAMES)
    run_pytest("--regen-all")
    whole = files_in("test_it")
    for pattern in ("*.depth.png", "*.ids.png", "*/depth_*", "*/ids_*"):
        for file in Path("test_it").glob(pattern):
            file.unlink()
    outcome = run_pytest(shift=1)
    assert outcome.counts == (6, 0)
    assert "test_it.test_depth: the golden has no depth or ids to compare" in outcome.output
    run_pytest("--regen-all")
    assert files_in("test_it") == whole
