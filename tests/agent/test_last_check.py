"""A VLM's second opinion, on a claim that the robot's own models leave in doubt."""

import json
import re
from contextlib import contextmanager
from dataclasses import replace

import pytest

from covey.coordination.notes import Claim, Opinion
from covey.coordination.search import GoalStatus, State
from covey.core.geometry import Pose
from covey.core.vlm import Vlm
from covey.perception.perceiver import Perceiver
from covey.sim.episodes import EpisodeGoal
from covey.sim.run import GoalOutcome
from covey.team.goal_states import goal_states
from tests.agent.test_claiming import CHAIR, staged
from tests.chat_server import hang, raw, scripted_vlm
from tests.perception.stage import ColourWorker, goal, pixels_of


@pytest.fixture(autouse=True)
def chance(monkeypatch):
    """A list that holds the most probability which any candidate is given."""
    most, candidates = [0.7], Perceiver.candidates

    def capped(perceiver, goal):
        return [
            replace(c, probability=min(c.probability, *most)) for c in candidates(perceiver, goal)
        ]

    monkeypatch.setattr(Perceiver, "candidates", capped)
    return most


def sees(name):
    """A model that takes the red box for this, and answers accordingly."""

    def respond(text, pictures):
        assert all(pixels_of("chair", picture).any() for picture in pictures)
        wanted = re.search(r'looking for any "(.*?)"', text)[1]
        return json.dumps({"seen": f"a red {name}", "is_goal": "yes" if name in wanted else "no"})

    return respond


@contextmanager
def searching(respond, timeout_s=60.0, budget=1000, starts=((0, 0.5, 0),), **settings):
    with scripted_vlm(respond) as server:
        vlm = Vlm(url=server.url, timeout_s=timeout_s, budget=budget)
        yield staged([CHAIR], [Pose(*at) for at in starts], ColourWorker(), vlm=vlm, **settings)


def board_of(team, robot="r0"):
    return team.minds[robot].knowledge.board


def told(team, robot="r0"):
    return goal_states(board_of(team, robot), [], [])[0].why


def test_a_no_withdraws_the_claim_for_the_whole_team_until_the_robots_are_sure(chance):
    with searching(sees("bin"), starts=((0, 0.5, 0), (-1, -1, 0))) as team:
        assert team.run(200, until=lambda: team.finished)
        assert team.statuses["r1"].goals == {"chair": GoalStatus.NOT_FOUND}
        assert len(board_of(team, "r1").notes(Claim)) == 1
        assert 'withdrew a claim. The VLM disagrees: it sees "a red bin".' in told(team, "r1")
        weighed, *_ = team.minds["r1"].search.weigh(goal("chair"), {})
        assert (weighed.verdict, "a red bin" in weighed.reason) == ("failed check", True)
        opinions, wanted = board_of(team).opinions("chair"), EpisodeGoal(goal("chair"), ())
        outcome = GoalOutcome(wanted, GoalStatus.NOT_FOUND, None, None, False, opinions=opinions)
        assert outcome.summary == "not found, after 1 VLM-vetoed claim"
        chance[0] = 0.9
        assert team.run(60, until=lambda: board_of(team).standing("chair") and team.finished)
    assert team.meters.vlm.asked == 2  # the question and its control. A sure claim needs none.


@pytest.fixture
def unaided():
    team = staged([CHAIR], [Pose(0, 0.5, 0)], ColourWorker())
    assert team.run(60, until=lambda: board_of(team).standing("chair"))
    return board_of(team).standing("chair")


@pytest.mark.parametrize(
    ("respond", "said"),
    [
        (sees("chair"), 'The VLM agrees: it sees "a red chair".'),
        (lambda *_: '{"seen": "a blur", "is_goal": "unsure"}', "The VLM cannot tell"),
        (lambda *_: '{"seen": "a bin", "is_goal": "no"}', "no answer that could be used"),
        (lambda *_: "No.", "no answer that could be used"),
        (lambda *_: raw(404, b"no such model"), "no answer that could be used"),
        (lambda *_: hang, "no answer that could be used"),
    ],
    ids=["yes", "unsure", "no to everything", "nonsense", "absence", "silence"],
)
def test_any_other_answer_leaves_the_claim_as_it_is_made_with_no_model(respond, said, unaided):
    is_silent = "use" in said and respond() is hang
    with searching(respond, timeout_s=0.2 if is_silent else 60.0) as team:
        assert team.run(60, until=lambda: board_of(team).notes(Opinion))
    assert board_of(team).standing("chair") == unaided
    assert said in told(team)


def test_a_check_that_the_budget_does_not_allow_is_told_of(unaided):
    with searching(sees("bin"), budget=1) as team:
        assert team.run(60, until=lambda: board_of(team).notes(Opinion))
    assert board_of(team).standing("chair") == unaided  # since the "no" had no control
    assert "budget of 1" in team.meters.vlm.trouble


def test_a_robot_with_nothing_else_to_do_waits_for_an_answer_but_not_for_long():
    with searching(sees("chair")) as team:
        mind = team.minds["r0"]
        mind.counsel.take_questions = list  # so that none is ever answered
        mind.search._strategy.choose = lambda outlook: next(iter(outlook.sightings), None)
        assert team.run(60, until=lambda: board_of(team).standing("chair"))
        assert not team.run(30, until=lambda: team.finished)
        assert team.statuses["r0"].state is State.WAITING
        assert team.run(20, until=lambda: team.finished)
    assert team.statuses["r0"].goals == {"chair": GoalStatus.FOUND}


@pytest.mark.parametrize("settings", [{"search": {"last_check": False}}, {"strategy": "vlfm"}])
def test_only_covey_asks_and_it_can_be_told_not_to(settings):
    with searching(sees("bin"), **settings) as team:
        assert team.run(60, until=lambda: board_of(team).standing("chair"))
        team.run(10)
    assert team.meters.vlm.asked == 0
