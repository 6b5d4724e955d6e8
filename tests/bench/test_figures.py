"""The figures of a few runs, worked by hand."""

import csv
import io

import numpy as np
import pytest

from covey.bench.intervals import estimate, paired
from covey.bench.search.causes import cause_of_miss
from covey.bench.search.report import goals_csv, markdown
from covey.bench.search.results import (
    AlignmentResult,
    ClaimResult,
    Failure,
    GoalResult,
    RobotResult,
    RunResult,
)
from covey.bench.search.summary import Summary
from covey.core.geometry import Box, Pose
from covey.sim.meters import Aftermath


def claim(on_target):
    return ClaimResult(
        robot="r0",
        pose=Pose(0, 0, 0),
        box=Box((1, 1, 1), (1, 1, 1)),
        probability=0.9,
        tick=5,
        on_target=on_target,
        nearest_object="red chair",
        to_viewpoint_m=0.5,
    )


def goal(kind, cause=None, claimed=None, present=True):
    found = present and cause is None
    return GoalResult(
        id="g0",
        kind=kind,
        text="chair",
        category="chair",
        by_neighbour=False,
        present=present,
        distractors=0,
        found=found,
        cause=cause,
        seen_tick=None,
        target_probability=0,
        spl=None,
        claim=claimed or (claim(True) if found else None),
    )


def run(episode, strategy, spl, paths_m, goals, listed=0, seen=1):
    robot = {"id": "r", "collisions": 1, "teammate_collisions": 0, "bytes_sent": 100}
    robot |= {"awake_s": 0.5, "exploring_bytes": 80, "exploring_s": 0.1, "messages_dropped": 0}
    return RunResult(
        episode=episode,
        strategy=strategy,
        perception="modelled",
        scene="flat",
        seed=0,
        spacing=None,
        ended="finished",
        ticks=10,
        sr=np.mean([each.found for each in goals if each.present]),
        spl=spl,
        d_star_m=1,
        redundant_coverage=0,
        objects_listed=listed,
        objects_seen=seen,
        play_cpu_s=2,
        build_cpu_s=3,
        hardware="abacus",
        code="0",
        goals=goals,
        robots=[RobotResult(path_m=path_m, trajectory=(), **robot) for path_m in paths_m],
    )


@pytest.fixture(scope="module")
def summary():
    all_found = [goal("category"), goal("photo"), goal("photo", None, claim(False), present=False)]
    one_found = [
        goal("category", None, claim(False)),
        goal("photo", "wrong instance", claim(False)),
        goal("photo", "wrong pose", claim(True)),
        goal("description", "never seen"),
        goal("category", present=False),
    ]
    runs = {
        "a": [
            run("e0", "a", 0.6, [4, 10], all_found, listed=30, seen=10),
            run("e1", "a", 0.2, [20, 1, 1], one_found, listed=30, seen=30),
        ],
        "b": [run("e1", "b", 0.1, [5, 1, 1], [goal("category", "never seen")])],
    }
    failure = Failure(episode="e0", strategy="b", error="KeyError(3)")
    return Summary("modelled", 2, "two flats", {}, runs, [failure])


def test_each_figure_is_as_worked_by_hand(summary):
    a = summary.to_json()["strategies"]["a"]
    expected = {
        "sr": (1 + 1 / 4) / 2,  # by episode, not 3 of 6 goals
        "spl": 0.4,
        "all_goals": 0.5,
        "sr_on_target": 1 / 2,
        "false_claim_rate": 3 / 6,  # a claim from a wrong pose is on the right object
        "absent_claimed": 0.5,
        "longest_path_m": 15,
        "total_path_m": 18,
        "collisions": 2.5,
        "bytes_sent": 250,
        "kb_per_s": 0.2,
        "exploring_kb_per_s": 0.8,
        "objects_per_seen": 60 / 40,
        "cpu_s": 5,
    }
    assert {key: a[key] for key in expected} == pytest.approx(expected)
    assert a["by_kind"] == pytest.approx({"category": 1, "photo": 1 / 3, "description": 0})
    assert a["absent_claimed_by_kind"] == {"category": 0, "photo": 1, "description": None}
    assert list(a["causes"].values()) == [1, 0, 1, 1, 0]
    assert {size: each["sr"] for size, each in a["by_robots"].items()} == {"2": 1, "3": 0.25}


