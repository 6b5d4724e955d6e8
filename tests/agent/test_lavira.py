"""Whole minds under `lavira-m3`. Their detector is blind, so only the VLM can lead to a claim."""

import json
import math
import re
from contextlib import contextmanager

import numpy as np
import pytest

from covey.agent.lavira import answers
from covey.agent.lavira.history import History
from covey.agent.lavira.page import on_view, page_of
from covey.agent.lavira.progress import ProgressNotes
from covey.coordination.board import Board
from covey.coordination.intents import Intent
from covey.coordination.notes import Claim, ProgressNote, Rejection, Resume, Stop, encode
from covey.coordination.search import GoalStatus
from covey.core.geometry import Pose
from covey.core.goals import Goal, decode_jpeg
from covey.core.sensors import Camera
from covey.core.vlm import Vlm
from covey.sim.episodes import EpisodeGoal
from covey.sim.referee import Referee, is_on_target
from tests.agent.seer import PAINTS, Seer, paint, photo_goal, pixels_of
from tests.chat_server import hang, raw, scripted_vlm
from tests.harness import Team, rooms

TOILET = Goal("g0", "category", "toilet")
FRIDGE = photo_goal("g1", "refrigerator")
CHAIR = Goal("g2", "description", "the green chair")
ROOM = rooms((0, 0, 5, 3), things=[("toilet", Pose(4.5, 1.5, math.pi))])
START = Pose(1.0, 1.5, math.pi / 2)


@contextmanager
def team_of(respond, scene=ROOM, starts=(START,), goals=(TOILET,), names=("toilet",), **settings):
    timeout_s = settings.pop("timeout_s", 60.0)
    with scripted_vlm(respond) as server:
        vlm = Vlm(url=server.url, timeout_s=timeout_s)
        yield paint(Team(scene, starts, goals, strategy="lavira-m3", vlm=vlm, **settings), names)


def board_of(team, robot="r0"):
    return team.minds[robot].knowledge.board


@pytest.fixture(scope="module")
def searched():
    """Two goals are round a corner, and the chair in plain sight is the wrong one."""
    things = {
        "toilet": ("toilet", Pose(0.5, 3.3, 0)),
        "refrigerator": ("refrigerator", Pose(7.5, -1.3, math.pi)),
        "green chair": ("chair", Pose(4.9, 4.3, 0)),
        "pink chair": ("chair", Pose(2.5, 0.5, 1.5)),
    }
    scene = rooms((0, 0, 4, 4), (4, 1.4, 4.2, 2.6), (4.2, -2, 8, 5), things=things.values())
    starts, goals = [Pose(1, 1.5, 0), Pose(2.5, 2.5, 1)], [TOILET, FRIDGE, CHAIR]
    with team_of(seer := Seer(), scene, starts, goals, list(things)) as team:
        assert team.run(300, until=lambda: team.finished)
    return team, seer


def test_a_team_finds_a_category_a_photo_and_a_description_by_the_models_word(searched):
    team, _ = searched
    scene, board = team.world.scene, board_of(team, "r1")
    referee = Referee(scene, team.world.renderer)
    for goal, thing in zip((TOILET, FRIDGE, CHAIR), scene.objects, strict=False):
        claim = board.standing(goal.id)
        assert referee.is_right(EpisodeGoal(goal, (thing,)), claim)
        assert is_on_target(claim.box, [thing], scene.objects)
        assert team.statuses["r0"].goals[goal.id] is GoalStatus.FOUND
    assert pixels_of("green chair", decode_jpeg(board.crop(board.standing(CHAIR.id)))).mean() > 0.1
    assert team.collisions == 0
    assert team.meters.vlm.fell_back == 0


def test_the_board_and_the_notes_steer_but_no_note_is_shown_with_a_claim(searched):
    _, seer = searched
    for robot, other in (("r0", "r1"), ("r1", "r0")):
        told = rf'"{other}" \(now .* toward view \d\) wrote \d+ s ago: "{other} has searched'
        assert re.search(told, seer.told(robot)[-1])
        assert f'Your last note: "{robot} has searched' in seer.told(robot)[-1]
    assert any('"toilet", by r' in text for text in seer.asked["language"])
    assert "searched" not in "".join(seer.asked["vision"] + seer.asked["confirmation"])
    assert "IMG_1" not in "".join(seer.asked["language"])


@pytest.mark.parametrize("switch", ["goal_board", "progress_notes"])
def test_a_switch_removes_what_it_names_and_nothing_else(switch):
    class OneBlind(Seer):
        """r1 gets nowhere until r0 has claimed the toilet."""

        def language(self, text, pictures):
            if text.startswith("You are r1") and not board_of(team, "r1").standing(TOILET.id):
                return {"note": "r1 has searched", "action": "go", "view": 1, "target": "a ghost"}
            return super().language(text, pictures)

    starts, goals = (
        [Pose(2.5, 1.5, 0), Pose(0.6, 2.4, 0)],  # from where r0 will not hide the toilet
        [TOILET, Goal("g9", "category", "canoe")],
    )
    with team_of(seer := OneBlind(), ROOM, starts, goals, search={switch: False}) as team:
        assert team.run(60, until=lambda: board_of(team, "r1").standing(TOILET.id))
        asked = len(seer.told("r1"))
        assert team.run(40, until=lambda: len(seer.told("r1")) > asked)
        told = seer.told("r1")[-1]
        claims = board_of(team).undisputed
        has_claimed_too = team.run(50 * (switch == "goal_board"), lambda: len(claims("g0")) == 2)
    has_board, has_notes = switch != "goal_board", switch != "progress_notes"
    assert ('any "toilet"' not in told) == ('"toilet", by r0' in told) == has_board
    assert has_claimed_too != has_board
    assert ("r0 has searched" in told) == bool(board_of(team).notes(ProgressNote)) == has_notes


