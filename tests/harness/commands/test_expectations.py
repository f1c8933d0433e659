from pathlib import Path

import pytest

from tests.support.goldens import (
    CLUSTER,
    SWARM,
    YARD,
    contents,
    scene_with_golden,
    sets,
    verdict_of,
    write_scene,
)

ALONE = "[golden]\nenabled = false\n"


def expecting(*tables, scene=YARD + ALONE):
    write_scene(scene + "".join(f"[[expect]]\n{table}\n" for table in tables))
    Path("scenes/swarm.csv").write_text(SWARM)


def test_met_expectations_pass_with_no_golden(simcli):
    expecting(
        'object = "camera"\ntick = 5\nposition = [0, 2, -5.85]\nvelocity = [0, 0, 3]',
        'object = "camera"\nfields = { heading = 357.708, pitch = -15 }',
        'object = "camera"\ntick = 100\nvelocity = [0, 0, 0]',
        'object = "coin"\nvisible = true',
    )
    assert verdict_of(simcli, "--update", status=0)["summary"] == "4 expectations"
    assert not Path("golden").exists()


def test_every_unmet_expectation_is_reported(simcli):
    expecting('object = "coin"\ntick = 2\nvisible = false', 'object = "camera"\ntick = 5\nposition = [0, 2, -5.8]')
    verdict = verdict_of(simcli)
    assert (verdict["cause"], verdict["first_tick"], verdict["objects"]) == ("simulation", 5, ["coin", "camera"])
    assert verdict["failed_expectations"][0].endswith("px at tick 2, expected hidden")
    assert verdict["failed_expectations"][1] == "camera.z is -5.85 at tick 5, expected -5.80 within 1e-06"


def test_an_object_out_of_view_is_hidden(simcli):
    expecting('object = "coin"\ntick = 1\nvisible = true')
    verdict = verdict_of(simcli, *sets("object.coin.position=[0, -3, 0]"))
    assert (verdict["cause"], verdict["first_frame"]) == ("rendering", 1)
    assert verdict["summary"] == "coin is hidden at tick 1, expected visible"


def test_energy_drift_tells_integrators_apart_and_a_body_has_a_position(simcli):
    expecting("energy_drift = 1e-5", 'object = "cy"\ntick = 0\nposition = [0, 3, 0]', scene=CLUSTER + ALONE)
    simcli("test")
    assert "the energy has drifted by" in verdict_of(simcli, *sets("gravity.integrator=symplectic-euler"))["summary"]


def test_neither_update_nor_accept_hides_an_unmet_expectation(simcli):
    expecting('object = "coin"\nvisible = true', scene=YARD)
    simcli("test", "--update")
    before, hidden = contents("golden"), sets("object.coin.visible=false")
    assert "the golden was not updated" in simcli("test", "--update", *hidden, status=1).stdout
    verdict = verdict_of(simcli, *hidden)
    assert ("coin is gone" in verdict["summary"], len(verdict["failed_expectations"])) == (True, 1)
    assert verdict["accept"] is None
    assert "an expectation failed" in simcli("accept", *hidden, status=2).stderr
    assert contents("golden") == before


def test_an_expectation_is_checked_although_the_golden_matches(simcli):
    scene_with_golden(simcli)
    expecting('object = "coin"\nvisible = false', scene=YARD)
    simcli("test", status=1)
    simcli("test", "--update", status=1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('object = "cion"\nvisible = true', "Did you mean 'coin'?"),
        ('object = "camera"\nvisible = true', "there is no object 'camera'"),
        ('object = "coin"\nfields = { heding = 0 }', "Did you mean 'heading'?"),
        ('object = "coin"', "nothing is expected"),
        ("position = [0, 0, 0]", "'object' is missing"),
        ("tick = 99999999999999\nenergy_drift = 1", "over the limit"),
    ],
)
def test_a_senseless_expectation_is_bad_input(simcli, table, message):
    expecting(table)
    assert message in simcli("test", status=2).stderr


def test_a_scene_with_no_checks_at_all_fails(simcli):
    expecting()
    assert "nothing to check" in verdict_of(simcli)["summary"]
