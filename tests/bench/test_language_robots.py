import json
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from covey.bench.language.commands import Command, Kind, Reading, load_commands
from covey.bench.language.robots.report import Report
from covey.bench.language.robots.sample import CLASSES, Rules, batches, sample
from covey.bench.language.robots.stages import Attempt
from covey.bench.search.results import ClaimResult, GoalResult, RunResult, WaypointResult
from covey.bench.search.waypoints import Waypoints
from covey.cli.main import app
from covey.coordination.notes import Claim
from covey.coordination.tasks import Task
from covey.core.errors import InputError
from covey.core.geometry import IDENTITY, Box
from covey.language.understanding import understand
from covey.sim.furniture import load_library
from covey.sim.props import prop_library

SOFA = Command("the sofa", 7001, IDENTITY, Kind.GENERIC, Reading.THING, ("sofa",), ("o2",))
SPOT = Command("go 1 m ahead", 7001, IDENTITY, Kind.PLACE, Reading.PLACE, point=(1.0, 0.0))
ABSENT = replace(SOFA, kind=Kind.NO_ANSWER, objects=())


def rules(split="reporting", **options):
    return Rules(split=split, perception="modelled", **options)


def claim(off_m, on_target=True, x=1.0):
    box = Box((x, 0, 0), (0, 0, 0))
    given = {"robot": "r0", "pose": IDENTITY, "box": box, "probability": 0.9, "tick": 9}
    return ClaimResult(**given, on_target=on_target, nearest_object=None, to_viewpoint_m=off_m)


def stand(off_m, on_target=True):
    return WaypointResult(stand=(0, 0), on_target=on_target, to_viewpoint_m=off_m)


def attempt(command, claim=None, waypoint=None, seen_tick=3, p=0.0):
    goal = understand(command.sentence).goal(command.id, command.sentence)
    seen = {"seen_tick": seen_tick, "target_probability": p, "present": True, "kind": goal.kind}
    result = GoalResult.model_construct(claim=claim, waypoint=waypoint, **seen)
    return Attempt(command, "e", goal, result)


@pytest.mark.parametrize(
    ("tried", "right_waypoint_arrived", "cause"),
    [
        (attempt(SOFA, claim(0.9), stand(0.9)), (1, 1, 1), None),
        (attempt(SOFA, claim(1.1), stand(0.9)), (1, 1, 0), "too far"),
        (attempt(SOFA, claim(None), stand(1.1)), (1, 0, 0), "too far"),
        (attempt(SOFA, claim(0, on_target=False), stand(0)), (0, 0, 0), "wrong object"),
        (attempt(SOFA, None, stand(0), p=0.6), (0, 1, 0), "no claim"),
        (attempt(SOFA, None, stand(0, on_target=False)), (0, 0, 0), "seen but not a candidate"),
        (attempt(SOFA, seen_tick=None), (0, 0, 0), "never seen"),
        (Attempt(SOFA, "e"), (0, 0, 0), "refused"),
        (attempt(SPOT, claim(0.4, x=1.4), stand(0.4)), (1, 1, 1), None),
        (attempt(SPOT, claim(0.6), stand(0.6)), (1, 0, 0), "too far"),
        (attempt(SPOT, claim(0, x=1.6), stand(0)), (0, 0, 0), "wrong place"),
        (attempt(SPOT), (0, 0, 0), "no claim"),
        (attempt(ABSENT), (1, 1, 1), None),
        (Attempt(ABSENT, "e"), (1, 1, 1), None),
        (attempt(ABSENT, claim(None, on_target=False)), (0, 0, 0), "false claim"),
    ],
)
def test_each_stage_and_cause(tried, right_waypoint_arrived, cause):
    assert (tried.is_right, tried.has_waypoint, tried.has_arrived) == right_waypoint_arrived
    assert tried.cause == cause
    assert tried.is_understood == (tried.goal is not None)


