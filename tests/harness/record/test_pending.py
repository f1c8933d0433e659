import itertools
import os

import pytest

from simcli.harness.record import swapping
from simcli.harness.record.pending import promote
from tests.support.goldens import contents


def folder_of(path, *frames):
    path.mkdir(parents=True)
    for number, data in enumerate(frames):
        (path / f"frame_{number:05d}.png").write_bytes(data)
    return path


@pytest.mark.parametrize("can_exchange", [True, False])
def test_an_interrupted_sequence_is_never_part_old_and_part_new(tmp_path, monkeypatch, can_exchange):
    new = folder_of(tmp_path / "actual", b"same", b"new", b"new")
    target = folder_of(tmp_path / "test_it" / "test_a", b"same", b"old", b"old", b"old")
    (target / "notes.txt").write_bytes(b"mine")
    old, fsync = contents(target), os.fsync
    if not can_exchange:
        monkeypatch.setattr(swapping, "_exchange", lambda *_: False)

    def interrupted(descriptor, calls=itertools.count()):  # noqa: B008
        if next(calls) == 1:
            raise KeyboardInterrupt
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        promote(new, "sequence", target)
    assert contents(target) == old
    assert promote(new, "sequence", target)
    assert contents(target) == contents(new) | {"notes.txt": old["notes.txt"]}
    assert os.listdir(target.parent) == ["test_a"]  # noqa: PTH208
    assert not promote(new, "sequence", target)
