"""The examples and the API against a simulated team of real processes. The tests run in order."""

import asyncio
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from covey.core.geometry import Box
from covey.team import CoveyError, join
from covey.team.archive import read_archive
from covey.team.picture import Picture

EXAMPLES = Path(__file__).parents[2] / "examples"
PATIENCE_S = 300


def command(example, team, *arguments):
    words = sys.executable, EXAMPLES / example, team.config, *arguments, "--timeout", PATIENCE_S
    return list(map(str, words))


def printed_by(*how):
    done = subprocess.run(command(*how), capture_output=True, text=True, timeout=2 * PATIENCE_S)
    assert done.returncode == 0, done.stderr
    return done.stdout


def with_team(live_team, scenario):
    async def joined():
        async with join(live_team.folder, timeout_s=PATIENCE_S) as team:
            return await asyncio.wait_for(scenario(team), 2 * PATIENCE_S)

    return asyncio.run(joined())


def is_at(live_team, label, line):
    """A claim's box covers only what was seen, so its centre may be anywhere on a tall thing."""
    place = [float(number) for number in re.findall(r"-?\d+\.\d+", line)]
    things = (each for each in live_team.things if each["label"] == label)
    boxes = (Box(each["center"], each["size"]).grown(0.1) for each in things)
    return any(box.contains(np.array(place)) for box in boxes)


def test_the_search_goes_on_when_the_program_that_began_it_is_killed(live_team):
    async def scenario(team):
        await team.stop()  # so that all of the search is after the kill
        with subprocess.Popen(command("find_things.py", live_team, "toilet")) as program:
            while not team.goals():
                assert program.poll() is None
                await asyncio.sleep(0.1)
            program.kill()
        assert program.returncode == -signal.SIGKILL
        await team.resume()
        return await team.result(team.goals()[0].id)

    goal = with_team(live_team, scenario)
    assert goal.status == "found"
    assert is_at(live_team, "toilet", str(goal.claim.box.center))


def test_the_example_finds_things_by_words_and_by_photo_and_says_what_is_not_there(live_team):
    said = printed_by("find_things.py", live_team, "toilet", "canoe", "--photo", live_team.photo)
    results = dict(line.split(": ") for line in said.splitlines())
    assert results.pop("canoe") == "not found"
    assert is_at(live_team, "toilet", results["toilet"])
    assert results[live_team.photo.name].startswith("found by r")

    async def scenario(team):
        (goal,) = (each for each in team.goals() if each.kind == "photo")
        await live_team.find_pictured(team, goal.id)

    with_team(live_team, scenario)


def test_the_example_reads_the_objects_and_the_map(live_team, tmp_path):
    lines = printed_by("read_map.py", live_team, tmp_path / "map.npy").splitlines()
    assert any(is_at(live_team, "toilet", line) for line in lines if line.startswith("toilet"))
    assert [line.split()[0] for line in lines if " mapped " in line] == ["r0", "r1"]
    points = np.load(tmp_path / "map.npy")
    assert np.allclose(
        [points.min(axis=0)[:2], points.max(axis=0)[:2]], [(0, 0), (7.6, 4)], atol=0.3
    )


def test_an_archive_holds_what_the_team_knows(live_team, tmp_path):
    async def scenario(team):
        (tmp_path / "now.covey").write_bytes((await team.archive()).packed())
        return await team.catch_up()

    live, archive = with_team(live_team, scenario), read_archive(tmp_path / "now.covey")
    picture = Picture(archive.team)
    picture.learn(archive.records)
    stored = picture.snapshot()
    assert [(g.id, g.claim) for g in stored.goals] == [(g.id, g.claim) for g in live.goals]
    assert "toilet" in {thing.label for thing in stored.objects}
    assert len(picture.map().points) > 10_000


def test_a_team_that_has_finished_looks_before_it_answers_and_after_a_rejection(live_team):
    async def scenario(team):
        await team.stop()
        goal = await team.add_goal("toilet")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(team.result(goal.id), 3)
        await team.resume()
        claim = (await team.result(goal.id)).claim
        best, *_ = await team.why(goal.id)
        assert (best.verdict, best.box.overlap(claim.box) > 0.5) == ("claimed", True)
        assert [each.id for each in (await team.reject(goal.id)).rejected] == [claim.id]
        after = await team.result(goal.id)
        assert after.claim is None or after.claim.box.overlap(claim.box) < 0.4
        assert (await team.cancel(goal.id)).status == "cancelled"

    with_team(live_team, scenario)


def test_the_example_has_a_robot_take_a_look(live_team, tmp_path):
    async def middle_of_trail(team):
        robot = max((await team.catch_up()).robots, key=lambda each: each.driven_m)
        return robot.name, robot.trail[len(robot.trail) // 2]

    name, point = with_team(live_team, middle_of_trail)
    printed_by("take_a_look.py", live_team, name, *point, tmp_path / "view.jpg")
    with Image.open(tmp_path / "view.jpg") as view:
        assert np.asarray(view).std() > 5
    assert with_team(live_team, lambda team: team.catch_up()).orders == ()


def test_a_trial_leaves_the_goals_behind_and_no_console_has_left_a_mark(live_team):
    async def scenario(team):
        await team.stop()
        waiting = asyncio.create_task(team.result((await team.add_goal("canoe")).id))
        await asyncio.sleep(0.5)
        assert (await team.start_trial("second")).acknowledged == ("r0", "r1")
        with pytest.raises(CoveyError, match="left behind"):
            await waiting
        snapshot = await team.catch_up()
        assert (snapshot.trial, snapshot.goals) == ("second", ())
        assert [robot.name for robot in snapshot.robots] == ["r0", "r1"]

    with_team(live_team, scenario)
    robots = live_team.end()["robots"]
    assert [robot["messages_malformed"] for robot in robots] == [0, 0]
    assert len({(robot["map_digest"], robot["board_digest"]) for robot in robots}) == 1
