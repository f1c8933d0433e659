"""Failures to report on, and a way to read a report without a browser."""

import json
import re
from pathlib import Path

import numpy as np

from simcli.formats.png import write_png
from tests.support.goldens import edit, scene_with_golden

ODD_NAMES = [
    "</script><script>document.title='run'</script>",
    "<!--<script>",
    "\"'><img src=x onerror=\"document.title='run'\">",
    "a]]>&amp;<b>",
    "`` ` ``` @octocat [link](x) |",
    "::error::one\n::warning::two\r  ::notice::three",
    "x ##[error]old ##vso[task.complete]",
    "100%0A,title=x",
    "bell\x07\x00\x1b[2J\u202e\ufffe\udc80",
    "$data ${script} é水",
]


def page_data(path="simcli-results/report.html"):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(path).read_text(encoding="utf-8"))[1])


def broken_suite(simcli):
    """`good` passes, `turned` leaves its path at tick 6, and `yard` loses its coin."""
    for name in ("good", "turned", "yard"):
        scene_with_golden(simcli, name=name)
    edit("scenes/turned.toml", "mouse 40 0", "mouse 400 0")
    edit("scenes/yard.toml", 'name = "coin"', 'name = "coin"\nvisible = false')


def flat(color, size=(16, 12), dtype=np.uint8):
    return np.full((size[1], size[0], len(color)), color, dtype)


def write_pair(name, expected, actual, root=Path()):
    for side, pixels in (("expected", expected), ("actual", actual)):
        (root / side).mkdir(exist_ok=True)
        if pixels is not None:
            write_png(root / side / name, pixels)
