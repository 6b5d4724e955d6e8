from itertools import permutations

from covey.coordination.notes import TrialEnd
from covey.coordination.trials import Missions


def started(notes, name, configured="monday", builds_on=(), **options):
    return [*notes, Missions(configured, builds_on, notes).trial(f"id-{name}", name, **options)]


def test_the_trial_that_follows_the_most_counts_in_whatever_order_they_come():
    notes = [*started(started([], "z"), "b"), *started(started([], "y"), "a")]
    notes.append(TrialEnd(id="end", mission="z"))
    for order in permutations(notes):
        missions = Missions("monday", (), order)
        assert (missions.current.name, missions.current.end) == ("b", None)
        assert (missions.current.follows, missions.named("z").end.id) == (("monday", "z"), "end")


def test_trials_under_one_configured_mission_are_nothing_to_another():
    notes = started(started(started([], "a"), "b"), "c", configured="tuesday")
    current = {name: Missions(name, (), notes).current.name for name in ("monday", "tuesday", "x")}
    assert current == {"monday": "b", "tuesday": "c", "x": "x"}


def test_a_kept_map_is_all_that_the_last_mission_had_and_no_more():
    notes = started([], "a", builds_on=("sunday",), keep_map=True)
    notes = started(started(notes, "b"), "c", keep_map=True)
    assert [trial.builds_on for trial in notes] == [("sunday", "monday"), (), ("b",)]
