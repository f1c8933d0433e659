"""In generated pictures, one real change fails and is found where it is, with or without noise beside it."""

import dataclasses

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from simcli.harness.judge.images import compare_images

HEIGHT, WIDTH, HUD = 120, 200, 24
FONT = ImageFont.load_default_imagefont()


@dataclasses.dataclass(frozen=True)
class Game:
    """Shaded polygons under a strip of pixel art."""

    shapes: tuple
    samples: int
    score: str
    bar: tuple
    dash: tuple = (150, 8)
    bullet: tuple | None = None


def generate(random):
    shapes = tuple(
        {
            "centre": np.array([25 + 50 * (index % 4), HUD + 24 + 46 * (index // 4)]) + random.uniform(-3, 3, 2),
            "radius": random.uniform(7, 13),
            "angles": random.uniform(0, 7) + np.linspace(0, 2 * np.pi, random.integers(4, 8), endpoint=False),
            "colour": random.permutation([random.uniform(150, 230), *random.uniform(70, 230, 2)]),
        }
        for index in range(8)
    )
    score = "".join(map(str, random.integers(0, 10, 3)))
    return Game(shapes, int(random.choice([1, 2])), score, (int(random.integers(10, 60)), int(random.integers(3, 16))))


def draw(game, camera=(0, 0)):
    count = game.samples
    rows, columns = (
        (np.arange(size * count) + 0.5) / count + shift for size, shift in zip((HEIGHT, WIDTH), camera, strict=True)
    )
    picture = np.broadcast_to(rows[:, None, None] * 0.1 + [20, 30, 50], (len(rows), len(columns), 3)).copy()
    for shape in game.shapes:
        near = tuple(slice(int(at - 20) * count, int(at + 20) * count) for at in shape["centre"][::-1])
        x, y = columns[near[1]] - shape["centre"][0], rows[near[0], None] - shape["centre"][1]
        inside = np.max([x * np.cos(angle) + y * np.sin(angle) for angle in shape["angles"]], axis=0) < shape["radius"]
        picture[near][inside] = (shape["colour"] * (1 + (x + y)[..., None] / 400))[inside]
    image = Image.fromarray(picture.reshape(HEIGHT, count, WIDTH, count, 3).mean(axis=(1, 3)).round().astype(np.uint8))
    pen = ImageDraw.Draw(image)
    pen.text((4, 4), f"SCORE {game.score}", "white", FONT)
    pen.rectangle((70, 3, 69 + game.bar[0], 2 + game.bar[1]), "red")
    pen.line((*game.dash, game.dash[0] + 7, game.dash[1]), "white")
    if game.bullet:
        pen.line((*game.bullet, game.bullet[0] + 2, game.bullet[1]), "yellow")
    return np.asarray(image)


def rounded_otherwise(picture, random):
    return (picture + random.integers(-1, 2, picture.shape)).clip(0, 255).astype(np.uint8)


def changes(game, random):
    def but(**fields):
        return dataclasses.replace(game, **fields)

    first, *others = (game.shapes[index] for index in random.permutation(8))
    digit = str((int(game.score[-1]) + random.integers(1, 10)) % 10)
    return {
        "digit": but(score=game.score[:-1] + digit),
        "bar": but(bar=(game.bar[0] - 1, game.bar[1])),
        "bullet": but(bullet=(int(random.integers(165, 195)), int(random.integers(2, 20)))),
        "dash along": but(dash=(151, 8)),
        "dash across": but(dash=(150, 9)),
        "shape gone": but(shapes=others),
        "shape moved": but(shapes=[{**first, "centre": first["centre"] + random.permutation([1, 0])}, *others]),
        "shape tinted": but(shapes=[{**first, "colour": first["colour"] * 0.94}, *others]),
        "antialiasing": but(samples=3 - game.samples),
    }


@pytest.mark.parametrize("seed", range(10))
def test_one_real_change_fails_and_is_located(seed):
    random = np.random.default_rng(seed)
    game = generate(random)
    clean = draw(game)
    noisy = {
        "none": clean,
        "rounding": rounded_otherwise(clean, random),
        "edges": rounded_otherwise(draw(game, camera=random.uniform(-0.01, 0.01, 2)), random),
    }
    assert [noise for noise, expected in noisy.items() if not compare_images(expected, clean).passed] == []
    for change, changed in changes(game, random).items():
        actual = draw(changed)
        truth = (actual != clean).any(axis=2)
        for noise, expected in noisy.items():
            # Among flipped edges, a few more pixels that flip cannot be told from them.
            if noise == "edges" and change != "bullet" and truth.sum() <= 6:
                continue
            difference = compare_images(expected, actual)
            assert not difference.passed, (change, noise)
            assert truth[difference.offending].mean() > 0.8, (change, noise)
