"""The real shell, mind and disk in this process, with a body that stands among coloured boxes."""

import asyncio
import threading
from contextlib import nullcontext, suppress

import pytest

from covey.agent.config import BodyAddress, Perception, RobotConfig, Team
from covey.agent.inference import Background
from covey.agent.logbook import load_logbook
from covey.agent.startup import run_agent
from covey.comms.disk import Disk
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.core.geometry import Box, Pose
from covey.core.sensors import Camera, Eye, Observation, Rig
from tests.perception.stage import LENS, ColourWorker, Prop, goal, photograph

TABLE = Prop("table", Box((2.5, 0.0, 0.35), (0.8, 1.0, 0.7)))
PATIENCE_S = 60.0


class Body:
    """It calls `end` after `ticks`, or once a status meets `until`."""

    rig, period_s, clock_waits = Rig((Eye(Camera(), LENS),)), 0.5, True

    def __init__(self, ticks, end, until=lambda status: False, sees_from_start=True):
        self.statuses = []
        self._pose = Pose(0, 0, 0)
        self._ticks, self._end, self._until = ticks, end, until
        self._sees_from_start = sees_from_start

    async def observe(self):
        if len(self.statuses) == self._ticks or any(map(self._until, self.statuses)):
            return await self._end()
        is_in_sight = self._sees_from_start or self._pose.xy != (0, 0)
        frame = photograph([TABLE] * is_in_sight, *self._pose)
        return Observation(len(self.statuses) * self.period_s, self._pose, (frame,))

    async def act(self, decision):
        self._pose = self._pose.after(decision.twist, self.period_s)
        self.statuses.append(decision.status)

    def smart_camera(self):
        return Background(ColourWorker().run, self.clock_waits)


class Air:
    """Nobody is there to hear."""

    def __init__(self, on_send=lambda packet: None):
        self.send, self.drain = on_send, list


async def interrupt():
    asyncio.current_task().cancel()  # as asyncio.run does on Ctrl-C
    await asyncio.sleep(PATIENCE_S)


async def fail():
    raise RuntimeError("the camera fell off")


def run(folder, body, wanted="canoe", air=None, incarnation=1, **team):
    config = RobotConfig(
        name="r0",
        frame="lab",
        body=BodyAddress(port=1),
        team=Team(**team),
        perception=Perception(device="body"),
    )
    replica, links = Replica("r0", incarnation), (nullcontext(air or Air()), nullcontext(body))
    with suppress(asyncio.CancelledError):
        asyncio.run(run_agent(config, [goal(wanted)], replica, *links, folder))
    return replica


@pytest.mark.parametrize("end", [interrupt, fail])
def test_however_it_ends_even_what_was_not_yet_shared_is_saved(tmp_path, end):
    with pytest.raises(RuntimeError, match="fell off") if end is fail else nullcontext():
        run(tmp_path, Body(3, end))  # it has mapped one frame, and no round of sharing has come
    assert any(record.stream is Stream.VOXELS for record in load_logbook(tmp_path)[1])


def test_a_goal_is_on_disk_before_anything_is_sent(tmp_path, monkeypatch):
    monkeypatch.setattr("covey.agent.shell._SAVE_GOAL_S", PATIENCE_S)  # for a busy machine
    on_disk = []
    run(tmp_path, Body(1, interrupt), air=Air(lambda _: on_disk.append(load_logbook(tmp_path)[1])))
    assert any(record.key.endswith("goal/canoe") for record in on_disk[0])


def test_a_stalled_disk_stops_neither_the_robot_nor_its_exit(tmp_path, monkeypatch, caplog):
    moving, saved = threading.Event(), []
    monkeypatch.setattr(Disk, "save", lambda *_: saved.append(moving.wait(PATIENCE_S)))
    body = Body(6, interrupt)
    run(tmp_path, body)
    assert (len(body.statuses), saved) == (6, [])
    assert "Stopped before the latest records were saved" in caplog.text
    moving.set()


def test_only_a_mission_that_builds_on_another_has_its_objects_and_none_has_its_goals(tmp_path):
    run(tmp_path, Body(16, interrupt), mission="monday")

    # The table no longer shows from the start, so only what was saved can lead straight to it.
    fresh = Body(40, interrupt, lambda now: now.state != "starting", sees_from_start=False)
    heir = Body(40, interrupt, lambda now: now.state == "finished", sees_from_start=False)
    run(tmp_path, fresh, "table", incarnation=2, mission="tuesday")
    run(tmp_path, heir, "table", incarnation=3, mission="friday", builds_on=["monday"])
    assert {status.state for status in fresh.statuses} == {"starting", "exploring"}
    assert next(each.state for each in heir.statuses if each.state != "starting") == "inspecting"
    assert fresh.statuses[-1].goals == {"table": "searching"}
    assert heir.statuses[-1].goals == {"table": "found"}
