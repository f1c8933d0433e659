"""The report in a real browser, opened from a file."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from simcli.base.terminal import printable
from simcli.harness.record.verdict import InputChange, ObjectChange, Verdict
from simcli.harness.report.entries import entries_of
from simcli.harness.report.html import write_html
from tests.support import missing
from tests.support.reports import ODD_NAMES, broken_suite, flat, write_pair

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        missing("there is no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a report. A script error, a breach of the policy or a request fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 900})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page, trouble = context.new_page(), []

    def visit(path="simcli-results/report.html"):
        address = Path(path).absolute().as_uri()
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.url != address and trouble.append(request.url))
        page.goto(address)
        return settled(page)

    yield visit
    context.close()
    assert not trouble


def settled(page):
    page.wait_for_selector("article:not(:has([aria-busy=true]))")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def choose(page, name):
    page.click(f'nav a[title="{name}"]')
    page.wait_for_selector(f'h2:text-is("{name}")')
    settled(page)


def values(page, part=".viewer"):
    items = page.locator(f"{part} [data-value]").all()
    return {item.get_attribute("data-value"): item.locator("code").text_content() for item in items}


def colors(page, *fractions):
    """What the screen shows along the middle of the first pane, clear of the pixel grid."""
    pixels = np.asarray(Image.open(io.BytesIO(page.locator("canvas").first.screenshot())).convert("RGB"))
    return [pixels[len(pixels) // 2 + 5, int(fraction * pixels.shape[1])].tolist() for fraction in fractions]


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
    boxed = page.locator("canvas").last.screenshot()
    press(page, "b")
    assert page.locator("canvas").last.screenshot() != boxed

    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    press(page, "t")
    assert page.evaluate(background) == "rgb(20, 21, 23)"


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
    write_pair("size.png", flat([9]), flat([9], (20, 10)))
    write_pair("missing.png", flat([9]), None)
    write_pair("extra.png", None, flat([9]))
    Path("expected/t.csv").write_text("time,x\n0,1e308\n0.5,-1e308\n1,3\n")
    Path("actual/t.csv").write_text("time,x\n0,1e308\n0.5,1e308\n1,nan\n")
    simcli("compare", "expected", "actual", "--exact", status=1)
    page = visit()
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
    assert page.locator("figcaption small").all_text_contents() == ["16 × 12", "20 × 10"]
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
