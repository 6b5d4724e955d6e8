"""A simulated robot under the real governor, on a clock of our own, with or without a mind."""

from dataclasses import replace

from pydantic import TypeAdapter

from covey.agent.config import Hardware, RobotConfig
from covey.agent.decision import Done
from covey.agent.mind import Mind
from covey.comms.replica import Replica
from covey.coordination.intents import Intent
from covey.coordination.notes import Resume, decode
from covey.core.geometry import Twist
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.core.zones import Zones
from covey.deploy.driver import Command, Fix
from covey.deploy.hardware.governor import LEASE_S, TICK_S, Governor, Lease
from covey.deploy.hardware.process import PERIOD_S
from covey.deploy.hardware.unread import Unread
from covey.navigation.viewpoints import Viewpoint
from tests.harness import ABSENT, world_of
from tests.scripted import BlindWorker

LOOKS_DOWN = Camera(height_m=0.5, pitch_rad=0.5)
ROUND = Chassis(), LOOKS_DOWN
NO_ZONES = Zones()


class Base:
    """Poses come at 20 Hz, and readings at 5 Hz. It is told `wanted` on every tick, if anything."""

    def __init__(self, scene, start, build=ROUND, zones=NO_ZONES):
        self.world = world_of(scene, [start], [build])
        self.robot, self.rig = self.world.robots["r0"], self.world.rig("r0")
        self.governor = Governor(self.robot.chassis, zones, self.rig, 0.0)
        self.unread = Unread(self.rig)
        self.sent = []  # a Command or None for each tick
        self.wanted = None
        self.joystick = Twist()
        self.clock_ahead_s = 19 * 86_400.0
        self.bend_fix = self.bend_observation = lambda reading: reading

    @property
    def now_s(self):
        return len(self.sent) * TICK_S

    def run(self, seconds, until=lambda: False):
        for _ in range(round(seconds / TICK_S)):
            self.tick()
            if until():
                return True
        return False

    def time_to_stop_s(self):
        began_s = self.now_s
        assert any(self.sent[-1].twist)
        assert self.run(3, lambda: not any(self.sent[-1].twist))
        return self.now_s - began_s

    def tick(self):
        now_s, stamp_s = self.now_s, self.now_s + self.clock_ahead_s
        self.governor.locate(self.bend_fix(Fix(stamp_s, self.robot.odometry.pose)), now_s)
        if len(self.sent) % 4 == 0:
            seen = self.bend_observation(restamped(self.world.observe("r0"), stamp_s))
            if seen and self.governor.see(seen, now_s):
                self.unread.add(seen)
        self.think()
        self.sent.append(command := self.governor.command(now_s))
        self.world.advance({"r0": command.twist if command else self.joystick}, TICK_S)

    def think(self):
        if self.wanted is not None:
            self.governor.lease(Lease(Command(self.wanted), self.now_s + LEASE_S, False))

    def freeze_odometry(self):
        """Its stamps go on, and every reading comes with the same pose."""
        stuck = self.world.observe("r0")
        self.bend_fix = lambda fix: fix._replace(pose=stuck.pose)
        self.bend_observation = lambda seen: replace(
            seen,
            pose=stuck.pose,
            frames=tuple(
                replace(new, world_from_camera=old.world_from_camera)
                for new, old in zip(seen.frames, stuck.frames, strict=True)
            ),
            scans=tuple(
                replace(new, world_from_lidar=old.world_from_lidar)
                for new, old in zip(seen.scans, stuck.scans, strict=True)
            ),
        )

    def mend(self):
        self.bend_fix = self.bend_observation = lambda reading: reading


class Minded(Base):
    """Each step of the mind takes `thinking_s`. A listener hears what it announces."""

    def __init__(self, scene, start, build=ROUND, thinking_s=0.1, start_pose=None, **safety):
        chassis, safety = build[0], {"start_paused": False} | safety
        body = Hardware(kind="any")
        config = RobotConfig(
            name="r0", frame="lab", start_pose=start_pose, body=body, chassis=chassis, safety=safety
        )
        super().__init__(scene, start, build, config.safety.zones)
        self.mind = Mind(config, [ABSENT], Replica("r0", 1), self.rig, PERIOD_S)
        self.thinking_s = thinking_s
        self.status = None
        self._listener = Replica("listener", 2)
        self._results, self._decision = [], None
        self._asks_s = self._decides_s = 0.0

    @property
    def intent(self):
        return decode(TypeAdapter(Intent), self._listener.intents(self.now_s)["r0"].payload)

    def resume(self):
        board = self.mind.knowledge.board
        board.post(Resume(id=f"go{len(self.sent)}", clears=[s.id for s in board.orders.in_force()]))

    def is_commanded(self):
        return bool(self.sent[-1] and any(self.sent[-1].twist))

    def send(self, point):
        self.mind.search.step = lambda situation: Viewpoint(point, (point[0] + 0.01, point[1]))

    def think(self):
        now_s = self.now_s
        if self._decision and now_s >= self._decides_s:
            decision, self._decision = self._decision, None
            self.governor.lease(Lease.of(decision, now_s))
            self.status, self._results = decision.status, [*map(BlindWorker().run, decision.jobs)]
            for packet in decision.packets:
                self._listener.receive(packet.data, now_s)
        if not self._decision and now_s >= self._asks_s + (0 if self.unread else 0.4):
            seen = self.unread.take(now_s)
            feedback = self.governor.feedback(now_s, seen is not None)
            step = self.mind.step if seen else self.mind.wait
            self._decision = step(seen or now_s, (), Done(self._results), feedback)
            self._asks_s, self._decides_s = now_s + PERIOD_S, now_s + self.thinking_s


def restamped(observation, stamp_s):
    return replace(
        observation,
        time_s=stamp_s,
        frames=tuple(replace(frame, taken_s=stamp_s) for frame in observation.frames),
        scans=tuple(replace(scan, taken_s=stamp_s) for scan in observation.scans),
    )
