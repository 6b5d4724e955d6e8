import numpy as np
import pytest

from covey.console.playback.clocks import Diary, offsets_s

ZEROS_S = {"a": 5000.0, "b": -70.0, "c": 1.7e9}  # what each clock read when the run began


def diaries(notes, starts_s, reaches_s=lambda robot, author, at_s: at_s, seed=0):
    """`notes` has (author, time). `reaches_s` is when one could first have reached a robot."""
    dice, found = np.random.default_rng(seed), {}
    notes = [*notes, *starts_s.items()]  # each robot writes one as it starts
    for robot, start_s in starts_s.items():
        learnt = {
            f"n{number}": at_s
            if author == robot
            else max(reaches_s(robot, author, at_s), start_s) + round(dice.uniform(0.1, 0.6), 1)
            for number, (author, at_s) in enumerate(notes)
        }
        zero_s = ZEROS_S[robot]
        wrote = frozenset(f"n{n}" for n, (author, _) in enumerate(notes) if author == robot)
        learnt = {note: at_s + zero_s for note, at_s in learnt.items()}
        found[robot] = Diary(robot, start_s + zero_s, 300 + zero_s, learnt, wrote)
    return found


def assert_aligned(found, within_s=0.7):
    errors_s = [offset_s + ZEROS_S[robot] for robot, offset_s in offsets_s(found).items()]
    assert errors_s == pytest.approx([0] * len(found), abs=within_s)


@pytest.mark.parametrize("seed", range(20))
def test_clocks_are_aligned_through_a_late_start_and_a_long_partition(seed):
    dice, starts_s = np.random.default_rng(seed), {"a": 0, "b": 2, "c": 120}
    authors = dice.choice(["a", "b", "c", "operator"], 40).tolist()
    notes = [(who, dice.uniform(starts_s.get(who, 0), 300)) for who in authors]

    def reaches_s(robot, author, at_s):
        return 270 if "b" in (robot, author) and 20 < at_s < 270 else at_s

    assert_aligned(diaries(notes, starts_s, reaches_s, seed))


def test_a_late_robot_that_heard_only_old_news_is_placed_by_its_own_start():
    assert_aligned(diaries([("a", 3), ("a", 10), ("operator", 12)], {"a": 0, "b": 200}))


def test_robots_that_never_met_are_placed_by_an_operators_order():
    one = Diary("a", 100, 200, {"trial/t": 130}, frozenset())
    other = Diary("b", 7, 90, {"trial/t": 17}, frozenset())
    assert offsets_s({"a": one, "b": other}) == {"a": -100, "b": 13}


@pytest.mark.parametrize(("clock_s", "shown_s"), [(70, 60), (0, 50)])
def test_with_nothing_in_common_a_restart_follows_the_run_before(clock_s, shown_s):
    first = Diary("a", 10, 60, {"look/1": 20}, frozenset({"look/1"}))
    second = Diary("a", clock_s, clock_s + 30, {}, frozenset())
    stranger = Diary("b", 900, 950, {}, frozenset())
    offsets = offsets_s({"a.1": first, "a.2": second, "b.1": stranger})
    assert (10 + offsets["a.1"], clock_s + offsets["a.2"], 900 + offsets["b.1"]) == (0, shown_s, 0)
