"""The figures of the later-goal benchmark, as a table and as JSON."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, get_args

import numpy as np

from covey.bench.intervals import Estimate, estimate
from covey.bench.later.results import Change, EpisodeResult, Trip, Verdict
from covey.bench.output import table
from covey.bench.provenance import json_header
from covey.bench.search.report import counted
from covey.bench.search.results import Failure
from covey.core.goals import GoalKind
from covey.sim.perceptions import MODELLED

_LEAST_M = 1.0  # a path can be of no length at all, and then has no ratio


class _Figure(NamedTuple):
    title: str
    tally: Callable[[Trip], tuple[float, float]]
    counts_failures: bool = False


def _shortest_m(trip: Trip) -> float:
    return trip.shortest_m or 0.0


def _ratio(trip: Trip) -> float:
    return max(trip.team_m, _LEAST_M) / max(_shortest_m(trip), _LEAST_M)


def _ratio_to_view(trip: Trip) -> float:
    """As in SPL, stopping short of the viewpoint earns nothing."""
    return max(trip.team_m / max(trip.to_view_m or 0.0, _LEAST_M), 1.0)


_FIGURES = {
    "mean_ratio": _Figure("Team's distance over the shortest path: mean", lambda t: (_ratio(t), 1)),
    "ratio_of_sums": _Figure("The same: sum over sum", lambda t: (t.team_m, _shortest_m(t))),
    "ratio_until_rest": _Figure(
        "Sum over sum, with failures, until all rest",
        lambda t: (t.until_rest_m, _shortest_m(t)),
        counts_failures=True,
    ),
    "mean_ratio_to_view": _Figure(
        "Mean, over the path to a viewpoint, as in SPL", lambda t: (_ratio_to_view(t), 1)
    ),
    "shortest_m": _Figure("Shortest path (m)", lambda t: (_shortest_m(t), 1)),
    "team_m": _Figure("Team's distance (m)", lambda t: (t.team_m, 1)),
    "others_m": _Figure("Of that, not the claimer's", lambda t: (t.team_m - (t.claimer_m or 0), 1)),
    "took_s": _Figure("Time to the claim (s)", lambda t: (t.took_s, 1)),
}
_GROUPS: dict[str, Callable[[Trip], bool]] = {
    "in view": lambda trip: not trip.change,
    "listed": lambda trip: not trip.change and trip.listed,
}
_VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True)
class Summary:
    perception: str
    episodes: int  # that were asked for
    caption: str
    results: Sequence[EpisodeResult]
    failures: Sequence[Failure]

    @property
    def unfinished(self) -> int:
        return self.episodes - len(self.results)

    def to_json(self) -> dict[str, Any]:
        return {
            **json_header(),
            "perception": self.perception,
            "caption": self.caption,
            "figures": {
                group: {key: asdict(self._over(each, among)) for key, each in _FIGURES.items()}
                | {"verdicts": self._verdicts(among)}
                for group, among in _GROUPS.items()
            },
            "unfinished": self.unfinished,
            "episodes": [each.model_dump(mode="json") for each in self.results],
            "failures": [each.model_dump(mode="json") for each in self.failures],
        }

    def markdown(self) -> str:
        title = "# Later goals" + (" (modelled perception)" if self.perception == MODELLED else "")
        blocks = [title, "\n".join(f"- {fact}" for fact in self._facts())]
        if self.results:
            blocks += [
                table([["Things that stayed put", "In view", "Listed"], *self._figure_rows()]),
                "In view: a camera had had the thing in view before any goal. Listed: it was also "
                "among the team's objects. The shortest path is the nearest robot's, to the first "
                "place where a claim counts: 1 m short of a viewpoint. Distances run to the first "
                "right claim, and count only goals that ended right, unless a row says otherwise. "
                f"In a mean, a distance under {_LEAST_M:g} m counts as {_LEAST_M:g} m. "
                "Brackets hold 95% intervals.",
            ]
        if rows := list(self._change_rows()):
            heading = [
                "Things that did not",
                *map(str.capitalize, _VERDICTS),
                "Team's distance (m)",
            ]
            blocks.append(table([heading, *rows]))
        if self.unfinished:
            blocks.append(f"**{counted(self.unfinished, 'episode')} did not finish.**")
        blocks += (f"- {each.episode} failed: {each.error}" for each in self.failures)
        return "\n\n".join(blocks) + "\n"

    def _facts(self) -> Iterator[str]:
        results = self.results
        yield f"Perception: {self.perception}"
        yield f"Episodes: {self.episodes}; {self.caption} to explore, and for each goal"
        if results:
            yield f"Goals left out, as never in view: {sum(each.unseen for each in results)}"
            yield f"Collisions: {sum(each.collisions for each in results)}"
            yield f"Hardware: {'; '.join(sorted({each.hardware for each in results}))}"
            yield f"Code: covey {', '.join(sorted({each.code for each in results}))}"

    def _figure_rows(self) -> Iterator[list[str]]:
        groups = _GROUPS.values()
        yield ["Goals", *(str(len(self._trips(among))) for among in groups)]
        for verdict in _VERDICTS:
            yield [f"Ended: {verdict}", *(str(self._verdicts(among)[verdict]) for among in groups)]
        made = (sum(trip.wrong_claims for trip in self._trips(among)) for among in groups)
        yield ["Wrong claims, with those put right", *map(str, made)]
        for figure in _FIGURES.values():
            yield [figure.title, *(_shown(self._over(figure, among)) for among in groups)]
        for kind in get_args(GoalKind):
            figures = (self._over(_FIGURES["mean_ratio"], _of(kind, among)) for among in groups)
            yield [f"Mean ratio: {kind}", *map(_shown, figures)]

    def _change_rows(self) -> Iterator[list[str]]:
        for change in get_args(Change):
            if trips := [t for each in self.results for t in each.trips if t.change == change]:
                counts = (sum(trip.verdict == verdict for trip in trips) for verdict in _VERDICTS)
                mean_m = np.mean([trip.team_m for trip in trips])
                yield [change.capitalize(), *map(str, counts), f"{mean_m:.1f}"]

    def _trips(self, among: Callable[[Trip], bool]) -> list[Trip]:
        return [trip for result in self.results for trip in result.trips if among(trip)]

    def _verdicts(self, among: Callable[[Trip], bool]) -> dict[Verdict, int]:
        ended = [trip.verdict for trip in self._trips(among)]
        return {verdict: ended.count(verdict) for verdict in _VERDICTS}

    def _over(self, figure: _Figure, among: Callable[[Trip], bool]) -> Estimate:
        tallies = np.zeros((len(self.results), 2))
        for row, result in zip(tallies, self.results, strict=True):
            for trip in filter(among, result.trips):
                if figure.counts_failures or trip.verdict == "right":
                    row += figure.tally(trip)
        return estimate(tallies)


def _of(kind: GoalKind, among: Callable[[Trip], bool]) -> Callable[[Trip], bool]:
    return lambda trip: trip.kind == kind and among(trip)


def _shown(figure: Estimate) -> str:
    if figure.value is None:
        return "-"
    bracket = " [{:.2f}, {:.2f}]".format(*figure.interval) if figure.interval else ""
    return f"{figure.value:.2f}{bracket}"
