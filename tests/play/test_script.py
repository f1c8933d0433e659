"""Events written as a script read back as the same input."""

from hypothesis import given, settings
from hypothesis import strategies as st

from simcli.model.scene import Event
from simcli.model.spec.document import SceneSpec
from simcli.play.live_input import LiveInput
from simcli.play.script import script_lines
from simcli.scene.script import ScriptContext, parse_script
from simcli.sim.input import first_controls, fold_events


def parsed(text):
    return parse_script(text, ScriptContext(SceneSpec()), "script")


def by_hand(*ticks):
    """Each tick is a list of calls on `LiveInput`."""
    live, controls, events = LiveInput(), first_controls((100, 60)), []
    for tick, calls in enumerate(ticks):
        for name, *arguments in calls:
            getattr(live, name)(*arguments)
        events += (new := live.events(tick, controls))
        controls, _ = fold_events(controls, new)
    return [" ".join(line.split()) for line in script_lines(events)]


def test_keys_become_taps_and_holds_and_a_steady_mouse_a_range():
    turn = [("move", 3, -1)]
    lines = by_hand(
        [("press", 1, "W")], [("press", 2, "Space"), ("release", 2)], [], turn, turn, turn, [("release", 1)]
    )
    assert lines == ["0..6 hold W", "1 tap Space", "3..6 mouse 3 -1"]


def test_a_repeating_key_and_a_second_shift_are_one_press():
    assert by_hand([("press", 1, "Shift")], [("press", 1, "Shift"), ("press", 2, "Shift")], [("release", 1)]) == [
        "0 press Shift"
    ]


def test_a_key_struck_again_within_a_tick_is_pressed_twice():
    assert by_hand([("press", 1, "W")], [], [("release", 1), ("press", 1, "W")]) == ["0..2 hold W", "2 press W"]


def test_a_pointer_that_comes_in_is_placed_and_turns_nothing():
    lines = by_hand([("point", 10, 20), ("point", 12, 20)], [("point", 13, 25)], [("leave",)], [("point", 90, 5)])
    assert lines == ["0 cursor 10 20", "0 mouse 2 0", "1 mouse 1 5", "3 cursor 90 5"]


def test_commands_keep_their_words():
    assert script_lines(parsed('0.5s remove "old crate"')) == ['30          remove "old crate"']


KEYS = st.tuples(st.sampled_from(["press", "release"]), st.sampled_from(["W", "MouseLeft"]), st.just(()))
MOVES = st.tuples(st.sampled_from(["mouse", "mouse", "cursor"]), st.just(""), st.sampled_from([(1.0, 0.1), (2.0, 0.0)]))


@settings(max_examples=150)
@given(st.lists(st.lists(KEYS | MOVES, max_size=3), max_size=12))
def test_any_events_read_back_in_their_order(ticks):
    events = [Event(tick, *each) for tick, group in enumerate(ticks) for each in group]
    again = parsed("\n".join(script_lines(events)))
    ours = theirs = first_controls((8, 8))
    for tick in range(len(ticks) + 1):
        ours, given_input = fold_events(ours, [event for event in events if event.tick == tick])
        theirs, read_input = fold_events(theirs, [event for event in again if event.tick == tick])
        assert (ours, given_input) == (theirs, read_input)
    assert [e for e in again if e.verb != "release"] == [e for e in events if e.verb != "release"]
