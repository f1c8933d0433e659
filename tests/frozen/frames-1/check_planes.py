import os

import numpy as np

import simcli


def frame(number):
    ids = np.arange(12, dtype=np.int32).reshape(3, 4) * 300
    color = np.dstack([(ids // 15).astype(np.uint8)] * 3)
    depth = np.where(ids, ids / 100 + number + int(os.environ.get("SHIFT", 0)), np.inf)
    return simcli.Frame(color, depth.astype(np.float32), ids)


def test_one(golden):
    golden.check(frame(0), exact=True)


def test_two(golden):
    golden.check([frame(0), frame(1)], exact=True)
