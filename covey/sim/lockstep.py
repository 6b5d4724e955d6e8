"""A team of real minds in one process, whose link has only the faults given. It repeats exactly."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from covey.agent.config import RobotConfig
from covey.agent.decision import NOTHING_DONE, Decision, Done, Status, Vitals
from covey.agent.mind import Mind
from covey.comms.interference import Interference, Probe
from covey.comms.records import Packet, Saved, Stream
from covey.comms.replica import Replica
from covey.coordination.notes import PlanNote
from covey.coordination.strategies import strategy_named
from covey.coordination.strategy import Strategy
from covey.core.goals import Goal
from covey.models.vlm import Answerer
from covey.perception.jobs import Job, Result
from covey.sim.faults import Fault, Kind
from covey.sim.meters import Meters
from covey.sim.schedule import Schedule
from covey.sim.world import TICK_S, World

RunJob = Callable[[Job], Result]


@dataclass
class _Process:
    """What a robot's shell would hold between steps."""

    probe: Probe
    inbox: list[bytes] = field(default_factory=list)
    done: Done = NOTHING_DONE


class Lockstep:
    """What a robot sends on one tick is heard on the next, and its jobs are done by then too.

    So time stands still while a VLM thinks, for as long as its timeout allows.
    """

    def __init__(
        self,
        world: World,
        configs: Sequence[RobotConfig],
        workers: Mapping[str, RunJob],
        goals: Sequence[Goal | PlanNote] = (),
        seed: int = 0,
        faults: Sequence[Fault] = (),
        strategy_for: Callable[[str], Strategy] = strategy_named,
    ) -> None:
        self.world = world
        self.schedule = Schedule(faults, world, seed)
        self.meters = Meters(self.schedule)
        self.minds: dict[str, Mind] = {}  # a dead robot's is as it was left
        self.statuses: dict[str, Status] = {}  # of the living, as they last said
        self.vitals: dict[str, Vitals] = {}  # of each robot's last step
        self.stepped: list[str] = []  # on the last tick
        self.sent: list[Packet] = []  # by those, on that tick
        self._configs = {config.name: config for config in configs}
        self._workers = workers
        self._strategy_for = strategy_for
        self._answerers = {each.name: Answerer(each.vlm) for each in configs if each.vlm}
        self._processes: dict[str, _Process] = {}
        self._disks: dict[str, list[Saved]] = {name: [] for name in self._configs}
        self._goals: Sequence[Goal | PlanNote] = ()
        for number, name in enumerate(self._configs):
            self._start(name, (seed << 8) + number + 1)
        self.assign(goals)

    @property
    def bytes_sent(self) -> dict[str, int]:
        return {name: self.meters.traffic[name].bytes_sent for name in self.minds}

    def assign(self, goals: Sequence[Goal | PlanNote]) -> None:
        """Give one robot these goals in place of the last. The others hear of them."""
        mind = self.minds[self.schedule.operators_robot]
        for old in self._goals:
            mind.knowledge.board.cancel_goal(old.id)
        for goal in goals:
            mind.knowledge.board.post_goal(goal)
        mind.radio.write_changes(Stream.BOARD)  # so that they outlast a restart
        self._goals = goals

    def tick(self) -> None:
        self._suffer_faults()
        decisions = {name: self._step(name) for name in self.schedule.awake}
        self.stepped = list(decisions)
        self.sent = [packet for decision in decisions.values() for packet in decision.packets]
        for name, decision in decisions.items():
            self.statuses[name] = decision.status
            for packet in decision.packets:
                self._deliver(packet, name)
        readings = {name: self._processes[name].probe.read() for name in decisions}
        self.meters.note(self.statuses, readings)
        self.world.advance({name: decision.twist for name, decision in decisions.items()})

    def _suffer_faults(self) -> None:
        for blow in self.schedule.strike(self.statuses):
            if blow.robot and blow.fault.kind is Kind.KILL:
                self.statuses.pop(blow.robot, None)
            elif blow.robot and blow.fault.kind is Kind.RESTART:
                earlier = self.minds[blow.robot].radio.replica
                self._disks[blow.robot] += earlier.take_unsaved()
                self._start(blow.robot, (earlier.incarnation + 2**56) % 2**64)

    def _start(self, name: str, incarnation: int) -> None:
        config = self._configs[name]
        replica = Replica(name, incarnation, config.team.budget_bytes_per_s)
        replica.restore(self._disks[name])
        rig = self.world.rig(name)
        self.minds[name] = Mind(config, (), replica, rig, TICK_S, self._strategy_for)
        self._processes[name] = _Process(Probe(replica, Interference()))

    def _step(self, name: str) -> Decision:
        process = self._processes[name]
        interference = process.probe.interference
        interference.impose(self.schedule.conditions(name))
        heard, process.inbox = interference.survivors(process.inbox), []
        observation = self.world.observe(name)
        mind, began_s = self.minds[name], time.thread_time()
        decision = mind.step(observation, heard, process.done)
        self.vitals[name] = mind.vitals(time.thread_time() - began_s)
        process.done = Done(
            rans=[run.run() for run in decision.runs],
            matches=[comparison.run() for comparison in decision.comparisons],
            results=[self._workers[name](job) for job in decision.jobs],
            answers=[self._answerers[name].answer(each) for each in decision.questions],
        )
        return decision

    def _deliver(self, packet: Packet, sender: str) -> None:
        """A frozen robot finds its messages waiting, as it would in a socket."""
        for name in self.schedule.living:
            if name != sender and packet.to in (None, name):
                self._processes[name].inbox.append(packet.data)
