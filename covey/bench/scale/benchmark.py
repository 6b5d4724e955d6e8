"""`covey bench scale`, from the checked options to the report."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from covey.bench.output import check_json_file
from covey.bench.resuming import resumed
from covey.bench.scale.minds import trace_apart
from covey.bench.scale.office import office_plan
from covey.bench.scale.plots import plot
from covey.bench.scale.processes import trace_processes
from covey.bench.scale.report import JSON_KEYS, Report
from covey.bench.scale.traces import Case, Part, Trace
from covey.core.errors import InputError
from covey.core.files import write_bytes, write_json
from covey.core.safety import Safety
from covey.sim.perceptions import MODELLED, lens_for
from covey.sim.plans import load_plan
from covey.sim.stages import is_building
from covey.sim.world import TICK_S

_log = logging.getLogger(__name__)

_FLAT_ROBOTS = 3
_TRACES = "traces"
_REDO = "Delete it, and it will be played again."


@dataclass(frozen=True)
class Wanted:
    parts: Sequence[Part]
    scene: Path | None
    seed: int
    props: bool
    flats: int
    teams: Sequence[int]
    processes: int
    ticks: int
    soak_minutes: float
    width_px: int
    must_see_floor: bool

    def cases(self, building: Path) -> Iterator[Case]:
        safety = Safety(must_see_floor=self.must_see_floor)
        team = Case(
            Part.TEAMS, 0, self.seed, self.ticks, building, self.props, self.width_px, safety
        )
        flat = replace(team, part=Part.FLATS, robots=_FLAT_ROBOTS, scene=None)
        usual_px = lens_for(MODELLED).width  # which is all that `covey sim` offers
        agents = replace(team, part=Part.PROCESSES, robots=self.processes, width_px=usual_px)
        cases = (
            *(replace(flat, seed=self.seed + number) for number in range(self.flats)),
            *(replace(team, robots=size) for size in self.teams),
            agents,
            replace(agents, part=Part.SOAK, max_ticks=round(self.soak_minutes * 60 / TICK_S)),
        )
        return (case for case in cases if case.part in self.parts)


def run_benchmark(wanted: Wanted, out: Path | None, json_file: Path | None = None) -> Report:
    """It makes the runs that `out` lacks, and reports all that it holds, even if interrupted."""
    if json_file:
        check_json_file(json_file, JSON_KEYS)
    options = {
        "benchmark": "scale",
        "--scene": _digest_of(wanted.scene) if wanted.scene else None,
        "--seed": wanted.seed,
        "--props": wanted.props,
        "--must-see-floor": wanted.must_see_floor,
    }
    with resumed(out, options, "benchmark", "scale", [f"{_TRACES}/*.json"]) as folder:
        building = wanted.scene or folder / "office.json"
        if not wanted.scene:
            write_json(building, office_plan())
        due = [case for case in wanted.cases(building) if _is_due(case, folder)]
        with suppress(KeyboardInterrupt):
            while due:
                _log.info("Playing %s into %s", due[0].name, folder)
                _trace(due[0], folder).write(_path_of(due[0], folder))
                del due[0]
        paths = sorted((folder / _TRACES).glob("*.json"))
        traces = [Trace.read(path, "trace", _REDO) for path in paths]
        traces.sort(key=lambda trace: (list(Part).index(trace.part), trace.width_px, trace.robots))
        scene = wanted.scene.name if wanted.scene else "a generated office"
        report = Report(folder, scene, traces, [case.name for case in due])
        write_bytes(folder / "report.md", report.markdown().encode())
        write_json(folder / "summary.json", report.to_json())
        if traces:
            write_bytes(folder / "scale.png", plot(traces))
    if json_file:
        json_file.parent.mkdir(parents=True, exist_ok=True)
        write_json(json_file.resolve(), report.to_json())
    return report


def _digest_of(scene: Path) -> str:
    """Of its floor, so that the file may move. Reading it also refuses a bad one at once."""
    if is_building(scene):
        raise InputError(
            f"--scene {scene} has no labels, so no perception can be modelled in it. Give a floor "
            "plan or a ROS map."
        )
    return hashlib.sha256(load_plan(scene).floor.wkb).hexdigest()[:12]


def _path_of(case: Case, folder: Path) -> Path:
    return folder / _TRACES / f"{case.name}.json"


def _is_due(case: Case, folder: Path) -> bool:
    path = _path_of(case, folder)
    return not (path.exists() and Trace.read(path, "trace", _REDO).answers(case))


def _trace(case: Case, folder: Path) -> Trace:
    if case.part.has_processes:
        return trace_processes(case, folder / "sims" / case.name)
    return trace_apart(case)
