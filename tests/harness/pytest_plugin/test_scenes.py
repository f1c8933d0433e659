import shutil
from pathlib import Path

from tests.support.projects import files_in, run_pytest, write, write_tests

SCENE = """
    time = { frames = 4 }
    render = { size = [48, 32] }
    camera = { position = [0, 0, -4] }
    object = [{ name = "box", shape = "cube", velocity = [SPEED, 0, 0] }]
"""
BUILT = """
    def scene():
        box = {"name": "box", "shape": "cube", "velocity": [1 + SHIFT, 0, 0]}
        tables = {"time": {"frames": 4}, "render": {"size": [48, 32]}, "camera": {"position": [0, 0, -4]}}
        return simcli.build_scene({**tables, "object": [box]})
"""


def write_scene(speed=1, path="scenes/slide.toml"):
    write(path, SCENE.replace("SPEED", str(speed)))


def test_scene_files_are_collected_only_when_asked_for():
    write_scene()
    write("scenes/deeper/other.toml", "")
    write("config/settings.toml", "")
    assert run_pytest().counts == run_pytest("config").counts == (0, 0)
    for arguments in (["scenes"], ["scenes/slide.toml"], ["-o", "simcli_scenes=scenes/*.toml"]):
        assert list(run_pytest(*arguments).failed) == ["slide"]


def test_a_collected_scene_shares_goldens_and_results_with_the_command_line(simcli):
    write_scene()
    simcli("test", "--update")
    assert run_pytest("scenes").counts == (1, 0)
    write_scene(2)
    message = run_pytest("scenes").failed["slide"]
    assert "simulation: box.vx differs from tick 0 (2.00, expected 1.00)" in message
    assert "simcli accept scenes/slide.toml" in message
    simcli("accept")
    assert run_pytest("scenes").counts == (1, 0)
    write_scene(3)
    assert "--force-regen wrote golden/slide" in run_pytest("scenes", "--force-regen").failed["slide"]
    simcli("test")


def test_a_bad_scene_file_fails_with_its_message():
    write("scenes/bad.toml", "[camera]\nfoo = 1")
    assert "unknown key 'foo'" in run_pytest("scenes", "--force-regen").failed["bad"]


def test_a_scene_is_found_by_name_from_any_folder(simcli, monkeypatch):
    write_scene()
    write_tests("def test_a(golden): golden.check_scene('slide')", "tests/test_it.py")
    simcli("test", "--update")
    monkeypatch.chdir("tests")
    assert run_pytest().counts == (1, 0)


def test_a_scene_built_in_code_has_its_golden_beside_the_test(simcli):
    write_tests(BUILT + "    def test_a(golden): golden.check_scene(scene())")
    assert "missing" in run_pytest().failed["test_a"]
    simcli("accept", "test_it.test_a")
    assert "manifest.json" in files_in("test_it/test_a") and not Path("golden").exists()
    assert run_pytest().counts == (1, 0)
    assert "box.vx differs from tick 0" in run_pytest(shift=1).failed["test_a"]
    assert "box.vx" in Path("simcli-results/pytest-report.html").read_text(encoding="utf-8")
    assert run_pytest("--force-regen", shift=1).counts == (0, 1)
    assert run_pytest(shift=1).counts == (1, 0)


def test_a_scenes_trajectory_is_stored_as_dump_writes_it(simcli):
    write_scene()
    write_tests("def test_a(golden): golden.check_trajectory('slide')")
    run_pytest()
    shutil.make_archive("artifact", "zip", "simcli-results")
    simcli("accept", "--results", "artifact.zip")
    assert Path("test_it/test_a.csv").read_text() == simcli("dump", "slide").stdout
    write_scene(1.5)
    assert "vx differs from tick 0, name box (1.5, expected 1.0)" in run_pytest().failed["test_a"]


def test_tables_of_every_form():
    write_tests("""
        import pandas

        x = [0.0, 0.5 + SHIFT / 1000]
        def test_columns(golden): golden.check_trajectory({"tick": range(2), "x": np.array(x)})
        def test_rows(golden): golden.check_trajectory({"tick": k, "x": np.float64(x[k])} for k in range(2))
        def test_frame(golden): golden.check_trajectory(pandas.DataFrame({"tick": [0, 1], "x": x}))
        def test_file(golden):
            with open("run.csv", "w", newline="") as file:
                file.write(f"tick,x\\n0,0.0\\n1,{x[1]}\\n")
            golden.check_trajectory("run.csv")
        def test_array(golden): golden.check_trajectory(np.array([x, x]))
        def test_tolerant(golden): golden.check_trajectory({"x": x}, abs_tolerance={"x": 0.0011})

        @pytest.mark.parametrize("bad", [{}, [], 3, {"x": [1], "y": [1, 2]}, {"x": 1}, [[1], [1, 2]], "no.csv"])
        def test_bad(golden, bad):
            with pytest.raises(simcli.InputError):
                golden.check_trajectory(bad)
    """)
    assert run_pytest("--regen-all").counts == (13, 0)
    stored = files_in("test_it")
    assert {stored[f"test_{form}.csv"] for form in ("columns", "rows", "frame", "file")} == {b"tick,x\n0,0.0\n1,0.5\n"}
    assert stored["test_array.csv"] == b"step,value.0,value.1\n0,0.0,0.5\n1,0.0,0.5\n"
    outcome = run_pytest(shift=1)
    assert outcome.counts == (8, 5) and "test_tolerant" in outcome.passed
    assert "abs_tolerance={'x': 0.0011}" in outcome.failed["test_rows"]


def test_scenes_of_one_name_have_the_goldens_of_the_command_line(simcli):
    for folder, color in (("a", "red"), ("b", "blue")):
        scene = f'time.frames = 1\nrender.size = [16, 16]\nobject = [{{ shape = "cube", color = "{color}" }}]'
        write(f"lib/{folder}/room.toml", scene)
    collect = ("-o", "simcli_scenes=lib/*/*.toml")
    run_pytest(*collect, "--regen-all")
    assert sorted(path.name for path in Path("golden").iterdir()) == ["lib.a.room.toml", "lib.b.room.toml"]
    assert run_pytest("lib/b/room.toml").counts == (1, 0)
    simcli("test", "lib")
