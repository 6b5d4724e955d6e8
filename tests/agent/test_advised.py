"""`goalvlm` and `co-navgpt` at a crossroads, with a scripted VLM that reads the maps it is sent."""

import json
import math
import re
import socket
from contextlib import contextmanager

import numpy as np
import pytest
from skimage.feature import match_template

from covey.bench.search.co_navgpt import Commander
from covey.coordination.counsel import NO_MODEL
from covey.coordination.search import GoalStatus
from covey.coordination.strategies import strategy_named
from covey.coordination.strategies.advised import PATIENCE_S
from covey.coordination.strategies.goalvlm.values import ValueMap, utilities
from covey.coordination.strategies.showing import FRONTIER_COLOUR, top_view
from covey.core.geometry import Pose
from covey.core.goals import Goal, encode_jpeg
from covey.core.vlm import Vlm
from covey.sim.world import TICK_S
from tests.chat_server import hang, scripted_vlm
from tests.harness import ABSENT, Team, rooms, world_of

ARMS = (-12, -0.8, 12, 0.8), (-0.8, -12, 0.8, 12)
HALL = -1.5, -1.5, 1.5, 1.5
CROSSROADS = rooms(HALL, *ARMS)
NORTH, SOUTH, EAST, WEST = (0, 1), (0, -1), (1, 0), (-1, 0)
ALONE, PAIR = [Pose(0, 0, 0)], [Pose(-0.6, 0.6, 0), Pose(0.6, -0.6, math.pi)]
BOTH = pytest.mark.parametrize("strategy", ["goalvlm", "co-navgpt"])


def team_of(strategy, starts, url, scene=CROSSROADS, vlm=None, **options):
    strategy_for = Commander().enlist if strategy == "co-navgpt" else strategy_named
    settings = url and Vlm(url=url, **vlm or {})
    return Team(
        scene, starts, strategy=strategy, strategy_for=strategy_for, vlm=settings, **options
    )


def along_m(team, direction, name="r0"):
    return float(np.dot(team.robots[name].pose.xy, direction))


class Guide:
    """It knows which way to go, and finds the frontiers that lie that way on the map."""

    def __init__(self, way=NORTH, **ways):
        self.way, self.ways = way, ways
        self.blank = Team(CROSSROADS, ALONE).minds["r0"].floor

    def __call__(self, text, pictures):
        if text.startswith("You command"):
            return self._orders(text, pictures)
        if "probability" in text:
            return self._chances(text, pictures[0])
        if "yes or no" in text:
            return "**No**, it is bare."
        return "A hall." if "kind of room is it" in text else "Bare corridors meet here."

    def _chances(self, text, page):
        letters = re.findall(r"^([A-D]): ", text, re.MULTILINE)
        best = max(letters, key=lambda letter: self._how_far(page, letter, self.way))
        return f"```json\n{json.dumps({each: int(each == best) for each in letters})}\n```"

    def _orders(self, text, pages):
        lines = dict(re.findall(r"^(\d+): (.*)", text, re.MULTILINE))

        def best(name):
            way = self.ways.get(name, self.way)
            numbers = [n for n, line in lines.items() if f"{name} is" in line]
            return max(numbers, key=lambda n: self._how_far(pages[int(n) - 1], n, way))

        return json.dumps({name: int(best(name)) for name in re.findall(r'"(r\d)"', text)})

    def _how_far(self, page, label, way):
        mark = top_view(self.blank, {}, {label: (0, 0)})[247:266, 247:266]
        assert tuple(mark[9, 0]) == FRONTIER_COLOUR
        fit = match_template(page[..., 1], mark[..., 1])
        row, column = np.unravel_index(fit.argmax(), fit.shape)
        return np.dot((column, -row), way)


@BOTH
@pytest.mark.parametrize("way", [NORTH, WEST], ids=["north", "west"])
def test_a_robot_goes_where_right_answers_send_it(strategy, way):
    with scripted_vlm(Guide(way)) as server:
        team = team_of(strategy, ALONE, server.url)
        assert team.run(60, until=lambda: along_m(team, way) > 4)
    assert team.robots["r0"].path_m < 5.5
    tally = team.meters.vlm
    assert tally.decisions > tally.fell_back == 0
    assert tally.trouble is None


def test_goalvlm_finds_the_thing_at_the_end_of_the_right_arm():
    scene = rooms(HALL, *ARMS, things=[("refrigerator", Pose(0, -11.5, math.pi / 2))])
    goals = [Goal("g0", "category", "refrigerator")]
    with scripted_vlm(Guide(SOUTH)) as server:
        team = team_of("goalvlm", ALONE, server.url, scene, goals=goals, modelled=True)
        assert team.run(110, until=lambda: team.statuses["r0"].goals["g0"] is GoalStatus.FOUND)
    assert team.robots["r0"].path_m < 13