def test_figures_of_faults_count_what_never_happened():
    aligned = [AlignmentResult(peer="r", error_m=m, error_rad=0) for m in (0.1, 0.3, 0.8)]
    plain = run("e0", "a", 1, [1, 1, 1], [goal("category")])
    first, second, dead = plain.robots
    robots = [
        first.model_copy(update={"alignments": aligned[:2]}),
        second.model_copy(update={"alignments": aligned[2:]}),
        dead,
    ]
    faults = [
        *(Aftermath("kill", 1, "r", "g0", after_s) for after_s in (3, 9, None, None)),
        Aftermath("kill", 1, "r"),
        *(Aftermath("freeze", 1, ended_s=2, caught_up_after_s=after_s) for after_s in (4, None)),
        Aftermath("jump"),
    ]
    tried = plain.model_copy(update={"robots": robots, "faults": faults})
    a = Summary("modelled", 1, "", {}, {"a": [tried]}).to_json()["strategies"]["a"]
    assert (a["taken_over"], a["taken_over_in_5_s"], a["taken_over_after_s"]) == (0.5, 0.25, 6)
    assert (a["faults_struck"], a["caught_up"], a["caught_up_after_s"]) == (7 / 8, 0.5, 4)
    assert a["alignment"] == pytest.approx(
        {"aligned": 3 / 4, "close": 1 / 3, "wrong": 1 / 3, "error_m": 0.4, "error_rad": 0}
    )


def test_strategies_are_compared_only_on_the_episodes_that_both_finished(summary):
    against = summary.to_json()["strategies"]["b"]["against_first"]
    assert against["spl"]["difference"]["value"] == pytest.approx(0.1 - 0.2)
    assert against["longest_path_m"]["ratio"] == {"value": 5 / 20, "interval": None}


def test_the_report_owns_up_to_failures_and_to_modelled_figures(summary):
    report = markdown(summary)
    assert "e0 b failed: KeyError(3)" in report
    assert "do not compare" in report
    tables = [block for block in report.split("\n\n") if block.startswith("|")]
    assert ["(modelled)" in table.splitlines()[0] for table in tables] == [True] * 3


def test_the_csv_has_a_row_for_each_goal_of_each_run(summary):
    rows = list(csv.DictReader(io.StringIO(goals_csv(summary))))
    assert [row["found"] for row in rows] == list("110" + "10000" + "0")
    assert (rows[4]["cause"], rows[4]["claim_on_target"]) == ("wrong instance", "0")


@pytest.mark.parametrize(
    ("claimed", "was_seen", "probability", "timed_out", "cause"),
    [
        (claim(True), True, 0.9, True, "wrong pose"),
        (claim(False), False, 0.0, True, "wrong instance"),
        (None, False, 0.0, True, "never seen"),
        (None, True, 0.2, True, "seen but not matched"),
        (None, True, 0.9, False, "seen but not matched"),
        (None, True, 0.9, True, "out of time"),
    ],
)
def test_a_miss_has_one_cause(claimed, was_seen, probability, timed_out, cause):
    assert cause_of_miss(claimed, was_seen, probability, timed_out) == cause


def means(values):
    return np.column_stack([values, np.ones(len(values))])


def test_an_interval_is_as_wide_as_theory_says():
    # Half of 400 trials: 1.96 standard errors are 1.96 * 0.5 / 20.
    assert estimate(means([0, 1] * 200)).interval == pytest.approx((0.451, 0.549), abs=0.005)


def test_no_success_in_thirty_trials_still_leaves_doubt():
    none_in_thirty = estimate(np.array([[0, 6]] * 5), is_share=True)
    assert none_in_thirty.interval == pytest.approx((0, 3.84 / 33.84), abs=0.001)


def test_pairing_shows_a_small_steady_gain_among_varied_episodes():
    baseline = np.random.default_rng(0).uniform(0.1, 0.8, 30)
    difference, ratio = paired(means(1.05 * baseline), means(baseline))
    assert ratio.interval == pytest.approx((1.05, 1.05))
    assert difference.interval[0] > 0
    assert estimate(means(baseline)).interval[1] > 1.05 * baseline.mean()