def test_it_drives_to_the_foot_of_each_box_and_goes_back_to_a_waypoint():
    hall = rooms((-3, -3, 3, 3))
    actions = iter(
        [{"action": "go", "view": 4, "target": "a spot"}, {"action": "back", "waypoint": 1}]
    )
    asked_at = []

    def respond(text, pictures):
        if text.startswith("Box"):
            # In pixels, as some models give it whatever they are asked for.
            height, width = np.argwhere(pictures[0].min(axis=2) > 15).max(axis=0) + 1
            return json.dumps({"box": [0.4 * width, 0.1 * height, 0.6 * width, 0.9 * height]})
        asked_at.append(team.robots["r0"].pose)
        return json.dumps({"note": "On we go.", **next(actions, {})})

    with team_of(respond, hall, [Pose(0, 0, 0)], names=()) as team:
        assert team.run(80, until=lambda: len(asked_at) == 3)
    lens = team.world.lens
    floor_m = team.robots["r0"].camera.height_m * lens.fy / (0.4 * lens.height)
    assert asked_at[1].xy == pytest.approx(asked_at[0].place((0.2 - floor_m, 0)), abs=0.25)
    assert asked_at[2].xy == pytest.approx((0, 0), abs=0.25)


def test_a_robot_with_cameras_all_round_shows_each_view_without_turning():
    cameras = tuple(Camera(yaw_rad=sixth * math.tau / 6) for sixth in (0, -1, 1, -2, 2, 3))
    with scripted_vlm(lambda *_: "Zzz.") as server:
        vlm = Vlm(url=server.url, timeout_s=60.0)
        team = Team(ROOM, [START], builds=[cameras], strategy="lavira-m3", vlm=vlm)
        assert team.run(30, until=lambda: server.requests)
    *pictures, text = server.requests[0]["messages"][-1]["content"]
    assert len(pictures) == 6
    assert "view 1: ahead; view 2: 60° left; view 3: 120° left" in text["text"]
    assert len(set(team.robots["r0"].trajectory)) == 2  # as any strategy, it turns once on waking


def test_nothing_is_claimed_that_a_second_look_does_not_confirm():
    class Doubter(Seer):
        def confirmation(self, text, pictures):
            return {"seen": "a bidet", "is_goal": "no", "box": None}

    with team_of(seer := Doubter()) as team:
        assert team.run(300, until=lambda: team.finished)
    assert 'It was not, but "a bidet"' in seer.told("r0")[1]
    assert not board_of(team).notes(Claim)
    assert team.statuses["r0"].goals == {TOILET.id: GoalStatus.NOT_FOUND}
    assert team.meters.vlm.fell_back  # since it went in circles


def test_short_steps_onward_are_no_circle_but_to_and_fro_is():
    history = History()
    for step in range(20):
        history.add((0.6 * step, 0.0))
        assert not history.is_circling
    for step in range(5):
        history.add((3.0 * (step % 2), 1.5))
    assert history.is_circling


def test_it_obeys_a_stop_and_a_rejection():
    with team_of(seer := Seer()) as team:
        robot, board = team.robots["r0"], board_of(team)
        assert team.run(30, until=lambda: robot.path_m > 0.3)
        board.post(Stop(id="s"))
        stood_at, asked = robot.pose, team.meters.vlm.asked
        team.run(8)
        assert (robot.pose, team.meters.vlm.asked) == (stood_at, asked)
        board.post(Resume(id="r", clears=("s",)))
        assert team.run(40, until=lambda: team.finished)
        board.post(Rejection(id=board.standing(TOILET.id).id))
        assert team.run(60, until=lambda: "operator has rejected" in seer.told("r0")[-1])
    assert len(board.notes(Claim)) == 1


@pytest.mark.parametrize(
    ("reply", "count"),
    [("A toilet, I think.", "nonsense"), (raw(404, b"no such model"), "failed"), (hang, "late")],
    ids=["nonsense", "absence", "silence"],
)
def test_a_useless_model_leaves_the_search_to_the_frontiers_and_the_detector(reply, count):
    timeout_s = 0.2 if reply is hang else 60.0
    with team_of(lambda *_: reply, modelled=True, timeout_s=timeout_s) as team:
        assert team.run(100, until=lambda: team.finished)
    claim, tally = board_of(team).standing(TOILET.id), team.meters.vlm
    assert is_on_target(claim.box, ROOM.objects)
    assert not claim.by_vlm
    assert tally.fell_back == tally.decisions > 0
    assert getattr(tally, count) == tally.asked > 0


