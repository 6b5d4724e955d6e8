"""The figures. Each is a sum over runs divided by another, so all get intervals in the same way."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from covey.bench.intervals import Estimate, estimate
from covey.bench.search.results import AlignmentResult, GoalResult, RunResult
from covey.core.arrays import Floats
from covey.core.goals import GoalKind
from covey.sim.episodes import KINDS
from covey.sim.meters import Aftermath

Tally = Callable[[RunResult], tuple[float, float]]

_TAKEOVER_S = 5.0
_CLOSE = 0.15, math.radians(2)
_WRONG = 0.5, math.radians(5)


@dataclass(frozen=True)
class Metric:
    key: str  # in the JSON, where a dot nests
    title: str
    tally: Tally
    decimals: int = 2
    is_share: bool = False

    def tallies(self, runs: Iterable[RunResult]) -> Floats:
        return np.array([self.tally(run) for run in runs], float).reshape(-1, 2)

    def over(self, runs: Sequence[RunResult]) -> Estimate:
        return estimate(self.tallies(runs), self.is_share)


def _mean(key: str, title: str, of: Callable[[RunResult], float], decimals: int) -> Metric:
    return Metric(key, title, lambda run: (of(run), 1), decimals)


def _total(key: str, title: str, decimals: int, field: str = "") -> Metric:
    """The mean of the team's total."""
    return _mean(
        key, title, lambda run: sum(getattr(r, field or key) for r in run.robots), decimals
    )


def _share(key: str, title: str, trials: Callable[[RunResult], list[bool]]) -> Metric:
    return Metric(key, title, lambda run: (sum(trials(run)), len(trials(run))), is_share=True)


def _found(key: str, title: str, among: Callable[[GoalResult], bool]) -> Metric:
    return _share(key, title, lambda run: [goal.found for goal in run.present if among(goal)])


def _found_of_kind(kind: GoalKind) -> Metric:
    return _found(f"by_kind.{kind}", f"Found: {kind}", lambda goal: goal.kind == kind)


def _found_on_target(run: RunResult) -> tuple[float, float]:
    """The protocol judges only the pose, so a claim on the target's neighbour can succeed."""
    truly = sum(goal.found and goal.claim.on_target for goal in run.present if goal.claim)
    return truly / max(len(run.present), 1), 1


def _absent_claimed(kind: GoalKind | None) -> Metric:
    return _share(
        f"absent_claimed_by_kind.{kind}" if kind else "absent_claimed",
        f"Absent goals claimed: {kind or 'all'}",
        lambda run: [bool(g.claim) for g in run.goals if not g.present and kind in (g.kind, None)],
    )


def _average(
    key: str, title: str, of: Callable[[RunResult], Iterable[float | None]], decimals: int = 1
) -> Metric:
    """Over all the cases in all the runs, but for those that have no value."""

    def tally(run: RunResult) -> tuple[float, float]:
        values = [value for value in of(run) if value is not None]
        return sum(values), len(values)

    return Metric(key, title, tally, decimals)


def _rate(key: str, title: str, size: str, duration: str) -> Metric:
    def tally(run: RunResult) -> tuple[float, float]:
        sent, seconds = (sum(getattr(r, field) for r in run.robots) for field in (size, duration))
        return sent / 1000, seconds

    return Metric(key, title, tally, 1)


def _after_faults(field: str, title: str) -> Metric:
    return _average(field, title, lambda run: (getattr(each, field) for each in run.faults))


def _orphans(run: RunResult) -> list[Aftermath]:
    return [each for each in run.faults if each.goal]


def _is_prompt(orphan: Aftermath) -> bool:
    return orphan.taken_over_after_s is not None and orphan.taken_over_after_s <= _TAKEOVER_S


def _alignments(run: RunResult) -> list[AlignmentResult]:
    return [alignment for robot in run.robots for alignment in robot.alignments or ()]


def _aligned(run: RunResult) -> tuple[float, float]:
    aligning = sum(robot.alignments is not None for robot in run.robots)
    return len(_alignments(run)), aligning * (len(run.robots) - 1)