def test_the_waypoint_is_the_claimants_last_before_its_claim():
    def heading(**stands_x):
        tasks = {
            robot: Task(target=(0, 0), stand=(x, 0), cost_m=1, goal_id="g")
            for robot, x in stands_x.items()
        }
        return {r: SimpleNamespace(search=SimpleNamespace(task=t)) for r, t in tasks.items()}

    box = {"center": (0, 0, 0), "size": (1, 1, 1), "probability": 1}
    made = Claim(id="c", goal_id="g", robot="r0", pose=(9, 9, 0), time_s=0, **box)
    waypoints = Waypoints()
    assert waypoints.last("g", None) is None
    waypoints.note_tasks(heading(r0=1))
    waypoints.note_tasks(heading(r0=2, r1=3))
    waypoints.note_claim(made)
    waypoints.note_tasks(heading(r0=4))
    waypoints.note_claim(made)
    assert waypoints.last("g", made).stand == (2, 0)
    assert waypoints.last("g", None).stand == (4, 0)


def test_a_sample_is_even_and_seeded_and_begins_with_a_smaller_one():
    forty = sample(rules(commands=40))
    assert Counter(each.kind for each in forty) == dict.fromkeys(CLASSES, 10)
    assert set(Counter(each.house for each in forty).values()) == {10}
    assert forty[:12] == sample(rules(commands=12))
    assert set(forty) != set(sample(rules(commands=40, seed=1)))
    assert set(sample(rules(kinds="all"))) == set(load_commands("reporting"))


def test_robots_are_tuned_in_no_house_that_is_reported():
    tuned = {each.house for each in sample(rules("tuning", kinds="all"))}
    assert tuned == {7001, 7004}
    assert tuned.isdisjoint(each.house for each in load_commands("reporting"))


def test_a_batch_shares_one_pose():
    commands = sample(rules(kinds="all"))
    made = list(batches(commands, 4))
    assert sorted(each.line for batch in made for each in batch) == sorted(c.line for c in commands)
    assert max(map(len, made)) == 4
    assert all(len({(each.house, each.robot) for each in batch}) == 1 for batch in made)


def test_what_is_unfinished_is_owned_up_to():
    report = Report(rules(), [SOFA, SPOT], [attempt(SOFA, seen_tick=None)], [])
    assert "1 command did not finish" in report.markdown()
    assert "never seen: the sofa" in report.misses()
    assert "sofa" not in report.markdown() + json.dumps(report.as_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ("--together 2", "--together is for robots. Add --perception"),
        ("--perception modeled", "Did you mean 'modelled'"),
        ("--perception modelled --kinds generic,plaec", "Did you mean 'place'"),
        ("--perception modelled --houses 7001", "this split has no '7001'"),
        ("--perception modelled --only c1", "They run from c2 to"),
        ("--perception modelled --only c2 --commands 1", "give no --commands"),
        ("--perception modelled --kinds place --commands 99", "more than the 24"),
        ("--perception modelled --out o --json o/report.md", "Name another file"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(options, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=error):
        app(["bench", "language", *options.split()], standalone_mode=False)
    assert not list(tmp_path.iterdir())


def test_a_robot_is_scored_drawn_and_not_run_twice(tmp_path, capsys):
    if load_library() is prop_library():
        pytest.skip("the furniture cannot be had")
    by_sentence = {each.sentence: each for each in load_commands("tuning")}
    couch, left = by_sentence["Could you drive to the couch?"], by_sentence["go 80 cm to your left"]
    out, file = tmp_path / "out", tmp_path / "figures.json"
    options = "--split tuning --perception modelled --robots 1 --together 2 --workers 1"
    line = ["bench", "language", *options.split(), "--only", f"{couch.id},{left.id}"]
    line += ["--out", str(out), "--json", str(file)]

    app(line, standalone_mode=False)
    printed, figures = capsys.readouterr().out, json.loads(file.read_text())
    stages = "understood", "right", "waypoint", "arrived"
    assert [[row[s] for s in stages] for row in figures["commands"]] == [[True] * 4] * 2
    assert "Kind (modelled)" in printed
    assert "up to 2 commands at once" in printed
    (result,) = out.glob("runs/*/*.json")
    assert RunResult.read(result, "", "").robots[0].trajectory[0] == pytest.approx(
        couch.robot, 1e-3
    )
    assert result.with_suffix(".png").read_bytes().startswith(b"\x89PNG")

    written_ns = result.stat().st_mtime_ns
    app(line, standalone_mode=False)
    assert (capsys.readouterr().out, result.stat().st_mtime_ns) == (printed, written_ns)
    with pytest.raises(InputError, match="--seed was 0 and is now 1"):
        app([*line, "--seed", "1"], standalone_mode=False)
