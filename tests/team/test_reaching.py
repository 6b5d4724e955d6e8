"""The handle on real transports, against a bare replica that can go deaf or be switched off."""

import asyncio
import random
import subprocess
import sys
import threading
import time
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress

import pytest
import tomli_w

from covey import team as api
from covey.agent.config import Team
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.agent.team_link import connect_team
from covey.comms.authority import Member, Role, add_members, make_team
from covey.comms.keys import load_keys
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import GoalNote, Start
from covey.sim.broker import running_broker
from covey.sim.processes import LOOPBACK, free_ports
from covey.team import CoveyError, InputError, join
from covey.team.mosaic import Mosaic
from covey.team.visit import Visit
from tests.comms.links import PATIENCE_S, run, until
from tests.team.authors import Author


class Robot:
    """It holds records and heeds orders, and does no work."""

    def __init__(self, folder, stack, transport="zenoh", secure=False):
        self._keys, keys = None, folder / "keys"
        if secure:
            make_team(keys, "covey", ["r0"])
            add_members(keys, [Member("hub", Role.BROKER), Member("ann", Role.OPERATOR)])
            self._keys = load_keys(keys / "r0")
        if transport == "mqtt":
            broker = running_broker(keys=keys / "hub" if secure else None)
            table = {"broker": stack.enter_context(broker)}
        else:
            table = {"listen": [f"{'tls' if secure else 'tcp'}/{LOOPBACK}:{free_ports(1)[0]}"]}
        table |= {"transport": transport} | ({"keys": "keys/ann"} if secure else {})
        self.config, self._team = folder / "team.toml", Team(**table)
        self.config.write_text(tomli_w.dumps({"team": table}))
        self.is_deaf, self.unheard, self._runs = False, [], 0

    @asynccontextmanager
    async def running(self):
        self._runs += 1
        self.knowledge = Knowledge("r0", self._team, "site", 5.0)
        self.radio = Radio(Replica("r0", self._runs, keys=self._keys), self.knowledge)
        start = Start(id="r0.0", pose=(0, 0, 0), time_s=0, camera_height_m=1, slope=1)
        self.knowledge.post(start)
        async with connect_team(self._team, "r0", self._keys) as transport:
            living = asyncio.create_task(self._live(transport))
            yield self
            living.cancel()
            with suppress(asyncio.CancelledError):
                await living

    async def _live(self, transport):
        clock = asyncio.get_running_loop().time
        while True:
            self.unheard += transport.drain()
            if not self.is_deaf:
                heard, self.unheard = self.unheard, []
                self.radio.listen(heard, clock())
            said = Author("r0", "site").heard(heeds=self.knowledge.board.latest_orders)
            for packet in self.radio.speak(said["r0"][0], clock()):
                transport.send(packet)
            await asyncio.sleep(0.1)


@pytest.fixture
def robot_with(tmp_path):
    with ExitStack() as stack:
        yield lambda *options: Robot(tmp_path, stack, *options)


def be_impatient(team):
    """Joining is given long, for a busy machine. A wait that is meant to fail is not."""
    team._pump._visit.timeout_s = team._timeout_s = 1.0


@pytest.mark.parametrize("secure", [False, True])
@pytest.mark.parametrize("transport", ["zenoh", "mqtt"])
def test_two_consoles_with_one_config_and_key_see_each_others_work(
    request, robot_with, transport, secure
):
    if transport == "mqtt":
        request.getfixturevalue("mosquitto")

    async def scenario(robot):
        async with robot.running(), join(robot.config, timeout_s=PATIENCE_S) as one:
            async with join(robot.config, timeout_s=PATIENCE_S) as two:
                added = await asyncio.gather(one.add_goal("sofa"), two.add_goal("sofa"))
                await until(lambda: len(one.goals()) == len(two.goals()) == 2)
                assert {goal.id for goal in robot.knowledge.board.goals} == {g.id for g in added}
                await until(lambda: len(robot.radio.inquiries(time.monotonic())) == 2)
                stop = await two.stop()
            await until(lambda: one.snapshot().orders == (stop,))
            assert (stop.acknowledged, robot.radio.malformed) == (("r0",), 0)
            assert [each.name for each in one.snapshot().robots] == ["r0"]

    run(scenario(robot_with(transport, secure)))


def test_another_console_is_not_taken_for_a_robot_and_nothing_waits_for_the_next(
    mosquitto, robot_with
):
    async def scenario(robot):
        async with AsyncExitStack() as consoles:
            await outlast(robot, consoles)

    async def outlast(robot, consoles):
        async with robot.running():
            joining = [join(robot.config, timeout_s=PATIENCE_S) for _ in range(2)]
            one, two = [await consoles.enter_async_context(each) for each in joining]
            goal = await one.add_goal("sofa")
        await until(lambda: not one.snapshot().robots[0].is_live)
        be_impatient(one)
        with pytest.raises(CoveyError, match=r"not added\. No robot"):
            await one.add_goal("lamp")
        with pytest.raises(CoveyError, match=r"still open\. No robot"):
            await one.result(goal.id)
        assert (await one.stop()).unacknowledged == ("r0",)
        with pytest.raises(CoveyError, match="No robot of the team 'covey' answered"):
            async with join(robot.config, timeout_s=2):
                pass
        async with robot.running():
            await until(lambda: two.snapshot().robots[0].is_live)
            await until(lambda: robot.knowledge.board.orders.holding("r0"))
            assert [each.text for each in robot.knowledge.board.notes(GoalNote)] == ["sofa"]

    run(scenario(robot_with("mqtt")))


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_goal_that_is_not_confirmed_does_not_start_when_it_arrives(robot_with, is_interrupted):
    async def scenario(robot):
        async with robot.running(), join(robot.config, timeout_s=PATIENCE_S) as team:
            robot.is_deaf = True
            if is_interrupted:
                adding = asyncio.create_task(team.add_goal("sofa"))
                await until(team.goals)
                adding.cancel()
            else:
                be_impatient(team)
                with pytest.raises(CoveyError, match="withdrawn"):
                    await team.add_goal("sofa")
            await until(lambda: team.goals()[0].status == "cancelled")
            robot.is_deaf = False
            await until(lambda: robot.knowledge.board.notes(GoalNote))
            await until(lambda: not robot.knowledge.board.goals)

    run(scenario(robot_with()))


