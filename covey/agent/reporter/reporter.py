"""What goes into the journal, and when."""

import math
from collections.abc import Sequence

from covey.agent.config import RobotConfig
from covey.agent.decision import Status
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.agent.reporter.chronicle import Chronicle
from covey.agent.reporter.explanation import explain
from covey.agent.reporter.health import Health
from covey.agent.reporter.heat_maps import HeatMaps
from covey.agent.reporter.journal import Journal
from covey.agent.reporter.pictures import Viewfinder
from covey.agent.reporter.reasons import considered
from covey.agent.reporter.setup import setup_of
from covey.coordination.intents import Intent
from covey.coordination.reports import Inquiry, Reasons, Report
from covey.coordination.search import Search
from covey.core.sensors import Observation, Rig
from covey.perception.jobs import Job, Result

_ANSWER_EVERY_S = 0.95  # at most, for each key
_RENEW_REPORT_S = 5.0  # while only its traffic changes
_MAX_FRONTIERS = 64


class Reporter:
    """It serves one mission in one frame."""

    def __init__(
        self, config: RobotConfig, rig: Rig, radio: Radio, knowledge: Knowledge, search: Search
    ) -> None:
        self._name = config.name
        self._radio = radio
        self._knowledge = knowledge
        self._search = search
        self._journal = Journal(radio.replica, knowledge.mission.name, knowledge.frame)
        self._chronicle = radio.witness = Chronicle(self._journal, knowledge.voxels, config.chassis)
        self._viewfinder = Viewfinder()
        self._health = Health(config, rig, radio, knowledge)
        self._heat_maps = HeatMaps(config.name)
        self._answered: dict[str, tuple[float, tuple[str, ...]]] = {}  # by key: when, and whom
        self._report: Report | None = None
        self._journal.write("setup", setup_of(config))

    def sense(self, observation: Observation) -> None:
        self._viewfinder.sense(observation)
        self._health.sense(observation)

    def accept(self, results: Sequence[Result]) -> None:
        self._viewfinder.accept(results)
        self._health.accept(results)

    def tell(
        self, now_s: float, intent: Intent | None, status: Status, jobs: Sequence[Job]
    ) -> None:
        """Once a step. `intent` is None until the robot has sensed something."""
        self._viewfinder.expect(jobs, now_s)
        self._health.review(now_s, jobs)
        why = explain(intent, status, self._search.task, self._knowledge.board.goals)
        self._chronicle.step(now_s, intent, status, why)
        self._heat_maps.review(now_s, self._knowledge.board, self._search.places)
        if inquiries := list(self._radio.inquiries(now_s).values()):
            self._keep_report_fresh(inquiries, now_s, intent, status, why)
            self._show_camera(inquiries, now_s, intent)
            self._give_reasons(inquiries, now_s)

    def _keep_report_fresh(
        self,
        inquiries: list[Inquiry],
        now_s: float,
        intent: Intent | None,
        status: Status,
        why: str,
    ) -> None:
        if (age_s := self._age_s("report", now_s)) < _ANSWER_EVERY_S:
            return
        ranked = sorted(self._search.appraisal.frontiers(), key=lambda frontier: -frontier[1])
        robots = self._radio.live(now_s)
        report = Report(
            time_s=now_s,
            why=why,
            goals=dict(status.goals),
            frontiers=tuple(
                (round(x, 2), round(y, 2), round(score, 2))
                for (x, y), score in ranked[:_MAX_FRONTIERS]
            ),
            battery=self._health.battery,
            sent_bytes_per_s=self._health.sent_bytes_per_s,
            neighbours=tuple(n for n in self._radio.replica.neighbours(now_s) if n in robots),
            troubles=self._health.troubles(intent, status),
        )
        is_news = self._report is None or _gist(report) != _gist(self._report)
        ids = tuple(each.inquiry for each in inquiries)
        if self._owes("report", ids, now_s) or is_news or age_s >= _RENEW_REPORT_S:
            self._answered["report"], self._report = (now_s, ids), report
            self._journal.write("report", report)

    def _show_camera(self, inquiries: list[Inquiry], now_s: float, intent: Intent | None) -> None:
        ids = tuple(each.inquiry for each in inquiries if self._name in each.cameras)
        if self._owes("camera", ids, now_s):
            self._answered["camera"] = now_s, ids
            view = self._viewfinder.view(ids, now_s, intent, self._knowledge.perceiver.objects)
            self._journal.write("camera", view)

    def _give_reasons(self, inquiries: list[Inquiry], now_s: float) -> None:
        for goal in self._knowledge.board.goals:
            name = f"reasons/{goal.id}"
            ids = tuple(each.inquiry for each in inquiries if goal.id in each.reasons)
            if self._owes(name, ids, now_s):
                self._answered[name] = now_s, ids
                heard = self._radio.teammates(now_s).items()
                weighed = self._search.weigh(goal, {n: i.bid for n, (i, _) in heard if i.bid})
                candidates = considered(weighed, self._knowledge.perceiver.crop)
                reasons = Reasons(goal_id=goal.id, inquiries=ids, candidates=candidates)
                self._journal.write(name, reasons)

    def _owes(self, name: str, ids: tuple[str, ...], now_s: float) -> bool:
        _, answered = self._answered.get(name, (0.0, ()))
        return not set(ids) <= set(answered) and self._age_s(name, now_s) >= _ANSWER_EVERY_S

    def _age_s(self, name: str, now_s: float) -> float:
        return abs(now_s - self._answered[name][0]) if name in self._answered else math.inf


def _gist(report: Report) -> dict[str, object]:
    return report.model_dump(exclude={"time_s", "sent_bytes_per_s"})
