"""A real `covey agent`, whose body's clock waits for nothing, is given programs that run away."""

import asyncio
import contextlib
import json
import os
import socket
from dataclasses import replace
from typing import NamedTuple

import psutil

from covey.core.geometry import Box, Pose, Twist
from covey.core.sensors import Observation
from covey.deploy.link import Command, Hello, Link, Sensed, Welcome
from covey.deploy.smart_camera import SmartCamera
from covey.language.programs.programmer import Programmer
from covey.models.chat import KEY_VARIABLE, Chat
from covey.perception.jobs import Detect, Embed
from covey.team import join
from tests.chat_server import scripted_llm
from tests.perception.stage import LENS, ColourWorker, Prop, photograph

CHAIR = Prop("chair", Box((2.0, 0.0, 0.45), (0.5, 0.5, 0.9)))
TABLE = Prop("table", Box((-2.5, 1.0, 0.35), (0.8, 1.0, 0.7)))
PERIOD_S = 0.25
PATIENCE_S = 400.0
KEY = "key-for-the-scripted-llm"
NO_READING = "do the usual"


def on_a_robot(*lines):
    """It does this only once there is a chair, so the trial at the operator's side passes."""
    body = "".join(f"        {line}\n" for line in lines)
    return f"def answer():\n    if chairs := find('chair'):\n{body}    return []"


class Step(NamedTuple):
    command: Command
    sandboxes: frozenset[int]  # the agent's child processes, as it answered


class Body:
    def __init__(self, agent):
        self.pose, self.steps, self._frames = Pose(0, 0, 0), [], {}
        self._agent = psutil.Process(agent.pid)

    async def serve(self, connection):
        with contextlib.closing(link := Link(*await asyncio.open_connection(sock=connection))):
            await link.receive(Hello)
            await link.send(
                Welcome(intrinsics=LENS, period_s=PERIOD_S, clock_waits=False, smart_camera=True)
            )
            camera, results = SmartCamera(self._look), None
            while True:
                time_s = PERIOD_S * len(self.steps)
                frame = self._frames[time_s] = photograph([CHAIR, TABLE], *self.pose)
                await link.send(Sensed.of(Observation(time_s, self.pose, (frame,)), results))
                command = await link.receive(Command)
                self.steps.append(Step(command, frozenset(p.pid for p in self._agent.children())))
                results = command.jobs and camera.answer(command.jobs)
                self.pose = self.pose.after(command.twist, PERIOD_S)
                await asyncio.sleep(PERIOD_S / 2)

    async def until(self, is_done):
        while not (self.steps and is_done(self.steps[-1])):
            await asyncio.sleep(0.02)
        return self.steps[-1]

    def _look(self, job):
        if isinstance(job, Detect | Embed):
            image = self._frames[job.taken_s].rgb
            if box_px := getattr(job, "box_px", None):
                left, top, right, bottom = map(int, box_px)
                image = image[top:bottom, left:right]
            job = replace(job, image=image)
        return ColourWorker().run(job)


async def lines_told(team, *programs):
    """The second program is the LLM's correction of the first."""
    told = []
    with scripted_llm(*programs) as llm:
        programmer = Programmer(Chat(llm.url), tell=told.append)
        goal = await team.say(NO_READING, programmer=programmer)
        assert (await team.result(goal.id, programmer)).status == "not found"
    assert len(llm.requests) == 2
    assert told[-1].endswith("so no robot moves for it.")
    return [line for line in told if " on r0. " in line]


async def stop_during_a_runaway(team, body):
    """The one that calls the host for ever runs longest."""
    endless = on_a_robot("while True:", "    place(('near', chairs), ('left of', find(), 2))")
    with scripted_llm(endless) as llm:
        goal = await team.say(NO_READING, programmer=Programmer(Chat(llm.url)))
    await body.until(lambda step: goal.id in step.command.status.goals and step.sandboxes)
    assert (await team.stop()).acknowledged == ("r0",)
    stopped = await body.until(lambda step: step.command.status.paused)
    assert stopped.command.twist == Twist()
    await team.resume()
    result = await team.result(goal.id)
    assert "The program failed on r0. It was stopped after" in result.why
    pids = {pid for step in body.steps for pid in step.sandboxes}
    assert max(sum(pid in step.sandboxes for step in body.steps) for pid in pids) > 1


async def operate(covey, body, folder):
    async with join(folder / "team.toml", timeout_s=120) as team:
        await stop_during_a_runaway(team, body)

        loop, glutton = on_a_robot("while True:", "    pass"), on_a_robot("[0] * 10**9")
        first, second = await lines_told(team, loop, glutton)
        assert first == "The program failed on r0. It was stopped after computing for 1 s."
        assert second.endswith("program failed on r0. It was stopped for taking over 32 MiB.")

        with scripted_llm() as bystander:
            writer = on_a_robot(f"open({str(folder / 'mine.txt')!r}, 'w').write('lost')")
            address = ("127.0.0.1", bystander.server_port)
            caller = on_a_robot("import socket", f"socket.create_connection({address})")
            first, second = await lines_told(team, writer, caller)
        assert "no files, network or environment" in first
        assert "no files, network or environment" in second
        assert (folder / "mine.txt").read_text() == "kept"
        assert not bystander.requests

    right = "def answer():\n    return find('table')"
    with scripted_llm(on_a_robot("chairs[0].colour"), right) as llm:
        words = "say", "team.toml", "go to the chair", "--wait", "--json", "--llm", llm.url
        say = covey(*words, env=os.environ | {KEY_VARIABLE: KEY})
        out, err = await asyncio.to_thread(say.communicate)
    assert say.returncode == 0, err
    assert "AttributeError" in llm.requests[1]["messages"][-1]["content"]
    assert llm.headers[1]["Authorization"].endswith(KEY)
    assert "The error goes back to the LLM." in err
    result = json.loads(out)
    assert result["status"] == "found"
    assert TABLE.box.grown(0.1).contains(result["claim"]["object"])


def test_programs_that_run_away_are_stopped_and_the_robot_goes_on(covey, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        endpoint = f"tcp/127.0.0.1:{spare.getsockname()[1]}"
    (tmp_path / "team.toml").write_text(f'team.connect = ["{endpoint}"]\n')
    (tmp_path / "mine.txt").write_text("kept")

    async def run(server):
        body = Body(agent)
        serving = asyncio.create_task(body.serve((await asyncio.to_thread(server.accept))[0]))
        await body.until(lambda step: step.command.status.goals.get("first") == "found")
        await operate(covey, body, tmp_path)
        assert not serving.done()

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)
        (tmp_path / "r0.toml").write_text(
            f'name = "r0"\nframe = "lab"\nperception.device = "body"\n'
            f'body.port = {server.getsockname()[1]}\nteam.listen = ["{endpoint}"]\n'
            'goals = [{find = "chair", id = "first"}]\n'
        )
        agent = covey("agent", "r0.toml")
        asyncio.run(asyncio.wait_for(run(server), PATIENCE_S))

    agent.terminate()
    assert "Traceback" not in agent.communicate()[1]
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "r0").rglob("*.*"))
