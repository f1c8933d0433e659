import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.projects import files_in, run_pytest, write_tests

ONE = "def test_a(golden): golden.check(picture(SHIFT))"


def test_a_missing_golden_keeps_failing_until_it_is_accepted(simcli):
    write_tests(ONE)
    for _ in range(2):
        message = run_pytest().failed["test_a"]
        assert "missing: there is no golden" in message and "simcli accept test_it.test_a" in message
        assert not Path("test_it").exists()
    assert "test_it.test_a  accepted" in simcli("accept").output
    assert Image.open("test_it/test_a.png").getpixel((8, 8)) == (220, 40, 40)
    assert run_pytest().counts == (1, 0)
    simcli("accept", status=1)


def test_a_failure_is_explained_with_diffs_and_a_report_that_a_pass_removes():
    write_tests(ONE)
    run_pytest("--regen-all")
    outcome = run_pytest(shift=8)
    assert "FAIL  rendering: 72 pixels changed" in outcome.failed["test_a"]
    assert "tolerance_levels" not in outcome.failed["test_a"]  # 220 would, but so would it pass nearly any picture
    assert "report: simcli-results/pytest-report.html" in outcome.output
    assert "72 pixels changed" in Path("simcli-results/pytest-report.html").read_text(encoding="utf-8")
    images = Path("simcli-results/test/test_it.test_a/images")
    assert sorted(files_in(images)) == ["00000-actual.png", "00000-diff.png", "00000-expected.png"]
    assert Image.open(images / "00000-actual.png").getpixel((16, 8)) == (220, 40, 40)
    assert run_pytest().counts == (1, 0)
    assert sorted(files_in("simcli-results")) == [".gitignore"]


@pytest.mark.parametrize("plugins", [("simcli",), ("simcli", "regressions"), ("regressions", "simcli")])
def test_the_flags_work_as_those_of_pytest_regressions_with_or_without_it(plugins):
    write_tests("def test_a(golden):\n golden.check(picture(SHIFT))\n golden.check(picture(SHIFT + 1))")
    for shift in (0, 5):
        message = run_pytest("--force-regen", shift=shift, plugins=plugins).failed["test_a"]
        assert "wrote test_it/test_a.png" in message and "wrote test_it/test_a.2.png" in message
        assert run_pytest("--force-regen", shift=shift, plugins=plugins).counts == (1, 0)
    assert run_pytest("--regen-all", plugins=plugins).counts == (1, 0)
    assert run_pytest(plugins=plugins).counts == (1, 0)


@pytest.mark.slow
def test_goldens_of_image_regression_are_used_as_they_are():
    tests = """
        from PIL import Image

        @pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P", "1"], ids=lambda mode: f"mode-{mode}")
        def test_modes(FIXTURE, mode):
            FIXTURE.check(Image.fromarray(picture(SHIFT)).convert(mode))

        class TestNamed:
            def test_plain(self, FIXTURE):
                FIXTURE.check(Image.fromarray(picture(SHIFT)))

            def test_basename(self, FIXTURE):
                FIXTURE.check(Image.fromarray(picture(SHIFT)), basename="my.picture")

            def test_fullpath(self, FIXTURE):
                FIXTURE.check(Image.fromarray(picture(SHIFT)), fullpath="test_it/elsewhere/it.png")
    """
    both = ("simcli", "regressions", "pytest-datadir")
    for flags in ([], ["--with-test-class-names"]):
        shutil.rmtree("test_it", ignore_errors=True)
        write_tests(tests.replace("FIXTURE", "image_regression"))
        assert run_pytest("--regen-all", *flags, plugins=both).counts == (8, 0)
        theirs = files_in("test_it")
        write_tests(tests.replace("FIXTURE", "golden"))
        assert run_pytest(*flags, plugins=both).counts == (8, 0)
        assert run_pytest(*flags, shift=8, plugins=both).counts == (0, 8)
        run_pytest("--regen-all", *flags, plugins=both)
        assert files_in("test_it") == theirs


def test_every_form_of_one_image_has_the_same_golden():
    write_tests("""
        import io
        from pathlib import Path
        from PIL import Image

        def test_forms(golden):
            image = Image.fromarray(picture())
            image.save("it.bmp")
            image.save(encoded := io.BytesIO(), "PNG")
            strided = picture()[::-1].copy()[::-1]
            for form in (picture(), picture() / 255, image, "it.bmp", Path("it.bmp"), encoded.getvalue(), strided):
                golden.check(form, basename="it", exact=True)

        def test_sequences(golden):
            frames = [picture(x) for x in range(11)]
            os.makedirs("frames", exist_ok=True)
            for x, frame in enumerate(frames):
                Image.fromarray(frame).save(f"frames/{x}.png")
            first, *rest = map(Image.fromarray, frames)
            first.save("all.png", save_all=True, append_images=rest)
            for form in (frames, iter(frames), np.stack(frames), "frames", "all.png", [first, *rest]):
                golden.check(form, basename="all", exact=True)
    """)
    assert run_pytest("--force-regen").output.count("--force-regen wrote test_it/") <= 4
    assert sorted(files_in("test_it")) == [*(f"all/frame_{x:05d}.png" for x in range(11)), "it.png"]
    assert run_pytest().counts == (2, 0)


