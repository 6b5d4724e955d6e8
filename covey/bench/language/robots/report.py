"""The figures of the robots' stages, as a table and as JSON."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Self

from covey.bench.intervals import Interval, wilson
from covey.bench.language.commands import Command, Kind
from covey.bench.language.report import wanted
from covey.bench.language.robots.sample import CLASSES, Rules
from covey.bench.language.robots.stages import CAUSES, Attempt
from covey.bench.output import table
from covey.bench.search.report import counted
from covey.bench.search.results import Failure, GoalResult, RunResult
from covey.language.wording import describe
from covey.sim.perceptions import MODELLED

_ALL_CLASSES = "four classes"


@dataclass(frozen=True)
class Tally:
    commands: int
    understood: int
    right: int
    waypoint: int
    arrived: int
    interval: Interval  # of the share that arrived

    @classmethod
    def of(cls, attempts: Sequence[Attempt]) -> Self:
        arrived = sum(each.has_arrived for each in attempts)
        return cls(
            len(attempts),
            sum(each.is_understood for each in attempts),
            sum(each.is_right for each in attempts),
            sum(each.has_waypoint for each in attempts),
            arrived,
            wilson(arrived, len(attempts)),
        )

    def cells(self) -> list[str]:
        stages, (low, high) = (
            (self.understood, self.right, self.waypoint, self.arrived),
            self.interval,
        )
        shares = (f"{passed} ({passed / self.commands:.0%})" for passed in stages)
        return [str(self.commands), *shares, f"{100 * low:.0f}-{high:.0%}"]


@dataclass(frozen=True)
class Report:
    rules: Rules
    commands: Sequence[Command]
    attempts: Sequence[Attempt]  # of those commands that are finished
    runs: Sequence[RunResult]
    failures: Sequence[Failure] = ()

    @property
    def unfinished(self) -> int:
        return len(self.commands) - len(self.attempts)

    def markdown(self) -> str:
        kind = "Kind (modelled)" if self.rules.perception == MODELLED else "Kind"
        heading = [kind, "Commands", "Understood", "Right", "Waypoint", "Arrived", "95%"]
        rows = ([name, *tally.cells()] for name, tally in self._tallies().items())
        blocks = [table([heading, *rows])] if self.attempts else []
        if causes := [[cause, str(count)] for cause, count in self._causes().items() if count]:
            blocks.append(table([["Cause of a miss", "Commands"], *causes]))
        blocks.append("\n".join(f"- {fact}" for fact in self._facts()))
        if self.unfinished:
            blocks.append(
                f"**{counted(self.unfinished, 'command')} did not finish.** The figures leave out "
                "what is unfinished, and the same command line tries it again."
            )
        blocks += (f"{failure.episode} failed: {failure.error}" for failure in self.failures)
        return "\n\n".join(blocks) + "\n"

    def misses(self) -> str:
        return "".join(_miss(each) for each in self.attempts if each.cause)

    def as_json(self) -> dict[str, object]:
        """It holds no sentence. The median error is null if half of the places had no claim."""
        error_m = self._place_error_m()
        return {
            "format": 1,
            **self.rules.model_dump(exclude={"commands", "kinds", "houses", "only"}),
            "houses": self._houses(),
            "hardware": sorted({run.hardware for run in self.runs}),
            "code": sorted({run.code for run in self.runs}),
            "unfinished": self.unfinished,
            "kinds": {name: asdict(tally) for name, tally in self._tallies().items()},
            "causes": self._causes(),
            "place_error_m": error_m if math.isfinite(error_m) else None,
            "commands": [_row(each) for each in self.attempts],
        }

    def _facts(self) -> Iterator[str]:
        rules, runs = self.rules, self.runs
        stand_in = ", a stand-in for the real models" if rules.perception == MODELLED else ""
        yield f"Perception: {rules.perception}{stand_in}; no LLM"
        yield (
            f"Commands: {len(self.commands)} model-labelled, of the {rules.split} split, in houses "
            f"{', '.join(map(str, self._houses()))}; --seed {rules.seed}"
        )
        given = (
            "a command each" if rules.together == 1 else f"up to {rules.together} commands at once"
        )
        yield (
            f"Episodes: {len(runs)}, with {given}; {counted(rules.robots, 'robot')} with an empty "
            f"memory; at most {rules.ticks} ticks"
        )
        if self._of(Kind.PLACE):
            yield f"Places: median error {self._place_error_m():.2f} m"
        if runs:
            versions = sorted({run.code for run in runs})
            changed = " (the code CHANGED between runs)" if len(versions) > 1 else ""
            yield f"Hardware: {'; '.join(sorted({run.hardware for run in runs}))}; one thread a run"
            yield f"Code: covey {', '.join(versions)}{changed}"

    def _tallies(self) -> dict[str, Tally]:
        groups: dict[str, list[Attempt]] = {kind: self._of(kind) for kind in Kind}
        if all(groups[kind] for kind in CLASSES):
            groups[_ALL_CLASSES] = self._of(*CLASSES)
        return {name: Tally.of(attempts) for name, attempts in groups.items() if attempts}

    def _causes(self) -> dict[str, int]:
        counts = Counter(each.cause for each in self.attempts)
        return {cause: counts[cause] for cause in CAUSES}

    def _place_error_m(self) -> float:
        return statistics.median([each.error_m for each in self._of(Kind.PLACE)] or [math.inf])

    def _of(self, *kinds: Kind) -> list[Attempt]:
        return [each for each in self.attempts if each.command.kind in kinds]

    def _houses(self) -> list[int]:
        return sorted({command.house for command in self.commands})


def _row(attempt: Attempt) -> dict[str, object]:
    return {
        "id": attempt.command.id,
        "kind": attempt.command.kind,
        "episode": attempt.episode,
        "understood": attempt.is_understood,
        "right": attempt.is_right,
        "waypoint": attempt.has_waypoint,
        "arrived": attempt.has_arrived,
        "cause": attempt.cause,
    }


def _miss(attempt: Attempt) -> str:
    command, query = attempt.command, attempt.query
    lines = {
        "episode": f"{attempt.episode}, in house {command.house}",
        "understood": describe(query) if query else "nothing",
        "wanted": wanted(command),
        **(_account(attempt.result) if attempt.result else {}),
    }
    body = "".join(f"  {name:12}{line}\n" for name, line in lines.items())
    return f"{command.id}, {command.kind}, {attempt.cause}: {command.sentence}\n{body}\n"


def _account(result: GoalResult) -> dict[str, str]:
    lines = {}
    if result.present and result.kind != "place":
        seen = "never" if result.seen_tick is None else f"at tick {result.seen_tick}"
        lines["seen"] = f"{seen}, and p {result.target_probability:.2f} at the end"
    if claim := result.claim:
        x, y = claim.box.xy
        off = "" if claim.to_viewpoint_m is None else f", {claim.to_viewpoint_m:.2f} m off"
        lines["claimed"] = (
            f"{x:.2f}, {y:.2f} (nearest: {claim.nearest_object}), by {claim.robot} at tick "
            f"{claim.tick}, p {claim.probability:.2f}{off}"
        )
    return lines
