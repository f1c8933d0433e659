import numpy as np
import pytest

from tests.support.worlds import path_of, run


def animated(animation, ticks, extra=""):
    return run(f'[time]\ntick_rate = 8\n[[object]]\nname = "a"\n{extra}\nanimate = [{{ {animation} }}]', ticks=ticks)


@pytest.mark.parametrize(
    ("wave", "values"),
    [
        ("sin", np.sin(np.arange(10) * np.pi / 4)),
        ("cos", np.cos(np.arange(10) * np.pi / 4)),
        ("triangle", [0, 0.5, 1, 0.5, 0, -0.5, -1, -0.5, 0, 0.5]),
        ("square", [1, 1, 1, 1, -1, -1, -1, -1, 1, 1]),
        ("ramp", np.arange(10) / 8),
    ],
)
def test_waves_add_to_the_base(wave, values):
    states = animated(f'property = "y", wave = "{wave}", amplitude = 2', 9, "position = [0, 5, 0]")
    assert path_of(states, "a")[:, 1] == pytest.approx(5 + 2 * np.array(values))


@pytest.mark.parametrize(("ease", "quarter"), [("linear", 4), ("in", 1), ("out", 7), ("in-out", 2.5), ("step", 0)])
def test_keyframes_are_eased_and_hold_their_ends(ease, quarter):
    keys = "keys = [{ time = 0.25, value = 0 }, { time = 0.75, value = 16 }]"
    x = path_of(animated(f'property = "x", ease = "{ease}", {keys}', 8), "a")[:, 0]
    assert x[[0, 2, 3, 6, 8]].tolist() == [0, 0, quarter, 16, 16]


def test_looped_scale_and_colour_in_linear_light():
    states = animated(
        'property = "scale", loop = true, keys = [{ time = 0, value = 1 }, { time = 1, value = [3, 5, 1] }]', 12
    )
    assert np.diag(states[12]["a"].transform).tolist() == [2, 3, 1]
    states = animated('property = "color", keys = [{ time = 0, value = "red" }, { time = 1, value = "#00f" }]', 4)
    assert states[4]["a"].color == (0.5, 0, 0.5, 1)


@pytest.mark.parametrize(("order", "x_goes_to"), [("xyz", (0, 0, -1)), ("yxz", (0, 1, 0))])
def test_rotation_order(order, x_goes_to):
    state = run(f'[[object]]\nname = "a"\nrotation = [90, 90, 0]\nrotation_order = "{order}"')[0]
    assert state["a"].rotation[:, 0] == pytest.approx(x_goes_to)


def test_a_child_moves_turns_and_scales_with_a_parent_that_comes_later_in_the_file():
    state = run(
        """[time]
        tick_rate = 1
        [camera]
        parent = "child"
        [[object]]
        name = "child"
        parent = "arm"
        position = [0, 0, 1]
        heading = 135
        [[object]]
        name = "arm"
        position = [10, 0, 0]
        scale = 2
        animate = [{ property = "heading", wave = "ramp", amplitude = 90 }]
        """
    )[1]
    for entity in (state["child"], state["camera"]):
        assert (*entity.position, *entity.velocity, *entity.angles) == pytest.approx((12, 0, 0, 2, 0, -2, -135, 0, 0))
