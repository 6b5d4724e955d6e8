"""Missions on real processes over Zenoh, from `covey mission`, `covey event` and `covey sim`."""

import asyncio
import json

import pytest

from covey.team import CoveyError, InputError, join
from tests.live_team import running_team

PATIENCE_S = 300


async def direct(live, covey):
    async def run(*words):
        process = covey(*words, "--json", "--timeout", PATIENCE_S)
        printed, errors = await asyncio.to_thread(process.communicate)
        assert process.returncode == 0, errors
        return json.loads(printed)

    async with join(live.config, timeout_s=PATIENCE_S, with_map=False) as team:
        plans = team.plans
        while not plans.states():  # the robot that answered first may not have heard of it yet
            await asyncio.sleep(0.1)
        (given,) = plans.states()
        with pytest.raises(InputError, match="'bell'"):
            await plans.raise_event("bel")
        with pytest.raises(InputError, match="done:toilet"):
            await plans.raise_event("toilet")
        with pytest.raises(CoveyError, match="not kept"):
            await plans.raise_event("whistle")

        with pytest.raises(InputError, match="cannot choose the robot"):
            await team.say("r1, back up 1 m")
        side = await team.say("find the toilet, then wait for the gong")
        await plans.result(side.id, or_waiting=True)
        assert (await team.reject(f"{side.id}.toilet")).rejected
        await plans.cancel(side.id)
        side = await plans.start("wait for the gong, then go home")
        assert (await plans.cancel(side.id)).understood == "wait for gong, then home"

        assert (given.status, given.awaited) == ("waiting", ("bell",))
        (moved,) = (await run("event", live.config, "bell"))["missions"]
        assert [step["status"] for step in moved["steps"]] == ["active", "to come"]
        waiting = await plans.result(given.id, or_waiting=True)
        assert waiting.events == ("bell", "done:toilet")
        assert [(goal.id, goal.status) for goal in team.goals()] == [("m0.toilet", "found")]
        await plans.raise_event("whistle")
        assert (await plans.result(given.id)).status == "complete"

        other = await run("mission", "start", live.config, "wait for the bell, then go home")
        assert other["understood"] == "wait for bell, then home"
        assert (await plans.cancel(other["id"])).status == "cancelled"
        with pytest.raises(InputError, match="No mission is under way"):
            await plans.raise_event("bell")


def test_an_operators_event_moves_every_robot_on(covey, tmp_path):
    sentence = "wait for the bell, then find the toilet, then wait for the whistle, then go home"
    with running_team(tmp_path, goals=[sentence]) as live:
        asyncio.run(asyncio.wait_for(direct(live, covey), 2 * PATIENCE_S))
        first, _, _, second = live.end()["missions"]
    assert first["events"] == ["bell", "done:toilet", "whistle", "done:home"]
    assert all(first[key] for key in ("complete", "valid_order", "right_objects", "agreed"))
    assert second["status"] == "cancelled"
