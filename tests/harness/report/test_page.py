"""The report in a real browser, opened from a file."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from simcli.base.terminal import printable
from simcli.harness.record.verdict import InputChange, ObjectChange, Verdict
from simcli.harness.report.html import write_html
from simcli.harness.report.outcomes import entries_of
from tests.support.pages import choose, colors, frame, press, settled, values
from tests.support.reports import ODD_NAMES, broken_suite, flat, write_pair

pytestmark = pytest.mark.slow


def test_reviewing_a_suite(simcli, visit):
    broken_suite(simcli)
    simcli("test", "--backend", "numpy", status=1)
    page = visit()
    assert page.locator("nav a span").all_text_contents() == ["turned", "yard", "good"]
    assert "5 mouse 400 0" in page.text_content(".summary")

    plotted = values(page, ".plot")
    assert (plotted["tick"], plotted["last input"]) == ("6", "5 mouse 400 0")
    page.select_option("[aria-label=Field]", label="heading")
    turns = [float(values(page, ".plot")[side].replace("−", "-")) for side in ("expected", "actual")]
    assert turns == pytest.approx([-40 * 0.0573, -400 * 0.0573])
    assert page.locator(".plot path.event").count() == 3
    assert page.text_content("text.divergence") == "diverges at tick 6"
    page.select_option("[aria-label=Entity]", label="crate")
    assert values(page, ".plot")["difference"] == "0"

    assert "6 of 12 differ" in page.text_content(".scrubber")
    track = page.locator(".track")
    track.click(position={"x": 2, "y": 15})
    assert track.get_attribute("aria-valuenow") == "0"
    press(page, "ArrowRight")
    assert track.get_attribute("aria-valuenow") == "6"

    press(page, "j", "a")
    assert page.evaluate("navigator.clipboard.readText()") == "simcli accept scenes/yard.toml"
    boxed = page.locator("canvas").first.screenshot()
    press(page, "b")
    assert page.locator("canvas").first.screenshot() != boxed

    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    press(page, "t")
    assert page.evaluate(background) == "rgb(20, 21, 23)"
    page.reload()
    assert settled(page).evaluate(background) == "rgb(20, 21, 23)"


def test_the_views_show_the_right_pixels(simcli, visit):
    red, blue = [200, 50, 50], [50, 50, 200]
    actual = flat(blue, (64, 16))
    actual[:, :8] = red
    write_pair("a.png", flat(red, (64, 16)), actual)
    simcli("compare", "expected", "actual", status=1)
    page = visit()
    press(page, "2")
    assert colors(page, 0.4, 0.7) == [red, blue]
    handle = page.locator(".wipe").bounding_box()
    page.mouse.move(handle["x"] + 12, handle["y"] + 20)
    page.mouse.down()
    page.mouse.move(handle["x"] - 250, handle["y"] + 20)
    page.mouse.up()
    assert colors(page, 0.4, 0.7) == [blue, blue]
    press(page, "3")
    for side in ("actual", "expected"):
        page.wait_for_selector(f"figcaption .{side}")
    press(page, "f")
    first = colors(page, 0.4)
    press(page, "f")
    assert sorted(first + colors(page, 0.4)) == [blue, red]
    for side in ("actual", "expected"):  # it goes on by itself
        page.wait_for_selector(f"figcaption .{side}")
    press(page, "4")
    same, changed = colors(page, 0.05, 0.4)
    assert max(same) < 70 and min(changed) > 200
    assert "150 of 255 levels" in page.text_content("figcaption")

    press(page, "z")
    pane = page.locator("canvas").bounding_box()
    x, y = pane["x"] + pane["width"] / 2, pane["y"] + pane["height"] / 2
    page.mouse.move(x + 112, y)
    page.mouse.down()
    page.mouse.move(x, y)
    page.mouse.up()
    page.mouse.move(x + 56, y)
    assert values(page)["pixel"] == "11, 0", "dragging by two pixels' width pans by two"


def test_compare_shows_exact_values_and_what_is_absent(simcli, visit):
    deep, clear = flat([1000], dtype=np.uint16), flat([201, 13, 77, 3])
    deeper, clearer = deep.copy(), clear.copy()
    deeper[7, 5], clearer[2, 9, 3] = 1001, 0
    write_pair("deep.png", deep, deeper)
    write_pair("alpha.png", clear, clearer)
    write_pair("size.png", flat([9, 99, 200]), flat([9, 99, 200], (20, 10)))
    write_pair("missing.png", flat([9]), None)
    write_pair("extra.png", None, flat([9]))
    Path("expected/t.csv").write_text("time,x\n0,1e308\n0.5,-1e308\n1,3\n")
    Path("actual/t.csv").write_text("time,x\n0,1e308\n0.5,1e308\n1,nan\n")
    simcli("compare", "expected", "actual", "--exact", status=1)
    page = visit()
    choose(page, "alpha.png")
    press(page, "z")
    assert values(page) == {
        "pixel": "9, 2",
        "expected": "201 13 77 3",
        "actual": "201 13 77 0",
        "difference": "0 0 0 −3",
    }
    press(page, "j", "z")
    assert (values(page)["pixel"], values(page)["actual"]) == ("5, 7", "1001 1001 1001")
    press(page, "Shift+ArrowRight")
    assert (values(page)["pixel"], values(page)["difference"]) == ("6, 7", "0 0 0")
    for name, absent in (("missing.png", "This file is missing"), ("extra.png", "No such file is expected")):
        choose(page, name)
        assert page.locator(".absent").all_text_contents() == [absent]
    choose(page, "size.png")
    assert page.locator("figcaption small").all_text_contents()[:2] == ["16 × 12", "20 × 10"]
    choose(page, "t.csv")
    assert page.text_content("text.divergence") == "diverges at time 0.5"


def test_names_stay_text(tmp_path, visit):
    verdicts = [
        Verdict(
            name=name,
            status="fail",
            exit_status=1,
            summary=name,
            details=(name,),
            scene=name,
            accept=name,
            object_changes=(ObjectChange(name, "gone", ((0, 1),), 1, 0),),
            input_changes=(InputChange("scene", name, name, name),),
        )
        for name in ODD_NAMES
    ]
    write_html(tmp_path / "report.html", "simcli test", [*entries_of(verdicts, tmp_path)])
    page = visit(tmp_path / "report.html")
    for name in ODD_NAMES:
        assert page.text_content("h2") == printable(name)
        assert page.locator("img, article b, body script").count() == 0
        press(page, "j")
    assert page.title() == "10 failed · simcli test"
    assert page.get_attribute("[http-equiv=Content-Security-Policy]", "content").startswith("default-src 'none';")


def test_j_then_k_comes_back_to_the_same_place(simcli, visit):
    broken_suite(simcli)
    simcli("test", "--backend", "numpy", status=1)
    page = visit()
    page.set_viewport_size({"width": 1280, "height": 500})
    page.keyboard.press("PageDown")
    expect(page.locator("h2")).not_to_be_in_viewport()
    page.wait_for_timeout(300)  # scrolling is smooth
    page.select_option("[aria-label=Entity]", label="crate")
    page.locator("main").focus()
    press(page, "z", "ArrowRight")
    page.evaluate("scrollTo(0, 333)")

    def place():
        return frame(page), page.text_content(".zoom"), values(page), page.input_value("[aria-label=Entity]")

    before = place()
    press(page, "j")
    assert (page.text_content("h2"), page.text_content(".zoom"), page.evaluate("scrollY")) == ("yard", "Fit", 0)
    press(page, "k")
    assert place() == before and before[1] == "5,600%" and page.evaluate("scrollY") == 333


def test_worst_pixel_and_the_heat_map_leave_out_what_is_ignored(simcli, visit):
    actual = flat([50] * 3, (64, 48))
    actual[:10, :30], actual[12:15, 20:23], actual[13, 21] = 255, 120, 130
    write_pair("a.png", flat([50] * 3, (64, 48)), actual)
    simcli("compare", "expected", "actual", "--ignore-region", "0,0,30,10", status=1)
    page = visit()
    press(page, "z", "4")
    assert values(page)["pixel"] == "21, 13" and "80 of 255 levels" in page.text_content("figcaption")


def test_a_phone(simcli, visit):
    ramp = np.broadcast_to(np.arange(64, dtype=np.uint8)[:, None], (32, 64, 3))
    for number in range(4):
        write_pair(f"{'a_long_name_' * 6}{number}.png", ramp, ramp + 100)
    simcli("compare", "expected", "actual", status=1)
    page = visit(phone=True)
    assert page.locator(".track").bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    canvas = page.locator("canvas").first
    pane = canvas.bounding_box()
    canvas.tap(position={"x": pane["width"] * 16.5 / 64, "y": pane["height"] / 2})
    assert (values(page)["expected"], values(page)["actual"]) == ("16 16 16", "116 116 116")
    readout = page.locator(".viewer .readout").bounding_box()
    assert readout["y"] + readout["height"] <= 845, "the values are on the screen"

    pane, fingers = canvas.bounding_box(), page.context.new_cdp_session(page)
    x, y = pane["x"] + pane["width"] / 2, pane["y"] + pane["height"] / 2
    for kind, apart in (("touchStart", 30), ("touchMove", 60), ("touchMove", 90), ("touchEnd", 0)):
        points = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    percent = float(page.text_content(".zoom").strip("%").replace(",", ""))
    assert percent == pytest.approx(300 * pane["width"] / 64, 0.02)


def test_long_names_differ_on_the_screen_and_can_be_filtered(simcli, visit):
    for number in range(40):
        write_pair(f"the_renderer_draws_a_rough_material_case{number}_well.png", flat([0]), flat([99]))
    simcli("compare", "expected", "actual", status=1)
    page = visit()
    page.set_viewport_size({"width": 1280, "height": 2400})
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot())))
    boxes = page.eval_on_selector_all("nav a > span", "all => all.map((each) => each.getBoundingClientRect().toJSON())")
    edges = [[round(box[edge]) for edge in ("top", "bottom", "left", "right")] for box in boxes]
    assert len({pixels[top:bottom, left:right].tobytes() for top, bottom, left, right in edges}) == 40

    press(page, "/", *"case3", "Enter", "j")
    assert page.locator("nav a:visible").count() == 11 and "29 filtered out" in page.text_content("nav")
    assert "case30_" in page.text_content("h2")
    press(page, "/", "Escape")
    assert page.locator("nav a:visible").count() == 40
