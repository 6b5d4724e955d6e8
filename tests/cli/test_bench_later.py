import json

import pytest

from covey.bench.later.results import EpisodeResult, Trip
from covey.bench.later.summary import Summary


def test_goals_for_things_that_were_seen_are_scored_and_one_thing_is_moved(
    covey, small_flat, tmp_path
):
    options = "--perception", "modelled", "--scenes", small_flat, "--props", "--episodes", 1
    process = covey("bench", "later", *options, "--changes", "--json", "new/figures.json")
    report, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    summary = json.loads((tmp_path / "new/figures.json").read_text())
    (episode,) = summary["episodes"]
    assert len(episode["trips"]) + episode["unseen"] == 3
    assert [trip["change"] for trip in episode["trips"]][-1] == "moved before the goal"
    figures = summary["figures"]["in view"]
    assert figures["verdicts"]["right"] >= 1
    direct = [each for each in episode["trips"][:-1] if not each["wrong_claims"]]
    assert max(each["team_m"] - each["shortest_m"] for each in direct) < 2
    assert "(modelled perception)" in report


@pytest.mark.parametrize("option", [("--json", "."), ("--perception", "psychic")])
def test_a_bad_option_is_refused_before_the_work(covey, option):
    process = covey("bench", "later", *option)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 2
    assert option[0].lstrip("-") in errors


def trip(verdict, shortest_m, team_m, change=None):
    return Trip(
        kind="category",
        text="chair",
        change=change,
        listed=verdict == "right",
        verdict=verdict,
        wrong_claims=int(verdict == "wrong claim"),
        shortest_m=shortest_m,
        to_view_m=None if shortest_m is None else shortest_m + 1,
        team_m=team_m,
        claimer_m=team_m if verdict == "right" else None,
        took_s=1,
        until_rest_m=team_m + 1,
    )


def test_failures_and_unfinished_episodes_are_told_beside_the_ratio():
    trips = [trip("right", 4, 6), trip("right", 0, 0.5), trip("wrong claim", 6, 10.5)]
    trips.append(trip("not found", None, 50, "taken away"))
    facts = {"scene": "s", "seed": 0, "robots": 2, "hardware": "h", "code": "c", "collisions": 0}
    result = EpisodeResult(episode="e0", explored_m=9, unseen=0, trips=trips, **facts)
    summary = Summary("modelled", 2, "flats", [result], [])
    figures = summary.to_json()["figures"]["in view"]
    assert figures["mean_ratio"]["value"] == pytest.approx((6 / 4 + 1) / 2)
    assert figures["mean_ratio_to_view"]["value"] == pytest.approx((6 / 5 + 1) / 2)
    assert figures["ratio_of_sums"]["value"] == pytest.approx(6.5 / 4)
    assert figures["ratio_until_rest"]["value"] == pytest.approx(20 / 10)
    assert figures["verdicts"] == {"right": 2, "wrong claim": 1, "not found": 0, "out of time": 0}
    assert "1 episode did not finish" in summary.markdown()
    assert "Taken away" in summary.markdown()
