"""Episodes from the files of HM3D-M3 and GOAT-Bench, in the buildings that they name."""

import hashlib
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from covey.bench.search.sources import MAX_TICKS, Selection, Staged
from covey.core.errors import InputError
from covey.sim.buildings import read_building
from covey.sim.habitat.files import building_name, find_buildings, read_tasks
from covey.sim.habitat.fitting import Fitted, Fitter, Skip
from covey.sim.habitat.staging import stage
from covey.sim.habitat.tasks import Task
from covey.sim.perceptions import REAL

_CAVEAT = (
    "covey played these with its own renderer, robots and paths, and only on level floors. The "
    "files label only their goals, so false claims, causes and counts of objects are rough."
)

_log = logging.getLogger(__name__)
_last_building = lru_cache(maxsize=1)(read_building)


@dataclass(frozen=True)
class Imported:
    """The worker must have the building at the same path."""

    building: Path
    fitted: Fitted
    seed: int
    ticks: int

    @property
    def name(self) -> str:
        return _name_of(self.fitted.task)

    def stage(self) -> Staged:
        parts = stage(self.building.name, _last_building(self.building), self.fitted)
        return Staged(*parts, self.seed, self.ticks)


def imported_selection(
    files: Sequence[Path],
    scenes: Path,
    perception: str,
    episodes: int | None = None,
    seed: int = 0,
    ticks: int = MAX_TICKS,
) -> Selection:
    """All of the files' episodes or a sample of them, less those that covey cannot play."""
    if perception != REAL:
        raise InputError(
            f"--perception {perception} needs labels, which buildings lack. Use {REAL}."
        )
    tasks = [task for file in files for task in read_tasks(file)]
    names = Counter(map(_name_of, tasks))
    if (repeated := names.most_common(1)[0])[1] > 1:
        raise InputError(
            f"--episode-file gives two episodes named {repeated[0]}. Run one file at a time."
        )
    buildings = find_buildings(scenes, {task.scene_id for task in tasks})
    if not buildings:
        raise InputError(
            f"--scenes {scenes} holds none of the episodes' buildings, such as "
            f"{building_name(tasks[0].scene_id)}.glb. Give the folder that HM3D's 'glb' download "
            "was unpacked into."
        )
    # The files are sorted by building, so their first few episodes would be no fair sample.
    sample = [tasks[i] for i in np.random.default_rng(seed).permutation(len(tasks))[:episodes]]
    fits, skipped = _fit_all(sample, buildings)
    reasons = "; ".join(f"{count} because {reason}" for reason, count in skipped.items())
    if not fits:
        raise InputError(
            f"None of the {len(sample)} episodes can be played: {reasons}. Check that the "
            "buildings are those that the episodes were made in, or ask for more --episodes."
        )
    sources = [Imported(path, fit, _seed_of(fit.task, seed), ticks) for path, fit in fits]
    facts = [(task.id, task.starts, [wish.text for wish in task.wishes]) for task in tasks]
    digest = f"{len(tasks)} episodes, {hashlib.sha256(repr(facts).encode()).hexdigest()[:8]}"
    return Selection(
        sources,
        {"--episode-file": digest, "--seed": seed, "--ticks": ticks},
        f"from {len(sample)} of the {len(tasks)} in {', '.join(file.name for file in files)}, "
        f"skipping {reasons or 'none'}; --seed {seed}; {ticks} ticks",
        min(len(fit.starts) for _, fit in fits),
        skipped=skipped,
        caveat=_CAVEAT,
        most_robots=max(len(fit.starts) for _, fit in fits),
    )


def _fit_all(
    tasks: Sequence[Task], buildings: dict[str, Path]
) -> tuple[list[tuple[Path, Fitted]], Counter[str]]:
    by_building: dict[Path, list[Task]] = defaultdict(list)
    skipped: Counter[str] = Counter()
    for task in tasks:
        if task.scene_id in buildings:
            by_building[buildings[task.scene_id]].append(task)
        else:
            skipped[Skip.NO_BUILDING] += 1
    fits = []
    for number, (path, own) in enumerate(sorted(by_building.items()), 1):
        _log.info(f"Finding the floors of {path.name}, building {number} of {len(by_building)}.")
        for fit in map(Fitter(path.name, read_building(path)).fit, own):
            if isinstance(fit, Skip):
                skipped[fit] += 1
            else:
                fits.append((path, fit))
    return fits, skipped


def _name_of(task: Task) -> str:
    return re.sub(r"^\W|[^\w.+-]", "_", task.id[-100:])


def _seed_of(task: Task, seed: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {task.id}".encode()).digest()[:6])
