"""What is amiss with a robot, as far as its mind can tell."""

import math
from collections import deque
from collections.abc import Iterator, Sequence

from covey.agent import duty
from covey.agent.config import RobotConfig
from covey.agent.decision import Status
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.coordination.intents import Intent, Stage
from covey.coordination.reports import line
from covey.coordination.search import State
from covey.core.sensors import Observation, Rig
from covey.perception.jobs import Job, Result

_SILENT_S = 3.0
_SLOW_S = 5.0  # from a job to its result
_LATELY_S = 30.0  # for how long a passing trouble is shown
_TRAFFIC_WINDOW_S = 5.0
_BUDGET_USED_UP = 0.9
_FAULTS = (
    *("stale ", duty.FROZEN_ODOMETRY, duty.ZONES_NOT_PLACED, duty.HELD),
    *(duty.ISOLATED, duty.RETURNED_ALONE, duty.LOW_BATTERY, duty.TIME_LIMIT),
)


class Health:
    def __init__(self, config: RobotConfig, rig: Rig, radio: Radio, knowledge: Knowledge) -> None:
        self.battery: float | None = None
        self._budget_bytes_per_s = config.team.budget_bytes_per_s
        self._radio = radio
        self._knowledge = knowledge
        self._now_s = 0.0
        self._sensors = [f"camera {n}" for n in range(len(rig.eyes))]
        self._sensors += [f"lidar {n}" for n in range(len(rig.lidars))]
        self._read_s: dict[str, float] = {}  # by sensor
        self._asked_s: dict[int, float] = {}  # by job id
        self._answered: list[int] = []  # in this step
        self._slow_s = self._dropped_s = -math.inf  # when it last was, and last did
        self._waited_s = 0.0  # on that occasion
        self._dropped = radio.malformed
        self._sent: deque[tuple[float, int]] = deque()  # when, and how many bytes by then

    @property
    def sent_bytes_per_s(self) -> float:
        (since_s, before), (now_s, by_now) = self._sent[0], self._sent[-1]
        return round((by_now - before) / (now_s - since_s)) if now_s > since_s else 0

    def sense(self, observation: Observation) -> None:
        if observation.battery is not None and not math.isnan(observation.battery):
            self.battery = round(min(max(observation.battery, 0.0), 1.0), 2)
        read = [f"camera {frame.eye}" for frame in observation.frames]
        read += [f"lidar {scan.lidar}" for scan in observation.scans]
        self._read_s |= dict.fromkeys(read, observation.time_s)

    def accept(self, results: Sequence[Result]) -> None:
        self._answered += [result.id for result in results]

    def review(self, now_s: float, jobs: Sequence[Job]) -> None:
        if now_s < self._now_s:  # its clock has stepped back
            self._sent.clear()
            self._slow_s = self._dropped_s = -math.inf
        self._now_s = now_s
        for sensor in self._sensors:
            self._read_s.setdefault(sensor, now_s)
        if (waited_s := now_s - min(self._asked_s.values(), default=now_s)) > _SLOW_S:
            self._slow_s, self._waited_s = now_s, waited_s
        while self._answered:
            self._asked_s.pop(self._answered.pop(), None)
        self._asked_s |= {job.id: now_s for job in jobs}
        if self._radio.malformed > self._dropped:
            self._dropped, self._dropped_s = self._radio.malformed, now_s
        self._sent.append((now_s, self._radio.replica.bytes_sent))
        while len(self._sent) > 2 and now_s - self._sent[1][0] >= _TRAFFIC_WINDOW_S:
            self._sent.popleft()

    def troubles(self, intent: Intent | None, status: Status) -> tuple[str, ...]:
        return tuple(map(line, (*_of_its_work(intent, status), *self._of_its_parts())))

    def _of_its_parts(self) -> Iterator[str]:
        now_s, placements = self._now_s, self._knowledge.placements
        for sensor, read_s in self._read_s.items():
            if now_s - read_s > _SILENT_S:
                yield f"No reading from {sensor} for {now_s - read_s:.0f} s."
        if now_s - self._slow_s < _LATELY_S:
            yield f"Slow inference: it has waited {self._waited_s:.0f} s for its models."
        heard = self._radio.live(now_s).items()
        if apart := [name for name, (intent, _) in heard if intent.frame not in placements]:
            yield f"Not aligned with {', '.join(apart)}, so they share no map."
        if now_s - self._dropped_s < _LATELY_S:
            yield f"Dropping unreadable messages, {self._dropped} so far. Its log says why."
        if self.sent_bytes_per_s >= _BUDGET_USED_UP * self._budget_bytes_per_s:
            yield "Its radio's budget is used up, so what it shares is late."


def _of_its_work(intent: Intent | None, status: Status) -> Iterator[str]:
    if (cause := status.paused or status.returning) and cause.startswith(_FAULTS):
        advice = duty.advice_on(cause) if status.paused else "It is going back to its start."
        yield f"{cause[0].upper()}{cause[1:]}. {advice}"
    errand = intent.errand if intent else None
    if errand and errand.stage in (Stage.NO_WAY, Stage.NOT_ALIGNED, Stage.FORBIDDEN):
        yield f"Sent somewhere, but {errand}."
    elif status.state is State.STUCK:
        yield "Stuck: it knows no way to where it should go."
