import os

import numpy as np

import simcli

SHIFT = int(os.environ.get("SHIFT", 0))


def picture(x):
    pixels = np.zeros((24, 32, 3), np.uint8)
    pixels[..., 2] = np.arange(32) * 4
    pixels[8:14, 8 + x : 14 + x] = (220, 40, 40)
    return pixels


def scene():
    box = {"name": "box", "shape": "cube", "velocity": [1 + SHIFT, 0, 0]}
    view = {"render": {"size": [32, 24]}, "camera": {"position": [0, 0, -4]}}
    return simcli.build_scene({"time": {"frames": 3}, **view, "object": [box]})


def test_image(golden):
    golden.check(picture(SHIFT))


def test_sequence(golden):
    golden.check([picture(0), picture(1), picture(2 + SHIFT)])


def test_frame(golden):
    golden.check(simcli.draw(scene(), backend="numpy"))


def test_table(golden):
    golden.check_trajectory({"tick": [0, 1], "x": [0.0, 1.5 + SHIFT]})


def test_scene(golden):
    golden.check_scene(scene())
