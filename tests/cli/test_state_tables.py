from dataclasses import replace

import pytest
from rich.cells import cell_len

from covey.cli.naming import goal_named
from covey.cli.pictures import Pictures
from covey.cli.state_tables import print_candidates, print_goal, print_team
from covey.core.errors import InputError
from covey.core.geometry import Box, Pose
from covey.team.questions import CandidateState
from covey.team.snapshot import ClaimState, GoalState, OrderState, RobotState, Snapshot

BOX = Box((-112.34, 45.6, 0.8), (1, 1, 1))
ROBOT = RobotState(
    name="r0",
    frame="lab",
    is_aligned=True,
    is_live=True,
    link_age_s=0.2,
    state="exploring",
    pose=Pose(-112.3, -100.0, 0.0),
    driven_m=1234.0,
    battery=0.8,
    sent_bytes_per_s=123_000,
)
CLAIM = ClaimState(id="c", robot="r0", probability=0.9, box=BOX, seen_from=None)
GOAL = GoalState(id="gtqo9dmv0ixqb", kind="category", text="mug", status="found", claim=CLAIM)


def team(**fields):
    return Snapshot(team="covey", trial="default", frame="lab", **fields)


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.mark.parametrize(("short_m", "is_told"), [(10.04, True), (0.6, False), (None, False)])
def test_a_place_that_was_not_nearly_reached_is_not_just_found(capsys, short_m, is_told):
    goal = replace(GOAL, kind="place", claim=replace(CLAIM, short_m=short_m))
    print_goal(goal)
    print_team(team(goals=(goal,)))
    printed = capsys.readouterr().out
    assert (printed.count("found 10.0 m short"), "short" in printed) == (2 * is_told, is_told)


def test_what_is_wrong_stands_out(capsys):
    robots = (
        replace(ROBOT, troubles=("Depth is stale.",), paused="stopped"),
        replace(ROBOT, name="r1", is_live=False, link_age_s=240.0, is_aligned=False, pose=None),
    )
    stop = OrderState(id="s", kind="stop", acknowledged=("r0",), unacknowledged=("r1",))
    print_team(team(robots=robots, orders=(stop,)))
    assert capsys.readouterr().out.splitlines()[:7] == [
        "Team covey, trial default, frame lab: 1 of 2 robots heard",
        "Stop is acknowledged by r0, and NOT by r1",
        "",
        "ROBOT  HEARD  AT             DRIVEN  BATTERY  SENDS     DOING",
        "r0     0.2 s  -112.3,-100.0  1234 m  80%      123 kB/s  paused: stopped",
        "    ! Depth is stale.",
        "r1     4 min  unaligned      1234 m  80%      123 kB/s  SILENT, was exploring",
    ]


def test_the_longest_names_and_goals_fit_80_columns_and_lose_no_letter(capsys):
    robot = replace(ROBOT, name="n" * 32, paused="where it was sent", why="because " * 37)
    print_team(team(robots=(robot,), goals=(replace(GOAL, text="冷" * 500),)))
    printed = capsys.readouterr().out
    assert max(map(cell_len, printed.splitlines())) <= 80
    assert (printed.count("冷"), printed.count("because"), "n" * 32 in printed) == (500, 37, True)


@pytest.mark.parametrize(
    ("said", "as_shown"),
    [
        ("[/b][red]:cat:", "[/b][red]:cat:"),
        ("a\x1b[2J\x9b", r"a\x1b[2J\x9b"),
        ("a\r\n\u202eb", r"a\r\n\u202eb"),
    ],
)
def test_whatever_a_peer_says_stays_text(capsys, monkeypatch, said, as_shown):
    monkeypatch.setenv("COLUMNS", "200")
    robot = replace(ROBOT, name=said, why=said, paused=said, troubles=(said,))
    goal = replace(GOAL, id=said, text=said, why=said)
    order = OrderState(id="s", kind="stop", acknowledged=(said,), unacknowledged=(said,))
    seen = {"probability": 0.1, "checked": True, "verdict": "gone", "robot": said, "box": None}
    print_team(team(robots=(robot,), goals=(goal,), orders=(order,)))
    print_goal(goal)
    print_candidates([(CandidateState(label=said, reason=said, **seen), None)])
    assert capsys.readouterr().out.count(as_shown) == 13


GOALS = [
    replace(GOAL, id="g0", text="mug", status="cancelled"),
    replace(GOAL, id="g1", text="The Mug"),
    replace(GOAL, id="g2", text="café.jpg", kind="photo"),
    replace(GOAL, id="g3", text="g1"),
    replace(GOAL, id="g4", text="sofa"),
    replace(GOAL, id="g5", text="sofa"),
]


@pytest.mark.parametrize(
    ("given", "meant"),
    [("g0", "g0"), ("g1", "g1"), (" mug ", "g1"), ("photos/cafe\u0301.jpg", "g2")],
)
def test_a_goal_is_named_by_its_id_or_its_words(given, meant):
    assert goal_named(given, GOALS).id == meant


@pytest.mark.parametrize(
    ("given", "remedy"), [("sofa", "g4 .*g5 .*id"), ("soffa", "mean 'sofa'"), ("", "goal list")]
)
def test_a_goal_is_never_guessed(given, remedy):
    with pytest.raises(InputError, match=remedy):
        goal_named(given, GOALS)


def test_pictures_stay_in_their_folder_and_overwrite_nothing(tmp_path):
    paths = [Pictures(tmp_path / "new").save("../r0", content) for content in (b"1", b"2")]
    assert [path.read_bytes() for path in paths] == [b"1", b"2"]
    assert {path.parent for path in paths} == {tmp_path / "new"}
