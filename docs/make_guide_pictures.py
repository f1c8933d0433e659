"""Follows each guide, and takes its pictures. From the root, with Chromium: python -m docs.make_guide_pictures"""

import contextlib
import io
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import sync_playwright

from tests.docs.following import follow, run
from tests.support.pages import settled

DOCS = Path(__file__).resolve().parent


def row(files, captions=(), height=225):
    pictures = [Image.open(file).convert("RGB") for file in files]
    for picture in pictures:
        picture.thumbnail((picture.width, height), Image.Resampling.LANCZOS)
    margins = ((0, 26 if captions else 0), (6, 0), (0, 0))
    pictures = [Image.fromarray(np.pad(picture, margins, constant_values=255)) for picture in pictures]
    for picture, caption in zip(pictures, captions, strict=False):
        ImageDraw.Draw(picture).text((10, picture.height - 22), caption, "#333333", font_size=15)
    return Image.fromarray(np.hstack(pictures)[:, 6:])


def frames(folder):
    return row(sorted(Path(folder).glob("frame_*.png")))


def sides(pattern, height=225):
    names = ("expected", "actual", "diff")
    return row([f"simcli-results/{pattern.format(name)}.png" for name in names], names, height)


def poses():
    run("simcli", "render", "assets/pip.glb", "--full", "--frames", "14,19,21,22,23", status=0)
    return frames("out/pip")


def starters():
    kinds = ("pygame", "mujoco", "gymnasium", "c")
    with tempfile.TemporaryDirectory() as folder:
        for kind in kinds:
            run("simcli", "init", f"{folder}/{kind}", "--engine", kind, status=0)
            with contextlib.chdir(f"{folder}/{kind}"):
                run("simcli", "render", "starter", "--frames", "22,", status=0)
        return row([f"{folder}/{kind}/out/starter/frame_00022.png" for kind in kinds], kinds, 180)


def report():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(Path("simcli-results/report.html").resolve().as_uri())
        page.set_viewport_size({"width": 1280, "height": settled(page).evaluate("document.body.scrollHeight")})
        return Image.open(io.BytesIO(settled(page).screenshot()))


PICTURES = {
    "engine-sheet": lambda: Image.open("out/game/sheet.png"),
    "engine-report": report,
    "engine-starters": starters,
    "shader-sunset": lambda: frames("out/sunset"),
    "shader-diff": lambda: sides("test/ripple/images/00000-{}"),
    "shader-bloom": lambda: sides("test/neon/images/00000-{}"),
    "assets-sheet": lambda: Image.open("out/hut/sheet.png").reduce(2),
    "assets-poses": poses,
    "assets-porch": lambda: frames("out/porch"),
    "assets-diff": lambda: sides("test/pip/images/00000-{}", 320),
    "simulation-yard": lambda: frames("out/yard"),
    "simulation-diff": lambda: sides("test/hop/images/00022-{}"),
    "simulation-toss": lambda: frames("out/toss"),
    "compare-diff": lambda: sides("compare/shot_60.{}"),
    "compare-replay": lambda: frames("out/replay"),
    "reviewing-starter": lambda: frames("golden/starter"),
    "reviewing-report": report,
}


def take(name):
    PICTURES[name]().convert("RGB").save(DOCS / f"images/{name}.png", optimize=True)


if __name__ == "__main__":
    for guide in sys.argv[1:] or [page.stem for page in DOCS.glob("guides/*.md")]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            follow(f"guides/{guide}", take)
