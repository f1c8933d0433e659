"""Paints the bundled scenes' pixel art. Run it to write the PNGs beside it."""

from pathlib import Path

import numpy as np

from simcli.formats.png import write_png
from simcli.maths import Random


def paint(shades, palette):
    return np.array([list(bytes.fromhex(color)) for color in palette], np.uint8)[shades]


def speckle(side, seed, levels):
    return (Random(seed).uniform(side * side) * levels).astype(int).reshape(side, side)


def bevelled(seed):
    """Shades 1 to 3 inside, lit along the top and left, and dark along the bottom and right."""
    shades = 1 + speckle(16, seed, 3)
    shades[0], shades[:, 0] = 4, 4
    shades[-1], shades[:, -1] = 0, 0
    return shades


def crate():
    row, column = np.mgrid[:32, :32]
    shades = 1 + np.repeat(speckle(32, 3, 2)[:, ::8], 8, axis=1)
    shades[row % 6 == 3] = 0
    edge = np.minimum(np.minimum(row, 31 - row), np.minimum(column, 31 - column))
    brace = np.abs(row + column - 31)
    shades[(brace == 3) | (edge == 4)] = 0
    shades[(brace < 3) | (edge < 4)] = 3 + speckle(32, 4, 1.3)[(brace < 3) | (edge < 4)]
    shades[np.ix_([1, 30], [1, 30])] = 0
    return paint(shades, ["5a3416", "a8662c", "b97736", "e0a556", "d2954a"])


def tiles():
    row, column = np.mgrid[:32, :32]
    rings = (np.abs(2 * row - 31) + np.abs(2 * column - 31)) // 8
    shades = np.array([3, 1, 2, 0, 1, 2, 0, 0])[rings]
    shades[(row % 31 == 0) | (column % 31 == 0)] = 2
    return paint(shades, ["1c5d99", "2fa6c9", "eef4f2", "f2a541"])


PICTURES = {
    "grass": paint(bevelled(1), ["3c7a2e", "58a63c", "62b243", "6dbd4b", "86d15f"]),
    "block": paint(bevelled(2), ["b4b4b4", "d8d8d8", "e2e2e2", "eeeeee", "ffffff"]),
    "crate": crate(),
    "tiles": tiles(),
}

if __name__ == "__main__":
    for name, pixels in PICTURES.items():
        write_png(Path(__file__).with_name(f"{name}.png"), pixels, small=True)
