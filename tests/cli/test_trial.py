"""A trial on a team of real processes, from `covey trial start` to `covey score`."""

import asyncio
import json
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest

from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.deploy.trials.collecting import collect
from covey.deploy.trials.scoring import score
from covey.deploy.trials.sources import saved_source, states_in
from covey.team import join
from tests.live_team import running_team

PATIENCE_S = 300


def run(cwd, *arguments):
    command = [sys.executable, "-m", "covey", *map(str, arguments), "--json"]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


async def search(live):
    """The sofa is absent, so all the floor gets mapped."""
    async with join(live.config, timeout_s=PATIENCE_S, with_map=False) as team:
        goals = [await team.add_goal("toilet"), await team.add_photo(live.photo, "cold")]
        goals.append(await team.add_goal("sofa"))
        await team.resume()
        async with asyncio.timeout(PATIENCE_S):
            await live.find_pictured(team, goals[1].id)
            for goal in goals:
                await team.result(goal.id)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """It is collected by radio, and then from saved state into the same folder."""
    cwd = tmp_path_factory.mktemp("trial")
    with running_team(cwd / "sim", goals=["chair"]) as live:
        wait = "--timeout", PATIENCE_S
        run(cwd, "stop", live.config, *wait)
        begun = run(cwd, "trial", "start", live.config, "kitchen", *wait)
        asyncio.run(search(live))
        ended = run(cwd, "trial", "end", live.config, *wait)
        heard = run(cwd, "collect", live.config, *wait)
        refereed = live.end()

    folder = cwd / heard["folder"]
    toilet = next(thing for thing in live.things if thing["label"] == "toilet")
    things = {"toilet": toilet, "cold": live.pictured}
    heading = (folder / "truth.csv").read_text().splitlines()[0]
    rows = [(goal, *thing["center"], *thing["size"]) for goal, thing in things.items()]
    write_truth(folder / "truth.csv", heading, *rows, ("sofa", "absent"))
    return SimpleNamespace(
        live=live,
        folder=folder,
        things=things,
        orders=(begun, ended),
        heard=heard,
        refereed=refereed,
        collected=run(cwd, "collect", live.folder / "r0", live.folder / "r1"),
    )


def write_truth(path, heading, *rows):
    path.write_text("\n".join([heading, *(",".join(map(str, row)) for row in rows)]))
    return path


def found(fields):
    return {goal["text"]: goal["found"] for goal in fields["goals"]}


def test_every_robot_begins_and_ends_it(trial):
    for order in trial.orders:
        assert order["trial"] == "kitchen"
        assert [robot["acknowledged"] for robot in order["robots"]] == [True, True]


def test_the_folder_has_what_the_robots_and_the_operator_did(trial):
    collected, folder = trial.collected, trial.folder
    assert trial.heard["folder"] == collected["folder"] == "runs/kitchen"
    assert found(trial.heard).keys() == found(collected).keys() == {"toilet", "cold", "sofa"}
    assert [robot["data"] for robot in collected["robots"]] == ["whole", "whole"]
    done = [action["action"] for action in collected["actions"]]
    assert (done[0], sorted(done[1:-1]), done[-1]) == (
        "trial",
        ["goal", "goal", "goal", "resume"],
        "trial-end",
    )
    [claim] = [goal["claim"] for goal in collected["goals"] if goal["text"] == "toilet"]
    assert (folder / claim["crop"]).read_bytes().startswith(b"\xff\xd8")
    assert tomllib.loads((folder / "robots/r1/config.toml").read_text())["name"] == "r1"
    assert "covey" in collected["robots"][0]["versions"]


def test_the_mission_before_is_kept_and_not_mixed_with_it(trial, tmp_path):
    sources = [saved_source(state) for state in states_in(trial.live.folder)]
    earlier = collect(sources, "sim", tmp_path / "earlier")
    assert [goal.text for goal in earlier.account.goals] == ["chair"]
    with pytest.raises(InputError, match="holds another trial, 'kitchen'"):
        collect(sources, "sim", trial.folder)
    with pytest.raises(InputError, match="Did you mean 'kitchen'"):
        collect(sources, "kitchn", tmp_path / "none")


def test_the_score_agrees_with_the_referee(trial):
    scored, refereed = run(trial.folder, "score", ".", "--truth", "truth.csv"), trial.refereed
    assert refereed["trial"]["name"] == "kitchen"
    assert found(scored) == found(refereed) == {"toilet": True, "cold": True, "sofa": False}
    assert scored["sr"] == refereed["sr"]
    paths_m = {robot["id"]: robot["path_m"] for robot in scored["robots"]}
    assert paths_m == pytest.approx(refereed["trial"]["paths_m"], abs=0.3)
    assert scored["d_star_m"] == pytest.approx(refereed["d_star_m"], abs=0.75)
    assert scored["doubts"] == []


def test_places_measured_from_a_robots_start_tell_a_right_claim_from_a_wrong(trial, tmp_path):
    start = Pose(*trial.collected["robots"][1]["start"])
    toilet = start.inverse().place(trial.things["toilet"]["center"][:2])
    elsewhere = start.inverse().place((0.3, 3.7))
    rows = ("toilet", *toilet), ("cold", *elsewhere), ("sofa", "absent")
    scored = score(trial.folder, write_truth(tmp_path / "t.csv", "goal,x,y", *rows), "r1")
    assert {each.card.goal.text for each in scored.goals if each.card.found} == {"toilet"}
    assert any("the size of 'toilet' is taken" in each for each in scored.assumptions)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("toilet", 7, 1), ("cold", 4, 1)], "no row for 'sofa'"),
        ([("toilett", 7, 1)], "line 2: the run has no goal 'toilett'"),
        ([("toilet", 700, 100)], "lengths are in metres"),
        ([("toilet", 7, 1), ("toilet", "absent")], "both as absent and with a place"),
    ],
)
def test_a_truth_that_does_not_fit_the_run_is_refused(trial, tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        score(trial.folder, write_truth(tmp_path / "t.csv", "goal,x,y", *rows), None)