def test_a_stop_and_a_snapshot_do_not_wait_for_the_map(robot_with, monkeypatch):
    begun, may_end, updated = threading.Event(), threading.Event(), Mosaic.updated

    def slow(*arguments):
        begun.set()
        may_end.wait(PATIENCE_S)
        return updated(*arguments)

    async def scenario(robot):
        async with robot.running(), join(robot.config, timeout_s=PATIENCE_S) as team:
            mapping = asyncio.create_task(asyncio.to_thread(team.map))
            await until(begun.is_set)
            stop = await asyncio.to_thread(asyncio.run, team.stop("r0"))  # as a page's thread does
            assert (stop.acknowledged, team.snapshot().orders) == (("r0",), (stop,))
            assert not mapping.done()
            may_end.set()

    monkeypatch.setattr(Mosaic, "updated", slow)
    run(scenario(robot_with()))


def test_the_map_is_fetched_only_if_it_is_wanted(robot_with):
    async def scenario(robot):
        async with robot.running():
            (tile,) = Author("r0", "site").map((0, 0, 0))
            robot.radio.replica.write(Stream.VOXELS, tile.key, tile.payload)
            robot.radio.replica.poll(time.monotonic())  # so that it is not pushed to the console
            for with_map in (False, True):
                async with join(robot.config, timeout_s=PATIENCE_S, with_map=with_map) as team:
                    await team._pump.run(lambda visit: visit.catch_up(*visit.replica.streams))
                    await team.add_goal("sofa")
                    assert len(team.map().points) == with_map

    run(scenario(robot_with()))


def test_bad_input_is_named_and_leaving_ends_what_is_waiting(robot_with, tmp_path):
    async def scenario(robot):
        async with robot.running():
            async with join(robot.config, timeout_s=PATIENCE_S) as team:
                goal = await team.add_goal("photos/sofa")
                assert goal.photo is None
                for call, words in [
                    (team.add_goal(" "), "is empty"),
                    (team.add_goal("the sofa, then go home"), "is a mission"),
                    (team.say("tell me a joke"), "No robot moves"),
                    (team.say("the chair on your left", robot="r9"), "no robot 'r9'"),
                    (team.say(tmp_path / "absent.wav"), "absent.wav does not exist"),
                    (team.add_photo(b"words"), "picture"),
                    (team.add_photo(tmp_path / "absent.jpg"), "absent.jpg"),
                    (team.result(goal.id + "x"), f"Did you mean '{goal.id}'"),
                    (team.result(goal), "Give the goal's id"),
                    (team.cancel("other"), "no goal 'other'"),
                    (team.reject(goal.id), "no claim"),
                    (team.stop(["r0"]), "its own argument"),
                    (team.home("r0 r1"), "its own argument"),
                    (team.send("r0", (float("nan"), 0)), "not a place"),
                    (team.end_trial(), "it has no end"),
                ]:
                    with pytest.raises(InputError, match=words):
                        await call
                waiting = asyncio.create_task(team.result(goal.id))
                robot.is_deaf = True
                stopping = asyncio.create_task(team.stop())
                await until(lambda: team.snapshot().orders)
            for call in (waiting, stopping, team.resume()):
                with pytest.raises(CoveyError, match="has been left"):
                    await call
        with pytest.raises(InputError, match=r"absent\.toml"):
            async with join(tmp_path / "absent.toml"):
                pass
        await until(lambda: "pump" not in (thread.name for thread in threading.enumerate()))

    run(scenario(robot_with()))


def test_every_public_name_exists_and_none_is_loaded_by_a_stop():
    assert all(getattr(api, name).__name__ == name for name in api.__all__)
    check = "import sys, covey.team.operator; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_catching_up_does_not_end_with_a_robot_that_holds_less_than_another():
    async def scenario():
        clock = asyncio.get_running_loop().time
        rich, poor = Replica("r0", 1, budget_bytes_per_s=20_000), Replica("r1", 1)
        before = Replica("r0", 0)
        for number in range(10):
            before.write(Stream.VOXELS, f"tile/{number}", random.Random(number).randbytes(4000))
        rich.restore(before.take_unsaved())

        class Link:  # the robots do not hear each other
            def send(self, packet):
                for robot in rich, poor:
                    if packet.to in (None, robot.name):
                        robot.receive(packet.data, clock())

            def drain(self):
                return [packet.data for robot in (rich, poor) for packet in robot.poll(clock())]

        visitor = Replica("operator", 1, visiting=tuple(Stream))
        await Visit(Team(), visitor, Link(), PATIENCE_S).catch_up(*Stream)
        assert len(visitor.records(Stream.VOXELS)) == 10

    run(scenario())
