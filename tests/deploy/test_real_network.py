"""`covey agent` on hosts of their own, which are told nothing of each other's addresses."""

import asyncio
import subprocess
import sys
from contextlib import AsyncExitStack, ExitStack

from covey.agent.config import BodyAddress, GoalEntry, Perception, RobotConfig, Team, save_settings
from covey.agent.logbook import load_logbook
from covey.comms.authority import make_team
from covey.comms.records import Stream
from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.deploy.link import Command, Hello, Link, Sensed, Welcome
from covey.deploy.smart_camera import SmartCamera
from covey.sim.render import Renderer
from covey.sim.world import TICK_S, Robot, World
from tests.deploy.namespaces import lan_of
from tests.harness import SMALL_LENS, rooms
from tests.scripted import BlindWorker

PATIENCE_S = 300  # the first run compiles
STARTS = {"r0": Pose(1, 1, 0), "r1": Pose(3, 1, 0), "r2": Pose(2, 3, 0)}
GOALS = {"r0": (GoalEntry(id="canoe", find="canoe"),), "r2": (GoalEntry(id="harp", find="harp"),)}


class Bodies:
    """The simulator's robots, in an empty room, each served to the agent on its own host."""

    def __init__(self):
        scene = rooms((0, 0, 4, 4))
        robots = [Robot(name, Chassis(), Camera(), start) for name, start in STARTS.items()]
        self.world = World(scene, Renderer(scene), robots, seed=0, lens=SMALL_LENS)
        self.goals_known = {}
        self._cameras = {name: SmartCamera(BlindWorker().run) for name in STARTS}
        self._links = {}
        self._results = {}

    async def greet(self, reader, writer):
        link = Link(reader, writer)
        hello = await link.receive(Hello)
        await link.send(
            Welcome(intrinsics=SMALL_LENS, period_s=TICK_S, clock_waits=True, smart_camera=True)
        )
        self._links[hello.name] = link

    def are_linked(self):
        return self._links.keys() == STARTS.keys()

    async def tick(self):
        for name, link in self._links.items():
            await link.send(Sensed.of(self.world.observe(name), self._results.pop(name, None)))
        commands = {name: await link.receive(Command) for name, link in self._links.items()}
        for name, command in commands.items():
            self.goals_known[name] = set(command.status.goals)
            if command.jobs:
                self._results[name] = self._cameras[name].answer(command.jobs)
        self.world.advance({name: command.twist for name, command in commands.items()})

    def close(self):
        for link in self._links.values():
            link.close()


def start_agent(lan, name, body_port, folder):
    config = RobotConfig(
        name=name,
        frame="room",
        body=BodyAddress(port=body_port),
        team=Team(multicast=True, keys=f"keys/{name}"),
        perception=Perception(device="body"),
        goals=GOALS.get(name, ()),
    )
    save_settings(config, path := folder / f"{name}.toml")
    return subprocess.Popen(lan.on(name, sys.executable, "-m", "covey", "agent", str(path)))


async def partition_and_heal(lan, servers, agents):
    bodies = Bodies()

    async def until(condition, ticking=True):
        while not condition():
            assert all(agent.poll() is None for agent in agents)
            await asyncio.gather(asyncio.sleep(TICK_S), *([bodies.tick()] if ticking else []))

    def all_have_met():
        return all(lan.peers(name) == STARTS.keys() - {name} for name in STARTS)

    async with AsyncExitStack() as stack, asyncio.timeout(PATIENCE_S):
        for server in servers:
            await stack.enter_async_context(await asyncio.start_server(bodies.greet, sock=server))
        stack.callback(bodies.close)

        # Goals are posted with the first frame, so there is none until r2 is cut off.
        await until(lambda: bodies.are_linked() and all_have_met(), ticking=False)
        lan.impair(loss=0.1, cut_off="r2")
        await until(lambda: bodies.goals_known.get("r1") and bodies.world.ticks >= 10)
        await until(lambda: not lan.peers("r2"))
        assert bodies.goals_known == {"r0": {"canoe"}, "r1": {"canoe"}, "r2": {"harp"}}

        lan.impair(loss=0.1)
        await until(lambda: all(len(known) == 2 for known in bodies.goals_known.values()))

        lan.impair()
        healed = bodies.world.ticks
        await until(lambda: bodies.world.ticks >= healed + 4 and all_have_met())


def test_agents_meet_by_multicast_and_agree_after_loss_and_a_partition(tmp_path):
    make_team(tmp_path / "keys", "covey", STARTS)
    with lan_of(STARTS) as lan, ExitStack() as stack:
        servers = [stack.enter_context(lan.listen(name)) for name in STARTS]
        agents = []
        for name, server in zip(STARTS, servers, strict=True):
            agents.append(start_agent(lan, name, server.getsockname()[1], tmp_path))
            stack.enter_context(agents[-1])
            stack.callback(agents[-1].kill)
        asyncio.run(partition_and_heal(lan, servers, agents))
        assert [agent.wait(PATIENCE_S) for agent in agents] == [0, 0, 0]

    logbooks = [load_logbook(tmp_path / name) for name in STARTS]
    assert len({(summary.map_digest, summary.board_digest) for summary, _ in logbooks}) == 1
    for _, records in logbooks:
        assert {each.author for each in records if each.stream is Stream.VOXELS} == STARTS.keys()
