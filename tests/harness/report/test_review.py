"""What a reviewer is shown of a failure, and how they accept it, in a real browser."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from simcli.formats.images import read_rgba8
from tests.support import missing
from tests.support.engines import write_game
from tests.support.goldens import YARD, edit, write_scene
from tests.support.pages import choose, frame, press, ticked, values
from tests.support.reports import broken_suite, flat, write_pair

pytestmark = pytest.mark.slow

NUMPY = ("--backend", "numpy")


def captions(page):
    return page.locator("figcaption b").all_text_contents()


def paste(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(command, shell=True, check=True, env=os.environ | {"PATH": path})


def test_it_opens_on_the_first_frame_that_differs_even_between_key_frames(simcli, visit):
    write_scene(YARD.replace("5 mouse 40 0", "7 mouse 40 0\n9 mouse -40 0").replace("2 press W", "10 press W"))
    simcli("test", "--update", *NUMPY)
    edit("scenes/yard.toml", "7 mouse", "6 mouse")
    simcli("test", *NUMPY, status=1)
    page = visit()
    assert (frame(page), captions(page)) == (7, ["Expected", "Actual", "Diff"])
    assert page.locator(".absent, .detour").count() == 0 and "1 of 12 differ" in page.text_content(".scrubber")


def test_a_diff_of_goldens(simcli, visit):
    write_scene(YARD.replace("5 mouse 40 0", "2..5 mouse 9 0")), write_scene(name="gone"), write_scene(name="same")
    simcli("test", "--update", "--golden", "old", *NUMPY)
    Path("scenes/gone.toml").unlink()
    edit("scenes/yard.toml", "2..5 mouse", "2..4 mouse")
    simcli("test", "--update", *NUMPY)
    simcli("diff", "old", status=1)
    page = visit()
    assert page.title() == "2 changed, 1 unchanged · simcli diff"
    choose(page, "yard")
    assert (frame(page), captions(page)) == (6, ["Expected (old)", "Actual (new)", "Diff"])
    assert "is frame 5, but neither side stores its picture" in page.text_content(".detour")
    assert "2..4 mouse 9" in page.text_content(".plot svg")
    choose(page, "gone")
    assert page.text_content(".scrubber .legend").startswith("12 frames not compared")


def test_frames_that_one_side_lacks_are_not_called_the_same(simcli, visit):
    write_scene(name="short"), write_scene(name="long")
    simcli("test", "--update", *NUMPY)
    write_scene(name="new")
    edit("scenes/short.toml", "frames = 12", "frames = 10")
    edit("scenes/long.toml", "frames = 12", "frames = 15")
    simcli("test", *NUMPY, status=1)
    page = visit()
    for name, absent, note, tallies in (
        ("short", "The scene ends at frame 9", "only in the golden", "0 of 10 differ2 frames only in the golden"),
        ("long", "The golden ends at frame 11", "not in the golden", "0 of 12 differ3 frames not in the golden"),
        ("new", "There is no golden to compare with", "not compared", "12 frames not compared"),
    ):
        choose(page, name)
        assert page.text_content(".absent") == absent and page.text_content(".status").endswith(note)
        assert page.text_content(".scrubber .legend").startswith(tallies)


def test_each_kind_of_failure_is_named_and_every_frame_can_be_seen(simcli, visit):
    for number in range(120):
        actual = {110: None, 115: flat([9], (8, 8))}.get(number, flat([100 + number]))
        write_pair(f"f{number:03}.png", flat([9]), actual)
    Path("expected/state.csv").write_text("tick,x\n0,1\n")
    Path("actual/state.csv").write_text("tick,x\n0,2\n")
    simcli("compare", "expected", "actual", status=1)
    page = visit()
    assert page.locator("nav a > span").all_text_contents() == ["f*.png", "state.csv"]
    named = ["f000.png", "f110.png", "f115.png"]
    *notes, warning = page.locator(".notes li").all_text_contents()
    assert [note.partition(":")[0] for note in notes] == named and "deletes what is missing" in warning
    assert page.locator(".rows td:first-child").all_text_contents()[:4] == [*named, "f001.png"]
    assert page.locator(".track .pin").count() == 120
    for _ in range(47):
        page.keyboard.press("ArrowRight")
    press(page, "Shift", "z")
    assert (frame(page), values(page)["actual"]) == (47, "147 147 147")
    page.click(".rows a:has-text('f115.png')")
    assert frame(page) == 115


def test_a_plot_keeps_one_spike_and_every_entity_that_differs(simcli, visit):
    def rows(spikes):
        lines = (f"{t},e{e},{np.sin(t / 99) + spikes.get((t, e), 0)}\n" for t in range(5000) for e in range(12))
        return "tick,name,x\n" + "".join(lines)

    Path("e.csv").write_text(rows({}))
    Path("a.csv").write_text(rows({(7, 0): 0.001, (3333, 0): 5, (4001, 11): -0.01}))
    simcli("compare", "e.csv", "a.csv", status=1)
    page = visit()
    assert page.locator("[aria-label=Entity] [label=Differs] option").all_text_contents() == ["e0", "e11"]
    for entity, tick, difference in (("e0", 3333, "5"), ("e11", 4001, "−0.01")):
        page.select_option("[aria-label=Entity]", label=entity)
        curve = page.locator(".curve.difference").evaluate("(path) => path.getAttribute('d')")
        points = np.array([point.split() for point in curve[1:].replace("h0", "").split("L")], float)
        peak = points[abs(points[:, 1] - points[0, 1]).argmax()]
        page.locator(".plot svg").hover(position={"x": peak[0], "y": 100})
        assert (values(page, ".plot")["tick"], values(page, ".plot")["difference"]) == (str(tick), difference)


def test_no_run_loses_the_failures_of_another(simcli, visit):
    broken_suite(simcli)
    simcli("test", *NUMPY, status=1)
    simcli("accept", "turned")
    assert "failed in an earlier run: yard" in simcli("test", "scenes/turned.toml", *NUMPY).stdout
    write_pair("a.png", flat([0]), flat([99]))
    assert "report: simcli-results/compare-report.html" in simcli("compare", "expected", "actual", status=1).stdout
    page = visit()
    assert page.locator("nav a > span").all_text_contents() == ["yard"]
    assert "earlier run" in page.text_content(".notes") and captions(page) == ["Expected", "Actual", "Diff"]
    assert visit("simcli-results/compare-report.html").text_content("h2") == "a.png"


@pytest.mark.skipif(sys.platform == "win32", reason="the command is for a POSIX shell")
def test_ticked_failures_are_accepted_by_one_command(simcli, visit):
    odd, flags = "it's $(touch x) & b", ("--golden", "my golden", "--results", "out", *NUMPY)
    for name in ("a", odd, "left", "other"):
        write_scene(name=name)
    simcli("test", *flags, status=1)
    other = ("scenes/other.toml", "--set", "camera.fov=50", "--golden", "more", *flags[2:])
    simcli("test", *other, status=1)
    page = visit("out/report.html")
    page.check(".tools [type=checkbox]")
    choose(page, "left")
    press(page, "x", "c")
    assert page.evaluate("navigator.clipboard.readText()") == ticked(page)
    assert ticked(page).count("simcli accept") == 2
    paste(ticked(page))
    assert {path.name for path in Path("my golden").glob("[!.]*")} == {"a", odd} and not Path("x").exists()
    simcli("test", *other)


@pytest.mark.skipif(sys.platform == "win32", reason="the command is for a POSIX shell")
def test_ticked_files_and_series_are_accepted_after_compare(simcli, visit):
    for name in ("f1.png", "f2.png", "f3.png", "-it's `touch x`.png", "left.png"):
        write_pair(name, flat([0]), flat([99]))
    for number in range(3):
        depth = np.linspace(1, 9, 48).reshape(6, 8)
        np.save(f"expected/depth{number}.npy", depth)
        np.save(f"actual/depth{number}.npy", depth + np.eye(6, 8) * number / 8)
    simcli("compare", "expected", "actual", "--results", "out", status=1)
    page = visit("out/report.html")
    choose(page, "depth*.npy")
    assert (frame(page), page.locator("figcaption mark").all_text_contents()) == (1, ["numbers"] * 2)
    flags = shlex.split(page.text_content("[data-command='Would pass with'] code"))
    assert "depth" not in simcli("compare", "expected", "actual", *flags, "--results", "other", status=1).stdout

    page.check(".tools [type=checkbox]")
    page.uncheck("[title='Accept left.png']")
    paste(ticked(page))
    files = json.loads(simcli("compare", "expected", "actual", "--json", "-", status=1).stdout)["files"]
    assert [file["name"] for file in files if file["cause"]] == ["left.png"] and not Path("x").exists()


def test_an_engines_failures(simcli, visit, monkeypatch):
    write_game(step="if bug('crash'): self.x = {}['speed']")
    bugs = ("jump", "deep", "crash")
    for bug in bugs:
        shutil.copy("scenes/game.toml", f"scenes/{bug}.toml")
    simcli("test", *bugs[:2], "--update")
    for bug in bugs:
        monkeypatch.setenv("BUG", bug)
        simcli("test", bug, status=1 + (bug == "crash"))
    page = visit()
    assert page.text_content(".log").endswith("KeyError: 'speed'")

    choose(page, "jump")
    assert frame(page) == 10 and re.search("is frame 6, but it has no expected .* engine", page.text_content(".detour"))
    assert captions(page) == ["Expected", "Actual", "Diff"] and f"tick {2 * frame(page)} " in page.text_content(
        ".status"
    )
    plotted = values(page, ".plot")
    assert [plotted[key] for key in ("tick", "expected", "actual", "last input")] == ["11", "1", "1.1", "10 tap Space"]
    assert page.locator("path.event").count() == 3, "a tap is one event, though it lasts two ticks"
    page.select_option("[aria-label=Field]", label="mode")
    assert values(page, ".plot")["actual"] == "jump" and "run" in page.text_content(".plot svg")
    page.click(".detour button:text-is('frame 6')")
    assert page.text_content(".absent") in page.text_content(".detour")

    choose(page, "deep")
    press(page, "z")
    assert page.locator("figcaption mark").all_text_contents() == ["depth", "depth"]
    assert values(page) == {"pixel": "50, 10"}, "levels of grey are not shown as if they were metres"
    paste(page.text_content("[data-command=Reproduce] code") + " -o out")
    assert [path.suffix for path in Path("out").rglob("*depth*.*")] == [".npy"]


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        missing("there is no Firefox on PATH")
    from marionette_driver.marionette import Marionette

    offline = {"network.dns.disabled": True, "network.proxy.type": 0}
    log = str(tmp_path / "firefox.log")
    driver = Marionette(bin=program, headless=True, port=0, prefs=offline, workspace=str(tmp_path), gecko_log=log)
    try:
        driver.start_session()
        driver.timeout.implicit = 15
        driver.set_window_rect(width=1280, height=700)
        yield driver
    finally:
        driver.cleanup()


@pytest.mark.filterwarnings("ignore::DeprecationWarning:mozrunner")
def test_the_main_path_in_firefox(simcli, firefox):
    from marionette_driver import Wait
    from marionette_driver.keys import Keys

    def text(selector):
        firefox.find_element("css selector", "article:not(:has([aria-busy=true]))")
        return firefox.find_element("css selector", selector).get_property("textContent")

    def press(*keys):
        for key in keys:
            firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()
            text("h2")

    broken_suite(simcli)
    simcli("test", *NUMPY, status=1)
    firefox.navigate(Path("simcli-results/report.html").absolute().as_uri())
    assert (text("h2"), text(".status b"), text("text.divergence")) == ("turned", "frame 6", "diverges at tick 6")
    assert len(firefox.find_elements("css selector", "canvas")) == 3
    press(Keys.PAGE_DOWN)
    Wait(firefox).until(lambda driver: driver.execute_script("return window.scrollY") > 200)

    press("x", "j", "x", "z")
    column, row = map(int, text("[data-value=pixel] code").split(","))
    for side in ("expected", "actual"):
        levels = read_rgba8(f"simcli-results/test/yard/images/00000-{side}.png")[row, column, :3]
        assert text(f"[data-value={side}] code") == " ".join(map(str, levels))
    assert text("[data-value=difference] code") != "0 0 0"
    assert text(".basket code") == "simcli accept scenes/turned.toml scenes/yard.toml"

    theme = "return document.documentElement.dataset.theme"
    before = firefox.execute_script(theme)
    press("t")
    firefox.refresh()
    assert text("h2") == "yard" and firefox.execute_script(theme) not in (before, None)
