"""Follows each guide, and takes its pictures. From the root, with Chromium: python -m docs.make_guide_pictures"""

import contextlib
import io
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from tests.docs.following import follow
from tests.support.pages import settled

DOCS = Path(__file__).resolve().parent


def row(files):
    pictures = [Image.open(file).convert("RGB") for file in files]
    for picture in pictures:
        picture.thumbnail((400, 280), Image.Resampling.LANCZOS)
    spaced = [np.pad(picture, ((0, 0), (6, 0), (0, 0)), constant_values=255) for picture in pictures]
    return Image.fromarray(np.hstack(spaced)[:, 6:])


def frames(folder):
    return row(sorted(Path(folder).glob("frame_*.png")))


def sides(pattern):
    return row(f"simcli-results/{pattern.format(side)}.png" for side in ("expected", "actual", "diff"))


def report():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(Path("simcli-results/report.html").resolve().as_uri())
        return Image.open(io.BytesIO(settled(page).screenshot(full_page=True)))


PICTURES = {
    "engine-sheet": lambda: Image.open("out/game/sheet.png"),
    "engine-report": report,
    "shader-sunset": lambda: frames("out/sunset"),
    "shader-diff": lambda: sides("test/ripple/images/00000-{}"),
    "assets-sheet": lambda: Image.open("out/hut/sheet.png").reduce(2),
    "assets-diff": lambda: sides("test/hut/images/00013-{}"),
    "simulation-yard": lambda: frames("out/yard"),
    "simulation-diff": lambda: sides("test/hop/images/00022-{}"),
    "compare-diff": lambda: sides("compare/shot_60.{}"),
    "reviewing-starter": lambda: frames("golden/starter"),
    "reviewing-report": report,
}


def take(name):
    PICTURES[name]().convert("RGB").save(DOCS / f"images/{name}.png", optimize=True)


if __name__ == "__main__":
    for guide in sys.argv[1:] or [page.stem for page in DOCS.glob("guides/*.md")]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            follow(f"guides/{guide}", take)