def _within(run: RunResult, limit_m: float, limit_rad: float) -> list[bool]:
    return [each.error_m <= limit_m and each.error_rad <= limit_rad for each in _alignments(run)]


_UNDER_FAULTS = (
    _share(
        "faults_struck",
        "Faults that struck",
        lambda run: [f.struck_s is not None for f in run.faults],
    ),
    _average(
        "messages_dropped",
        "Messages dropped",
        lambda run: [sum(r.messages_dropped for r in run.robots)] if run.faults else [],
        0,
    ),
    _share(
        "taken_over",
        "Killed pursuers relieved",
        lambda run: [f.taken_over_after_s is not None for f in _orphans(run)],
    ),
    _share(
        "taken_over_in_5_s",
        "Killed pursuers relieved in 5 s",
        lambda run: [*map(_is_prompt, _orphans(run))],
    ),
    _after_faults("taken_over_after_s", "Time to relieve one, s"),
    _share(
        "caught_up",
        "Outages caught up on",
        lambda run: [f.caught_up_after_s is not None for f in run.faults if f.ended_s is not None],
    ),
    _after_faults("caught_up_after_s", "Time to catch up, s"),
    _after_faults("equal_digests_after_s", "Time to equal digests, s"),
)
_ALIGNMENT = (
    Metric("alignment.aligned", "Peers aligned", _aligned, is_share=True),
    _share("alignment.close", "Alignments within 0.15 m and 2°", lambda run: _within(run, *_CLOSE)),
    _share(
        "alignment.wrong",
        "Alignments off by 0.5 m or 5°",
        lambda run: [not near for near in _within(run, *_WRONG)],
    ),
    _average(
        "alignment.error_m",
        "Alignment error, m",
        lambda run: (each.error_m for each in _alignments(run)),
        3,
    ),
    _average(
        "alignment.error_rad",
        "Alignment error, rad",
        lambda run: (each.error_rad for each in _alignments(run)),
        3,
    ),
)

SR = Metric("sr", "SR", lambda run: (run.sr, 1), 3, is_share=True)
SPL = Metric("spl", "SPL", lambda run: (run.spl, 1), 3, is_share=True)
FALSE_CLAIMS = _share(
    "false_claim_rate",
    "False claims",
    lambda run: [not goal.claim.on_target for goal in run.goals if goal.claim],
)
LONGEST_PATH = _mean("longest_path_m", "Longest path, m", lambda run: run.longest_path_m, 1)
TICKS = _mean("ticks", "Ticks", lambda run: run.ticks, 0)

METRICS = (
    SR,
    SPL,
    Metric("sr_on_target", "SR, less false claims", _found_on_target, 3, is_share=True),
    *map(_found_of_kind, KINDS),
    _found("by_neighbour", "Found: description by a neighbour", lambda goal: goal.by_neighbour),
    _share("all_goals", "All goals found", lambda run: [all(goal.found for goal in run.present)]),
    FALSE_CLAIMS,
    *map(_absent_claimed, (None, *KINDS)),
    _mean("redundant_coverage", "Redundant coverage", lambda run: run.redundant_coverage, 2),
    LONGEST_PATH,
    _total("total_path_m", "Total path, m", 1, "path_m"),
    _mean("d_star_m", "d*, m", lambda run: run.d_star_m, 1),
    TICKS,
    _total("collisions", "Collisions", 2),
    _total("bytes_sent", "Bytes sent", 0),
    _rate("kb_per_s", "kB/s sent per robot", "bytes_sent", "awake_s"),
    _rate("exploring_kb_per_s", "kB/s sent per robot, exploring", "exploring_bytes", "exploring_s"),
    *_UNDER_FAULTS,
    *_ALIGNMENT,
    Metric(
        "objects_per_seen",
        "Objects listed for each seen",
        lambda run: (run.objects_listed, run.objects_seen),
    ),
    _mean("play_cpu_s", "CPU s, playing", lambda run: run.play_cpu_s, 1),
    _mean("cpu_s", "CPU s, with the scene", lambda run: run.play_cpu_s + run.build_cpu_s, 1),
)
COMPARED = (SR, SPL, FALSE_CLAIMS, LONGEST_PATH, TICKS)
