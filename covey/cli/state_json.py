"""The team's state as `--json` gives it. Users' scripts read these keys, so they are spelt out."""

import json
from collections.abc import Iterable
from pathlib import Path

from covey.cli.mission_states import plan_fields
from covey.core.geometry import Box
from covey.team.questions import CandidateState
from covey.team.snapshot import ClaimState, GoalState, OrderState, RobotState, Snapshot

Fields = dict[str, object]


def print_json(fields: Fields) -> None:
    print(json.dumps({"format": 1, **fields}, allow_nan=False))


def team_fields(snapshot: Snapshot) -> Fields:
    return {
        **heading_fields(snapshot),
        "robots": [_robot_fields(each) for each in snapshot.robots],
        "goals": [goal_fields(each) for each in snapshot.goals],
        "missions": [plan_fields(each) for each in snapshot.plans],
        "orders": [_order_fields(each) for each in snapshot.orders],
    }


def heading_fields(snapshot: Snapshot) -> Fields:
    return {"team": snapshot.team, "trial": snapshot.trial, "frame": snapshot.frame}


def goal_fields(goal: GoalState) -> Fields:
    return {
        "id": goal.id,
        "kind": goal.kind,
        "text": goal.text,
        "understood": goal.understood,
        "program": goal.program,
        "status": goal.status,
        "found": goal.status == "found",
        "why": goal.why,
        "robots": goal.robots,
        "claim": goal.claim and _claim_fields(goal.claim),
        "peak": goal.distribution and _rounded(goal.distribution.peak),
        "rejected": [_claim_fields(each) for each in goal.rejected],
    }


def candidate_fields(candidate: CandidateState, crop: Path | None) -> Fields:
    return {
        "label": candidate.label,
        "probability": round(candidate.probability, 3),
        "checked": candidate.checked,
        "verdict": candidate.verdict,
        "reason": candidate.reason,
        "robot": candidate.robot,
        **_box_fields(candidate.box),
        "crop": crop and str(crop),
    }


def _box_fields(box: Box | None) -> Fields:
    return {"object": box and _rounded(box.center), "size": box and _rounded(box.size)}


def _claim_fields(claim: ClaimState) -> Fields:
    return {
        "id": claim.id,
        "robot": claim.robot,
        "probability": round(claim.probability, 3),
        "pose": claim.seen_from and _rounded(claim.seen_from),
        **_box_fields(claim.box),
        "short_m": claim.short_m and round(claim.short_m, 3),
    }


def _robot_fields(robot: RobotState) -> Fields:
    return {
        "id": robot.name,
        "live": robot.is_live,
        "link_age_s": robot.link_age_s and round(robot.link_age_s, 3),
        "frame": robot.frame,
        "aligned": robot.is_aligned,
        "pose": robot.pose and _rounded(robot.pose),
        "state": robot.state,
        "why": robot.why,
        "goal": robot.goal_id,
        "target": robot.target and _rounded(robot.target),
        "paused": robot.paused,
        "returning": robot.returning,
        "path_m": round(robot.driven_m, 3),
        "battery": robot.battery,
        "sent_bytes_per_s": robot.sent_bytes_per_s and round(robot.sent_bytes_per_s),
        "neighbours": robot.neighbours,
        "troubles": robot.troubles,
    }


def _order_fields(order: OrderState) -> Fields:
    return {
        "id": order.id,
        "order": order.kind,
        "acknowledged": order.acknowledged,
        "unacknowledged": order.unacknowledged,
        "progress": dict(order.progress),
    }


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(float(value), 3) for value in values]
