"""Errands and trials, given to a team of real processes."""

import asyncio
import math

import pytest

from covey.agent.logbook import load_logbook
from covey.coordination.intents import Stage
from covey.coordination.notes import Stop
from covey.core.errors import CoveyError, InputError
from covey.team import orders, trials
from covey.team.operator import visiting

PATIENCE_S = 180


def visit_to(team, errand, config=None):
    async def run():
        async with visiting(config or team.config, None, PATIENCE_S) as visit:
            assert await visit.until(lambda: len(visit.intents()) == 2)
            return await errand(visit)

    return asyncio.run(run())


def are_paused(visit, cause):
    return visit.until(lambda: [each.paused for each in visit.intents().values()] == [cause] * 2)


def test_a_robot_is_sent_and_the_team_called_home_and_put_back_to_work(live_team):
    async def direct(visit):
        receipt = await orders.send(visit, "r1", (4.55, 2.0), "scene")
        assert receipt.errands["r1"].errand_id == receipt.order.id
        assert await visit.until(lambda: visit.knowledge.board.orders.has_arrived("r1"))
        assert math.dist(visit.intents()["r1"].at, (4.55, 2.0)) < 1.0

        visit.tell(Stop(id="halt"))
        receipt = await orders.home(visit, [])
        assert [each.stage for each in receipt.errands.values()] == [Stage.HELD] * 2
        await orders.resume(visit, [])
        assert await are_paused(visit, "at home")
        receipt = await orders.resume(visit, [])
        assert ([each.paused for each in receipt.answers], receipt.errands) == ([None] * 2, {})

    visit_to(live_team, direct)


def test_two_operators_start_trials_at_once_and_a_third_ends_the_one_that_won(live_team):
    async def start_both(one):
        async with visiting(live_team.config, None, PATIENCE_S) as other:
            given = trials.start(one, "amber"), trials.start(other, "blue")
            return await asyncio.gather(*given, return_exceptions=True)

    winner, loser = sorted(visit_to(live_team, start_both), key=lambda e: isinstance(e, CoveyError))
    assert [answer.acknowledged for answer in winner.answers] == [True] * 2
    assert f"Another operator began the trial {winner.order.mission!r}" in str(loser)

    async def end(visit):
        receipt = await trials.end(visit)
        assert [answer.paused for answer in receipt.answers] == ["trial ended"] * 2
        assert {each.mission for each in visit.intents().values()} == {receipt.order.mission}
        with pytest.raises(InputError, match="had a trial 'amber' already"):
            await trials.start(visit, "amber")
        return receipt.order.mission

    won = visit_to(live_team, end)
    _, records = load_logbook(live_team.folder / "r0")
    assert {"sim", won} <= {record.key.partition("/")[0] for record in records}


def test_an_order_that_no_robot_could_follow_is_refused(live_team, tmp_path):
    async def blunder(visit):
        for order, remedy in (
            (orders.send(visit, "r9", (0, 0)), "no robot 'r9'"),
            (orders.send(visit, "r0", (0, 0), "scena"), "no frame 'scena'"),
            (orders.send(visit, "r0", (math.nan, 0)), "not a place"),
            (trials.start(visit, "a/b"), "cannot be a trial's name"),
        ):
            with pytest.raises(InputError, match=remedy):
                await order

    visit_to(live_team, blunder)
    other = tmp_path / "other.toml"
    other.write_text(live_team.config.read_text().replace('mission = "sim"', 'mission = "typo"'))
    with pytest.raises(InputError, match="robots are on"):
        visit_to(live_team, trials.start, other)