def test_noise_passes_but_alpha_size_and_low_bits_do_not():
    write_tests("""
        depth = np.tile(np.arange(1000, 1032, dtype=np.uint16), (24, 1))
        def test_noise(golden): golden.check(picture() + np.uint8(SHIFT))
        def test_exact(golden): golden.check(picture() + np.uint8(SHIFT), exact=True)
        def test_alpha(golden): golden.check(np.dstack([picture(), np.full((24, 32), 255 - 99 * SHIFT, np.uint8)]))
        def test_size(golden): golden.check(picture()[SHIFT:])
        def test_depth(golden): golden.check(depth + np.uint16(60 * SHIFT))
        def test_region(golden): golden.check(picture(8 * SHIFT), ignore_regions=[(0, 8, 32, 6)])
        def test_allowed(golden): golden.check(picture(8 * SHIFT), allow_pixels=72)
        def test_tolerated(golden): golden.check(picture(8 * SHIFT), tolerance_levels=220)
    """)
    run_pytest("--regen-all")
    outcome = run_pytest(shift=1)
    assert outcome.passed == ["test_noise", "test_region", "test_allowed", "test_tolerated"]
    assert "the size is 32x23, expected 32x24" in outcome.failed["test_size"]


def test_a_sequence_is_one_finding_and_accepting_it_touches_only_what_changed(simcli):
    write_tests("def test_a(golden): golden.check(picture(SHIFT * (3 <= k <= 5)) for k in range(9 - SHIFT // 8))")
    run_pytest("--regen-all")
    Path("test_it/test_a/notes.txt").write_text("mine")
    before = files_in("test_it/test_a")
    message = run_pytest(shift=8).failed["test_a"]
    assert "frames 3-5 of 8; in frame 3, 72 pixels changed" in message and "8 frames, expected 9" in message
    shutil.make_archive("artifact", "zip", "simcli-results")
    shutil.rmtree("simcli-results")
    simcli("accept", "--results", "artifact.zip")
    after = files_in("test_it/test_a")
    assert [name for name in sorted(before) if before[name] != after.get(name)] == [
        f"frame_0000{k}.png" for k in (3, 4, 5, 8)
    ]
    assert run_pytest(shift=8).counts == (1, 0)


def test_some_failures_can_be_accepted_and_others_not(simcli):
    write_tests(f"{ONE}\n{ONE.replace('test_a', 'test_b')}", "tests/test_it.py")
    run_pytest()
    simcli("accept", "tests.test_it.test_b")
    assert run_pytest().passed == ["test_b"]


def test_an_expected_failure_is_never_left_to_be_accepted(simcli):
    write_tests("""
        def test_caught(golden):
            with pytest.raises(AssertionError):
                golden.check(picture())

        @pytest.mark.xfail
        def test_known(golden): golden.check(picture())
    """)
    assert "report:" not in run_pytest().output
    assert "nothing to accept" in simcli("accept", status=1).output


def test_a_result_is_dropped_when_the_test_no_longer_gets_that_far(simcli):
    write_tests("def test_a(golden):\n assert not SHIFT\n golden.check(picture())")
    run_pytest()
    run_pytest(shift=1)
    simcli("accept", status=1)


def test_accept_refuses_a_result_of_another_version_of_the_test_or_a_damaged_one(simcli):
    write_tests(ONE)
    run_pytest()
    write_tests(ONE + " + 1")
    assert "another version of this test" in simcli("accept", status=2).output
    write_tests(ONE)
    Path("simcli-results/test/test_it.test_a/actual/frame_00000.png").write_bytes(b"cut")
    assert "damaged" in simcli("accept", status=2).output
    assert not Path("test_it").exists()


@pytest.mark.parametrize("golden", ["../out.png", "..\\out.png", "C:out.png", "conftest.py", ""])
def test_a_result_can_only_name_a_golden_in_its_tests_data_folder(simcli, golden):
    write_tests(ONE)
    run_pytest()
    pending = Path("simcli-results/test/test_it.test_a/actual/pending.json")
    pending.write_text(json.dumps(json.loads(pending.read_text()) | {"golden": golden}))
    before = files_in(".")
    assert "outside this folder's tests" in simcli("accept", status=2).output
    assert files_in(".") == before


def test_an_unreadable_golden_fails_and_can_be_regenerated():
    write_tests(ONE)
    Path("test_it").mkdir()
    Path("test_it/test_a.png").write_bytes(b"\x89PNG\r\n")
    assert "the golden cannot be read" in run_pytest().failed["test_a"]
    run_pytest("--force-regen")
    assert np.asarray(Image.open("test_it/test_a.png")).shape == (24, 32, 3)


def test_what_is_no_image_is_refused_and_a_flat_one_is_warned_of():
    write_tests("""
        BAD = [[], None, [[1, 2]], {"a": 1}, np.zeros(5), np.full((4, 4), 9.0), "no.png", "a.csv"]

        @pytest.mark.parametrize("bad", BAD)
        def test_bad(golden, bad):
            with pytest.raises(simcli.InputError):
                golden.check(bad)

        def test_flat(golden): golden.check(np.zeros((4, 4), np.uint8))
    """)
    outcome = run_pytest("--regen-all")
    assert outcome.counts == (9, 0) and "one flat colour" in outcome.output
    assert list(files_in("test_it")) == ["test_flat.png"]


def test_a_test_may_change_folder(simcli):
    write_tests("def test_a(golden, monkeypatch):\n monkeypatch.chdir('away')\n golden.check(picture())")
    Path("away").mkdir()
    assert "simcli accept test_it.test_a --results out\n" in run_pytest("-o", "simcli_results=out").output
    simcli("accept", "--results", "out")
    assert run_pytest().counts == (1, 0) and not files_in("away")
