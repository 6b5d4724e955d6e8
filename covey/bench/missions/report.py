"""The missions' figures, for people and for programs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from covey.bench.intervals import wilson
from covey.bench.missions.results import MissionResult
from covey.bench.output import table
from covey.bench.search.results import Failure
from covey.sim.perceptions import MODELLED

_Test = Callable[[MissionResult], bool]
_MEASURES: dict[str, _Test] = {
    "completed, by the robots' account": lambda each: each.is_complete,
    "survivors agree": lambda each: each.is_agreed,
    "completed in a valid order": lambda each: each.is_complete and each.is_in_order,
    "every step at a right object": lambda each: each.is_right,
    "all of these": lambda each: each.cause is None,
}
_GROUPS: dict[str, _Test] = {
    "all": lambda each: True,
    "killed robot": lambda each: each.fault.startswith("kill"),
    "partition": lambda each: each.fault.startswith("partition"),
    "thing moved": lambda each: each.was_moved,
}


@dataclass(frozen=True)
class Report:
    perception: str
    episodes: int
    caption: str
    results: Sequence[MissionResult]
    failures: Sequence[Failure]

    @property
    def unfinished(self) -> int:
        return self.episodes - len(self.results)

    def markdown(self) -> str:
        modelled = " Perception was modelled." * (self.perception == MODELLED)
        parts = [f"# Missions\n\n{len(self.results)} in {self.caption}.{modelled}"]
        if self.results:
            rows = [
                [name, *(_share(*self._tally(group, test)) for group in _GROUPS.values())]
                for name, test in _MEASURES.items()
            ]
            parts += [table([["Missions", *_GROUPS], *rows]), self._remarks()]
        if causes := self._causes():
            parts.append(table([["Cause", "Missions"], *([c, str(n)] for c, n in causes.items())]))
        if self.unfinished:
            lines = "".join(f"\n- {each.episode}: {each.error}" for each in self.failures)
            parts.append(f"{self.unfinished} of {self.episodes} have no result.{lines}")
        return "\n\n".join(parts) + "\n"

    def to_json(self) -> dict[str, object]:
        return {
            "format": 1,
            "hardware": sorted({each.hardware for each in self.results}),  # a resumed run's differ
            "code": sorted({each.code for each in self.results}),
            "perception": self.perception,
            "caption": self.caption,
            "unfinished": self.unfinished,
            "figures": {
                group: {
                    name: dict(zip(("hits", "of"), self._tally(is_in, test), strict=True))
                    for name, test in _MEASURES.items()
                }
                for group, is_in in _GROUPS.items()
            },
            "causes": self._causes(),
            "missions": [each.model_dump(mode="json") for each in self.results],
        }

    def _tally(self, is_in: _Test, test: _Test) -> tuple[int, int]:
        members = list(filter(is_in, self.results))
        return sum(map(test, members)), len(members)

    def _causes(self) -> dict[str, int]:
        return dict(Counter(each.cause for each in self.results if each.cause).most_common())

    def _remarks(self) -> str:
        results = self.results
        right = [one.is_right for each in results for one in each.arrivals if one.stands]
        unblocked = [each for each in results if each.cause != "a thing was not found"]
        in_order = sum(each.is_complete and each.is_in_order for each in unblocked)
        return (
            f"Completed in a valid order, of those that were not blocked by a thing that was not "
            f"found: {_share(in_order, len(unblocked))}. "
            f"Steps that were done at a right object: {_share(sum(right), len(right))}. The fault "
            f"struck a mission under way in {sum(each.has_bitten for each in results)}. A mission "
            f"took {fmean(each.ticks for each in results):.0f} ticks and "
            f"{fmean(each.cpu_s for each in results):.0f} s of one core, with "
            f"{fmean(each.collisions for each in results):.2f} collisions. Intervals are Wilson's, "
            "at 95%."
        )


def _share(hits: int, trials: int) -> str:
    if not trials:
        return "-"
    low, high = wilson(hits, trials)
    return f"{hits}/{trials}, {hits / trials:.0%} [{100 * low:.0f}, {100 * high:.0f}]"
