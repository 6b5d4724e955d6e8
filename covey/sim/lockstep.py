"""A team of real minds in one process, over a link that loses nothing. It repeats exactly."""

from collections.abc import Callable, Mapping, Sequence

from covey.agent.aligner import Match
from covey.agent.config import RobotConfig
from covey.agent.mind import Mind, Status
from covey.comms.replica import Replica
from covey.core.goals import Goal
from covey.perception.jobs import Job, Result
from covey.sim.world import TICK_S, World

RunJob = Callable[[Job], Result]


class Lockstep:
    """What a robot sends on one tick is heard on the next, and its jobs are done by then too."""

    def __init__(
        self,
        world: World,
        configs: Sequence[RobotConfig],
        workers: Mapping[str, RunJob],
        goals: Sequence[Goal] = (),
        seed: int = 0,
    ) -> None:
        """Only the first robot is given the goals. The others hear of them."""
        self.world = world
        self.minds = {
            config.name: Mind(
                config,
                goals if number == 0 else (),
                Replica(config.name, (seed << 8) + number + 1, config.team.budget_bytes_per_s),
                world.lens,
                TICK_S,
            )
            for number, config in enumerate(configs)
        }
        self.statuses: dict[str, Status] = {}
        self.bytes_sent = dict.fromkeys(self.minds, 0)
        self._workers = workers
        self._inboxes: dict[str, list[bytes]] = {name: [] for name in self.minds}
        self._results: dict[str, list[Result]] = {name: [] for name in self.minds}
        self._matches: dict[str, list[Match]] = {name: [] for name in self.minds}

    def tick(self) -> None:
        inboxes, self._inboxes = self._inboxes, {name: [] for name in self.minds}
        twists = {}
        for name, mind in self.minds.items():
            done = self._results[name], self._matches[name]
            decision = mind.step(self.world.observe(name), inboxes[name], *done)
            self._matches[name] = [comparison.run() for comparison in decision.comparisons]
            self._results[name] = [self._workers[name](job) for job in decision.jobs]
            self.statuses[name] = decision.status
            twists[name] = decision.twist
            for packet in decision.packets:
                for other, inbox in self._inboxes.items():
                    if other != name and packet.to in (None, other):
                        inbox.append(packet.data)
                        self.bytes_sent[name] += len(packet.data)
        self.world.advance(twists)
