import threading

import pytest

from simcli.harness.record import locking


@pytest.mark.parametrize("folders_can_be_locked", [True, False])
def test_a_second_run_waits_and_the_folder_stays_empty(tmp_path, monkeypatch, folders_can_be_locked):
    if not folders_can_be_locked:
        monkeypatch.setattr(locking, "_lock_itself", lambda *_: False)
        monkeypatch.setattr(locking, "cache_root", lambda: tmp_path)
    (folder := tmp_path / "golden").mkdir()
    entered = threading.Event()

    def second():
        with locking.locked(folder):
            entered.set()

    with locking.locked(folder):
        threading.Thread(target=second).start()
        assert not entered.wait(0.1)
        assert not list(folder.iterdir())
    assert entered.wait(30)
