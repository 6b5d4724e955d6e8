"""`covey sim --stay`: real processes, and an operator who comes later."""

import asyncio
import io
import json
import re
import signal
import time
import urllib.request

import psutil
import pytest
from PIL import Image

from covey.team import join
from covey.team.archive import read_archive
from tests.live_team import running_team

PATIENCE_S = 300


def as_webp(picture):
    picture.save(encoded := io.BytesIO(), "WEBP", quality=70)
    return encoded.getvalue()


async def ask_for_things(live):
    async with join(live.config, timeout_s=PATIENCE_S, with_map=False) as team:
        toilet = await team.add_goal("toilet")
        photo = await team.add_photo(as_webp(Image.open(live.photo).resize((900, 900))), "known")
        await team.add_photo(as_webp(Image.effect_noise((300, 200), 60)), "own")
        await team.add_goal("sofa")
        await team.add_goal("a theremin")
        await team.cancel((await team.add_goal("bookcase")).id)
        async with asyncio.timeout(PATIENCE_S):
            await live.find_pictured(team, photo.id)
            await team.result(toilet.id)
        await team.reject(toilet.id)


async def is_heard_while_time_stands_still(live):
    """The world is held for longer than any lease, as a slow model holds it."""
    async with join(live.config, timeout_s=PATIENCE_S, with_map=False) as team:
        await team.catch_up()
        live.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(6)
            async with asyncio.timeout(60):
                while not all(robot.is_live for robot in team.snapshot().robots):
                    await asyncio.sleep(0.1)
        finally:
            live.process.send_signal(signal.SIGCONT)


def test_a_team_that_stays_takes_goals_and_is_refereed_on_those_that_can_be(tmp_path):
    with running_team(tmp_path, "--view", "--port", 0) as live:
        began_s = time.monotonic()
        assert f"  covey status {live.config}" in live.log.read_text().splitlines()
        asyncio.run(ask_for_things(live))
        asyncio.run(is_heard_while_time_stands_still(live))
        live.wait_for("http://")
        url = re.search(r"http://\S+", live.log.read_text())[0]
        unproxied = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with unproxied.open(url, timeout=PATIENCE_S) as page:
            assert b"covey" in page.read()
        children = psutil.Process(live.process.pid).children()
        live.process.terminate()
        assert live.process.wait(PATIENCE_S) == 0, live.log.read_text()

    assert not any(child.is_running() for child in children)
    result = json.loads((live.folder / "result.json").read_text())
    assert result["ended"] == "stopped"
    assert result["ticks"] / 2 <= time.monotonic() - began_s
    goals = {goal["text"]: goal for goal in result["goals"]}

    assert goals["known"]["found"]
    assert goals["known"]["targets"][0]["center"] == live.pictured["center"]
    assert (goals["toilet"]["found"], goals["toilet"]["claim"]) == (False, None)
    assert goals["toilet"]["rejected"][0]["on_target"]  # the operator was wrong
    assert (goals["sofa"]["found"], goals["sofa"]["targets"]) == (False, [])
    assert goals["bookcase"]["status"] == "cancelled"
    for text, why in (("own", "your own photo"), ("a theremin", "no label")):
        assert goals[text]["found"] is None
        assert why in goals[text]["unjudged"]
    assert result["sr"] == pytest.approx(1 / 3, abs=1e-3)

    assert len({robot["board_digest"] for robot in result["robots"]}) == 1
    assert {"r0", "r1"} <= {record.author for record in read_archive(live.folder).records}
    assert Image.open(live.folder / "overview.png").width > 1000


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["--no-goals"], "Add --stay"),
        (["--stay", "--no-goals", "--goal", "sofa"], "leave out --goal"),
        (["--port", "0"], "Add --view"),
    ],
)
def test_options_that_lack_another_are_refused(covey, options, remedy):
    process = covey("sim", *options)
    assert remedy in process.communicate()[1]
    assert process.returncode == 2
