"""What an agent's log says of its work: a line for each change."""

import logging
from dataclasses import asdict, replace

from covey.agent.decision import Status
from covey.agent.duty import advice_on
from covey.agent.knowledge import Knowledge
from covey.coordination.intents import Stage
from covey.core.geometry import Pose
from covey.core.vlm import Tally

_log = logging.getLogger(__name__)


class Narrator:
    def __init__(self) -> None:
        self._status: Status | None = None
        self._stage: Stage | None = None  # of its errand
        self._tally = Tally()  # of its questions to the VLM
        self._placed: dict[str, Pose | None] = {}  # by frame

    def tell(self, status: Status, known: Knowledge, now_s: float) -> None:
        self._log_vlm(status.vlm or self._tally, now_s)
        self._log_change(replace(status, vlm=None), now_s)
        self._log_frames(known, now_s)

    def _log_change(self, status: Status, now_s: float) -> None:
        stage = status.errand.stage if status.errand else None
        if status.errand and stage != self._stage:
            _log.info("%.1f s: sent by an operator: %s", now_s, status.errand)
        status, self._stage = replace(status, errand=None), stage  # the distance keeps changing
        if status != self._status:
            goals = ", ".join(f"{goal_id} {state}" for goal_id, state in status.goals.items())
            doing = f"{status.state} {status.goal_in_hand or ''}".strip()
            doing = f"returning ({status.returning})" if status.returning else doing
            doing = f"paused ({status.paused})" if status.paused else doing
            fields = {"event": "status", "status": asdict(status), "time_s": now_s}
            _log.info("%.1f s: %s; goals: %s", now_s, doing, goals or "none", extra=fields)
        if status.paused != (self._status and self._status.paused):
            _log_pause(status.paused)
        self._status = status

    def _log_vlm(self, tally: Tally, now_s: float) -> None:
        if tally.trouble and not self._tally.trouble:
            _log.warning("%s", tally.warning)
        if (tally.decisions, tally.trouble) != (self._tally.decisions, self._tally.trouble):
            fields = {"event": "vlm", "vlm": asdict(tally)}
            _log.info("%.1f s: VLM: %s", now_s, tally.summary, extra=fields)
        self._tally = tally

    def _log_frames(self, known: Knowledge, now_s: float) -> None:
        before = self._placed
        self._placed = {frame: known.placements.get(frame) for frame in known.other_frames}
        for frame, pose in sorted(self._placed.items() - before.items()):
            if pose:
                _log.info("%.1f s: the frame %s is aligned, at %.2f,%.2f,%.3f", now_s, frame, *pose)
            else:
                _log.info("%.1f s: the frame %s is not aligned, so its map is unused", now_s, frame)


def _log_pause(cause: str | None) -> None:
    if cause:
        _log.info(
            "Paused: %s. %s", cause, advice_on(cause), extra={"event": "stop", "cause": cause}
        )
    else:
        _log.info("Back at work.", extra={"event": "resume"})