def test_a_model_that_fails_for_a_while_gets_the_robot_back():
    class Waking(Seer):
        def language(self, text, pictures):
            return super().language(text, pictures) if len(self.told("r0")) > 1 else "Zzz."

    with team_of(Waking()) as team:
        assert team.run(120, until=lambda: team.finished)
    assert board_of(team).standing(TOILET.id).by_vlm
    assert team.meters.vlm.decisions > team.meters.vlm.fell_back == 1


def test_with_no_model_it_is_the_frontier_search_that_it_falls_back_to():
    scene = rooms((0, 0, 3, 3), (3, 0, 6, 1.2), (4.8, 1.2, 6, 4))
    teams = [Team(scene, [START], strategy=name) for name in ("lavira-m3", "dm3-nav")]
    for team in teams:
        assert team.run(200, until=lambda team=team: team.finished)
    assert teams[0].robots["r0"].trajectory == teams[1].robots["r0"].trajectory
    assert teams[0].meters.vlm.fell_back > 0


def test_a_notes_age_needs_no_agreement_between_clocks():
    board = Board("r0.1")
    notes = ProgressNotes("r0", board)

    def hear(author, number, time_s):
        note = ProgressNote(id="r1", number=number, time_s=time_s, text=f"note {number}")
        board.receive(author, "progress/r1", encode(note))

    def aged(now_s, their_clock_s=None):
        body = {"at": (0, 0), "heading_for": (0, 0), "radius_m": 1, "height_m": 1, "speed_mps": 1}
        intent = Intent(frame="f", time_s=their_clock_s or 0, **body)
        notes.follow({"r1": (intent, 1.0)} if their_clock_s else {}, now_s)
        return notes.of_teammates[0][1:]

    hear("r1.b", 4, 9000.0)
    assert aged(50.0) == ("note 4", 0.0, False)
    assert aged(55.0) == ("note 4", 5.0, False)
    assert aged(56.0, 9040.0) == ("note 4", 41.0, True)  # it had been long on its way
    assert aged(60.0, 2.0) == ("note 4", 45.0, True)  # r1 has restarted
    hear("r1.a", 5, 3.0)
    assert aged(62.0, 4.0) == ("note 5", 2.0, True)


def read(**said):
    reply = json.dumps({"note": "In the hall.", **said})
    return answers.read_language_action(reply, 6, range(1, 3), {2: TOILET}).action


def test_numbers_are_read_however_they_are_put():
    assert read(action="Stop", view="View 6", goal="2") == answers.StopAt(5, TOILET)
    assert read(action="back", waypoint=2.0) == answers.GoBack(2)
    for box in ([100, 0, 500, 1000], [0.1, 0, 0.5, 1]):
        assert answers.read_vision_action(json.dumps({"box": box})) == [(0.1, 0, 0.5, 1)]


@pytest.mark.parametrize("shape", [(120, 160), (720, 1280), (640, 480)])
def test_a_box_in_pixels_thousandths_or_fractions_is_the_same_part_of_the_view(shape):
    view = np.full((*shape, 3), 128, np.uint8)
    view[shape[0] // 2 :, shape[1] // 4 :] = PAINTS["toilet"]
    page = page_of(view)
    rows, columns = np.nonzero(pixels_of("toilet", page))
    pixels = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    fractions = pixels / (page.shape[1::-1] * 2)
    for said in (
        {"bbox_2d": pixels.tolist(), "label": "toilet"},
        {"bbox_2d": (pixels * 1.008).tolist()},  # of the page in whole patches of 28 pixels
        {"box": [(1000 * fractions).tolist()]},
        {"bbox": fractions.tolist()},
    ):
        (box,) = answers.read_vision_action(json.dumps([said]))
        assert on_view(view, box) == pytest.approx((0.25, 0.5, 1, 1), abs=0.01)
    assert on_view(view, (0.985, 0.985, 1, 1)) is None
    assert answers.read_vision_action('{"box": [0, 0, 0, 0]}') == []


@pytest.mark.parametrize(
    "said",
    [
        {"action": "fly"},
        {"action": "go", "view": 0, "target": "a door"},
        {"action": "go", "view": -1, "target": "a door"},
        {"action": "go", "view": [1], "target": "a door"},
        {"action": "go", "view": 1},
        {"action": "go", "view": 1, "target": "a door", "note": "..."},
        {"action": "back", "waypoint": 3},
        {"action": "stop", "view": 1, "goal": 1},
    ],
)
def test_an_action_that_cannot_be_done_is_nonsense(said):
    with pytest.raises(ValueError, match=r"^it"):
        read(**said)


@pytest.mark.parametrize(
    "box", ["[5, 5, 2, 9]", "[0, 0, 9, 1001]", "[0, 0, NaN, 9]", "[1, 2]", '"top"']
)
def test_so_is_a_box_that_is_none(box):
    with pytest.raises(ValueError, match="its box"):
        answers.read_vision_action(f'{{"box": {box}}}')
