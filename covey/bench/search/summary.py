"""A benchmark's runs, summed up."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from covey.bench.intervals import Estimate, paired
from covey.bench.search.metrics import COMPARED, FALSE_CLAIMS, METRICS, SPL, SR, Metric
from covey.bench.search.results import CAUSES, Cause, Failure, RunResult
from covey.core.vlm import Tally
from covey.sim.perceptions import MODELLED

GROUPINGS: dict[str, Callable[[RunResult], int]] = {
    "robots": lambda run: len(run.robots),
    "goals": lambda run: len(run.goals),
}


@dataclass(frozen=True)
class Summary:
    perception: str
    episodes: int  # that were asked for
    caption: str
    options: Mapping[str, object]
    runs: Mapping[str, Sequence[RunResult]]  # by strategy, the baseline first
    failures: Sequence[Failure] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    caveat: str | None = None

    @property
    def is_modelled(self) -> bool:
        return self.perception == MODELLED

    @property
    def baseline(self) -> str:
        return next(iter(self.runs))

    @property
    def all_runs(self) -> list[RunResult]:
        return [run for runs in self.runs.values() for run in runs]

    @property
    def unfinished(self) -> int:
        return self.episodes * len(self.runs) - len(self.all_runs)

    def against_baseline(self, strategy: str, metric: Metric) -> tuple[Estimate, Estimate]:
        """The difference and the ratio, on the episodes that both finished."""
        theirs = {run.episode: run for run in self.runs[self.baseline]}
        ours = [run for run in self.runs[strategy] if run.episode in theirs]
        return paired(metric.tallies(ours), metric.tallies(theirs[run.episode] for run in ours))

    def causes(self, strategy: str) -> dict[Cause, int]:
        counts = Counter(goal.cause for run in self.runs[strategy] for goal in run.goals)
        return {cause: counts[cause] for cause in CAUSES}

    def vlm(self, strategy: str) -> Tally | None:
        """Over all its runs, if it had one or needs one."""
        tallies = [run.vlm for run in self.runs[strategy] if run.vlm]
        return sum(tallies, Tally()) if tallies else None

    def grouped(self, strategy: str, by: str) -> dict[int, list[RunResult]]:
        runs, size = self.runs[strategy], GROUPINGS[by]
        return {n: [run for run in runs if size(run) == n] for n in sorted(set(map(size, runs)))}

    def to_json(self) -> dict[str, object]:
        return {
            "format": 1,
            "perception": self.perception,
            "episodes": self.episodes,
            "unfinished_runs": self.unfinished,
            "skipped_episodes": dict(self.skipped),
            "options": self.options,
            "hardware": sorted({run.hardware for run in self.all_runs}),
            "code": sorted({run.code for run in self.all_runs}),
            "strategies": {strategy: self._strategy_json(strategy) for strategy in self.runs},
            "failures": [
                each.model_dump(include={"episode", "strategy", "error"}) for each in self.failures
            ],
        }

    def _strategy_json(self, strategy: str) -> dict[str, object]:
        runs = self.runs[strategy]
        fields = _figures(runs, METRICS)
        if runs and fields[FALSE_CLAIMS.key] is None:
            fields[FALSE_CLAIMS.key] = 0.0  # with no claims, none is false
        fields["goals"] = sum(len(run.present) for run in runs)
        fields["absent_goals"] = sum(len(run.goals) for run in runs) - fields["goals"]
        fields["claims"] = sum(bool(goal.claim) for run in runs for goal in run.goals)
        fields["causes"] = self.causes(strategy)
        if tally := self.vlm(strategy):
            fields["vlm"] = asdict(tally)
        for by in GROUPINGS:
            groups = self.grouped(strategy, by).items()
            fields[f"by_{by}"] = {str(size): _figures(group, (SR, SPL)) for size, group in groups}
        if strategy != self.baseline:
            pairs = {metric.key: self.against_baseline(strategy, metric) for metric in COMPARED}
            fields["against_first"] = {
                key: {"difference": asdict(difference), "ratio": asdict(ratio)}
                for key, (difference, ratio) in pairs.items()
            }
        return fields


def _figures(runs: Sequence[RunResult], metrics: Sequence[Metric]) -> dict[str, Any]:
    fields: dict[str, Any] = {"episodes": len(runs)}
    intervals = {}
    for metric in metrics:
        found = metric.over(runs)
        table, _, key = metric.key.rpartition(".")
        (fields.setdefault(table, {}) if table else fields)[key] = found.value
        intervals[metric.key] = found.interval
    return fields | {"intervals": intervals}
