"""Drives the report in Chromium."""

import io

import numpy as np
from PIL import Image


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


def ticked(page):
    return page.text_content(".basket code")


def frame(page):
    return int(page.get_attribute(".track", "aria-valuenow"))