def test_each_link_of_the_chain_is_given_the_answers_before_it_and_the_goals():
    photo, guide, asked = np.full((40, 40, 3), (0, 200, 0), np.uint8), Guide(), []
    goals = [ABSENT, Goal("g1", "photo", "a photo", encode_jpeg(photo, 40))]
    goals.append(Goal("g2", "photo", "a damaged photo", b"not a JPEG"))

    def respond(text, pictures):
        asked.append((text, pictures))
        return guide(text, pictures)

    with scripted_vlm(respond) as server:
        team = team_of("goalvlm", ALONE, server.url, goals=goals)
        assert team.run(30, until=lambda: len(asked) == 4)
    assert team.robots["r0"].path_m == 0  # it waits for the last
    (_, [views]), (room, _), gate, rate = asked
    assert views.shape == (244, 324, 3)
    assert "Bare corridors meet here" in room
    for text, pictures in gate, rate:
        assert all(each in text for each in ("A hall", "Bare corridors", '"canoe"'))
        assert 'the picture labelled "goal 2"' in text
        assert np.allclose(pictures[-1][-40:, -40:], photo, atol=6)
    assert "Worth searching: no" in rate[0]
    assert len(rate[1]) == 1 + 4 + 1  # the map, a view toward each frontier, and the photo


def test_two_goalvlm_robots_with_the_same_advice_do_not_both_take_it():
    with scripted_vlm(Guide(NORTH)) as server:
        team = team_of("goalvlm", PAIR, server.url)
        team.run(48)
    behind_m, ahead_m = sorted(along_m(team, NORTH, name) for name in team.robots)
    assert ahead_m > 3
    assert behind_m < 1
    assert min(robot.path_m for robot in team.robots.values()) > 2


@pytest.mark.parametrize(("first", "second"), [(NORTH, EAST), (WEST, SOUTH)])
def test_one_answer_to_the_commander_sends_each_robot_its_own_way(first, second):
    with scripted_vlm(Guide(r0=first, r1=second)) as server:
        team = team_of("co-navgpt", PAIR, server.url)
        assert team.run(30, until=lambda: team.meters.vlm.decisions == 2)
        assert len(server.requests) == 1
        team.run(28)
    assert min(along_m(team, first, "r0"), along_m(team, second, "r1")) > 3
    assert team.meters.vlm.fell_back == 0


@contextmanager
def unheard():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}/v1"


@contextmanager
def serving(reply):
    with scripted_vlm(lambda *_: reply) as server:
        yield server.url


@pytest.fixture(scope="module")
def unaided():
    team = team_of("goalvlm", ALONE, None)
    team.run(40)
    return team


def test_with_no_model_it_searches_frontiers_and_says_so(unaided):
    tally = unaided.meters.vlm
    assert (tally.asked, tally.trouble) == (0, NO_MODEL)
    assert tally.fell_back == tally.decisions > 0
    assert math.hypot(*unaided.robots["r0"].pose.xy) > 4


@BOTH
@pytest.mark.parametrize(
    ("outcome", "model", "timeout_s"),
    [
        ("late", lambda: serving(hang), 0.2),
        ("failed", unheard, 0.45),
        ("nonsense", lambda: serving('Lovely! {"A": "left", "r0": 99}'), 60.0),
    ],
    ids=["slow", "absent", "nonsensical"],
)
def test_a_useless_model_leaves_frontier_search(strategy, outcome, model, timeout_s, unaided):
    with model() as url:
        team = team_of(strategy, ALONE, url, vlm={"timeout_s": timeout_s})
        team.run(40)
    tally, unaided_xy = team.meters.vlm, np.array(unaided.robots["r0"].pose.xy)
    assert tally.fell_back == tally.decisions > 0
    assert getattr(tally, outcome) + (outcome == "failed") * tally.late > 0  # on a loaded machine
    assert along_m(team, unaided_xy / np.linalg.norm(unaided_xy)) > 3.5


def test_a_budget_that_ends_within_the_chain_leaves_frontier_search():
    with scripted_vlm(Guide()) as server:
        team = team_of("goalvlm", ALONE, server.url, vlm={"budget": 2})
        team.run(32)
    tally = team.meters.vlm
    assert len(server.requests) == tally.asked == 2
    assert tally.over_budget == tally.decisions > 0
    assert team.robots["r0"].path_m > 1


def test_a_robot_whose_clock_does_not_wait_stands_only_so_long_for_an_answer():
    with unheard() as url:
        team = team_of("goalvlm", ALONE, url)
        team.minds["r0"].counsel.take_questions = list  # as if the model were still thinking
        assert team.run(30, until=lambda: team.meters.vlm.asked)
        team.run(round(PATIENCE_S / TICK_S) - 2)
        assert team.robots["r0"].path_m == 0
        team.run(20)
    assert team.robots["r0"].path_m > 2
    assert "kept a robot waiting" in team.meters.vlm.trouble


def test_a_view_moves_the_mean_and_narrows_the_variance_of_what_it_reaches():
    frames, values = world_of(CROSSROADS, ALONE).observe("r0").frames, ValueMap()
    ahead_and_behind = np.array([[3.0, 0.0], [-3.0, 0.0]])
    assert np.allclose(values.at(ahead_and_behind), [[0.5, 0.5], [0.25, 0.25]])
    values.observe(frames, 1.0)
    assert np.allclose(values.at(ahead_and_behind), [[0.75, 0.5], [1 / 8, 0.25]])
    values.observe([*frames, *frames], 0.0)
    assert np.allclose(values.at(ahead_and_behind), [[0.375, 0.5], [1 / 16, 0.25]])


def test_the_utility_weighs_the_models_chances_with_an_optimistic_value():
    chances, mean, sd = np.array([[0.5, 0.3, 0.2], [0.2, 0.5, 0.8], [0.1, 0.5, 0.1]])
    hopes = np.array([0.37, 1.35, 0.97]) / 1.35
    assert utilities(chances, mean, sd**2) == pytest.approx(0.65 * chances + 0.35 * hopes)
