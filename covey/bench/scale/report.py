"""The scale benchmark's tables, and its JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from covey.bench.output import table
from covey.bench.scale.figures import Row, rows_of, targets_of
from covey.bench.scale.traces import Part, Trace
from covey.sim.perceptions import MODELLED
from covey.sim.world import TICK_S

JSON_KEYS = {"format", "perception", "runs", "targets"}
_HEADING = (
    *("Part", "Robots", "Frames", "Mapped, m²", "Ticks", "Ended"),
    *("Median, ms", "p99", "p99, large map", "Worst", "Received, kB/s", "MB", "Memory, MB"),
)
_VERDICTS = {True: "met", False: "MISSED", None: ""}
_KEY = (
    "Times are the CPU time of whole steps. A large map is three quarters of the run's last. "
    "Traffic is each robot's, and its rate is until the map was complete. Memory is the largest "
    "agent's, and after + a mind's share of what one process grew by."
)


@dataclass(frozen=True)
class Report:
    folder: Path
    scene: str
    traces: Sequence[Trace]
    unfinished: Sequence[str]  # the names of runs that were asked for

    def markdown(self) -> str:
        sections = ["# covey bench scale", self._setting()]
        if self.traces:
            targets = [(*each[:3], _VERDICTS[each.is_met]) for each in targets_of(self.traces)]
            sections += [
                table([_HEADING, *map(_cells, rows_of(self.traces))]),
                _KEY,
                *(_pace(each) for each in self.traces if each.part is Part.SOAK),
                table([("Target", "Wanted", "Measured", ""), *targets]),
            ]
        if self.unfinished:
            sections.append(
                f"Unfinished: {', '.join(self.unfinished)}. To go on, give the same command with "
                f"--out {self.folder}."
            )
        return "\n\n".join(sections) + "\n"

    def to_json(self) -> dict[str, object]:
        return {
            "format": 1,
            "perception": MODELLED,
            "scene": self.scene,
            "seeds": self._all("seed"),
            "hardware": self._all("hardware"),
            "code": self._all("code"),
            "runs": [asdict(row) for row in rows_of(self.traces)],
            "targets": [target._asdict() for target in targets_of(self.traces)],
            "unfinished": list(self.unfinished),
        }

    def _setting(self) -> str:
        said = [f"Perception: {MODELLED}."]
        if building := next((each for each in self.traces if each.part is not Part.FLATS), None):
            size = f"{building.floor_m2:.0f} m² with {building.objects} objects"
            said.append(f"Building: {self.scene}, {size}.")
        for title, field in (("Seeds", "seed"), ("Hardware", "hardware"), ("Code", "code")):
            if values := self._all(field):
                said.append(f"{title}: {'; '.join(map(str, values))}.")
        return " ".join(said)

    def _all(self, field: str) -> list[str | int]:
        return sorted({getattr(trace, field) for trace in self.traces})


def _cells(row: Row) -> tuple[str, ...]:
    times_ms = row.median_ms, row.p99_ms, row.large_map_p99_ms, row.worst_ms
    return (
        *(row.part, str(row.robots), f"{row.width_px} px"),
        *(f"{row.mapped_m2:.0f} of {row.floor_m2:.0f}", str(row.ticks), row.ended),
        *(f"{each:.0f}" for each in times_ms),
        *(f"{row.received_kb_per_s:.1f}", f"{row.received_mb:.1f}"),
        f"{row.memory_mb:.0f}" if row.part.has_processes else f"{row.memory_mb:+.0f}",
    )


def _pace(soak: Trace) -> str:
    return (
        f"The soak of {soak.robots} robots played {len(soak.ticks) * TICK_S / 60:.1f} min in "
        f"{soak.wall_s / 60:.1f} min; goals given: {soak.goals}."
    )
