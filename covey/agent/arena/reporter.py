"""What a robot in an arena tells operators, in the journal that any robot keeps."""

import math

from covey.agent.arena.tracking import Tracking
from covey.agent.config import RobotConfig
from covey.agent.decision import Status
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.agent.reporter.chronicle import Chronicle
from covey.agent.reporter.explanation import under_orders
from covey.agent.reporter.health import Health
from covey.agent.reporter.journal import Journal
from covey.agent.reporter.setup import setup_of
from covey.coordination.intents import Intent
from covey.coordination.reports import Report, line
from covey.coordination.search import State
from covey.core.sensors import Observation, Rig

_REPORT_EVERY_S = 0.95  # while an operator is watching
_IGNORES = ("It follows only the sentence that it started with, and looks for no goals.",)


class ArenaReporter:
    """It serves one mission."""

    def __init__(self, config: RobotConfig, rig: Rig, radio: Radio, known: Knowledge) -> None:
        self._radio, self._known = radio, known
        self._journal = Journal(radio.replica, known.mission.name, known.frame)
        self._chronicle = radio.witness = Chronicle(self._journal, known.voxels, config.chassis)
        self._health = Health(config, rig, radio, known)
        self._reported_s = -math.inf
        self._journal.write("setup", setup_of(config))

    def tell(
        self, observation: Observation, intent: Intent, status: Status, tracking: Tracking
    ) -> None:
        now_s, radio, health = observation.time_s, self._radio, self._health
        health.sense(observation)
        health.review(now_s, ())
        why = line(under_orders(status, status.errand) or _at_work(status.state, tracking))
        self._chronicle.step(now_s, intent, status, why)
        if radio.inquiries(now_s) and abs(now_s - self._reported_s) >= _REPORT_EVERY_S:
            self._reported_s, robots = now_s, radio.live(now_s)
            report = Report(
                time_s=now_s,
                why=why,
                goals={},
                frontiers=(),
                battery=health.battery,
                sent_bytes_per_s=health.sent_bytes_per_s,
                neighbours=tuple(n for n in radio.replica.neighbours(now_s) if n in robots),
                troubles=health.troubles(intent, status) + _IGNORES * bool(self._known.board.goals),
            )
            self._journal.write("report", report)


def _at_work(state: State, tracking: Tracking) -> str:
    if state is State.STARTING:
        return "Listening for its team before it sets off."
    if state is State.WORKING:
        return f"Its GRU awaits {' or '.join(tracking.awaited_events) or 'nothing'}."
    return "Its GRU says that the mission is done." if tracking.belief.is_final else "No mission."
