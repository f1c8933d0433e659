import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from simcli import InputError, SetupError
from tests.support.adapters import drive
from tests.support.projects import write


class Echo(gymnasium.Env):
    def __init__(self, space):
        self.action_space, self.observation_space = SPACES[space], spaces.Box(0, 255, (40, 40), np.uint8)

    def reset(self, *, seed=None, options=None):
        return np.zeros((40, 40), np.uint8), dict(options or {})

    def step(self, action):
        assert self.action_space.contains(action)
        return np.eye(40, dtype=np.uint8), 0.0, False, False, {}


SPACES = {
    "discrete": spaces.Discrete(6, start=1),
    "box": spaces.Box(-1, 1, (2,)),
    "binary": spaces.MultiBinary(2),
    "nested": spaces.Dict(fire=spaces.Discrete(2), aim=spaces.Tuple([spaces.MultiDiscrete([3, 3])])),
}
gymnasium.register("Echo-v0", Echo, disable_env_checker=True)


def play(script="", ticks=0, **options):
    return drive("gymnasium", script, ticks, **{"id": "CartPole-v1", "render": False, **options})


def actions(space, script, ticks, **options):
    states = play(script, ticks, id="Echo-v0", kwargs={"space": space}, **options).states[1:]
    return [np.asarray(state["env"]["action"]).tolist() for state in states]


def test_a_run_equals_a_plain_loop_across_episodes():
    states = play("0..40 hold Right", 40, seed=7, keys={"right": 1}).states
    env = gymnasium.make("CartPole-v1")
    seen, ended, total, number = env.reset(seed=7)[0], False, 0, 0
    for state in states:
        assert (state["env"]["observation"] == seen).all()
        assert [state["episode"][key] for key in ("terminated", "return", "number")] == [ended, total, number]
        if ended:
            seen, ended, total, number = env.reset()[0], False, 0, number + 1
        else:
            (seen, _, ended, _, _), total = env.step(1), total + 1
    assert number > 2


def test_without_autoreset_the_last_state_stands():
    states = play("", 5, autoreset=False, kwargs={"max_episode_steps": 2}, observation=["x", "v", "pole.a", "pole.w"])
    assert states.states[5]["pole"] == states.states[2]["pole"] != states.states[1]["pole"]
    assert states.states[5]["episode"]["truncated"] and states.states[5]["episode"]["return"] == 2
    assert list(states.states[5]["env"]) == ["x", "v", "action"]


def test_the_later_key_wins_and_a_chord_takes_the_place_of_its_keys():
    script = "1..5 hold A\n2..3 hold B\n4..6 hold Up"
    assert actions("discrete", script, 7, keys={"B": 3, "A": 2, "Up": 4, "Up + A": 5}) == [1, 2, 3, 2, 5, 4, 1]


def test_keys_add_up_within_the_bounds():
    keys = {"A": [0.75, 0], "B": [0.75, -0.5]}
    assert actions("box", "1..3 hold A\n2..4 hold B", 4, keys=keys) == [[0, 0], [0.75, 0], [1, -0.5], [0.75, -0.5]]
    assert actions("binary", "0 tap A B", 2, keys={"A": [1, 0], "B": [1, 1]}) == [[1, 1], [0, 0]]


def test_keys_come_before_values_and_values_before_the_policy():
    write("agent.py", "def act(observation): return 6")
    script = "1 value action 4\n2 tap A"
    assert actions("discrete", script, 4, keys={"A": 2}, policy="agent.py:act") == [6, 4, 2, 4]
    assert actions("box", "1 value action[1] 0.5", 2, idle=[1, 1]) == [[1, 1], [1, 0.5]]


def test_the_random_policy_follows_the_seed():
    first, again, other = (actions("discrete", "", 9, policy="random", seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_a_nested_action_and_a_picture_as_observation():
    options = {"kwargs": {"space": "nested"}, "idle": {"fire": 1, "aim": [[2, 0]]}, "reset_options": {"level": 3}}
    start, after = play("", 1, id="Echo-v0", **options).states
    assert after["env"]["action"]["aim"][0].tolist() == [2, 0] and start["info"] == {"level": 3}
    assert (
        after["env"]["observation"].startswith("40 x 40 items")
        and after["env"]["observation"] != start["env"]["observation"]
    )


def test_a_key_without_a_meaning_is_said_once():
    assert play("0 tap Q\n2 tap Q", 4).warnings == [
        "the script's key Q does nothing. Give it a meaning in engine.options.keys."
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "CartPol-v1"}, "options.id: .*Did you mean: `CartPole`"),
        ({"id": "mine.py:A-v0"}, "there is no module 'mine.py'"),
        ({"id": 3}, "options.id: expected text"),
        ({"id": "Echo-v0", "render": True, "kwargs": {"space": "box"}}, "no render mode rgb_array"),
        ({"id": "Echo-v0", "kwargs": {"space": "nested"}}, "no action for this tick"),
        ({"kwargs": {"gravty": 3}}, "options.kwargs: .*gravty"),
        ({"seed": -1}, "options.seed: -1 is out of range"),
        ({"keys": {"Lefty": 0}}, "Did you mean 'Left'"),
        ({"keys": {"Left": 2}}, r"keys.Left: 2 is not an action .*Discrete\(2\)"),
        ({"idle": 0.5}, "0.5 is not an action"),
        ({"idle": "left"}, "'left' is not an action"),
        ({"observation": ["x"]}, "one name for each item"),
        ({"policy": "agent.py"}, "does not name a function"),
        ({"script": "0 value acton 1"}, "Did you mean 'action'"),
        ({"script": "0 value action 5"}, "is not an action"),
    ],
)
def test_what_is_wrong_is_named(options, message):
    with pytest.raises(InputError, match=message):
        play(ticks=1, **options)


def test_a_missing_extra_has_a_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(SetupError, match="pip install gymnasium"):
        play()
