"""Beginning and ending a live team's trials."""

import itertools
import re

from covey.coordination.notes import TrialEnd
from covey.core.errors import CoveyError, InputError
from covey.core.names import NAME_PATTERN
from covey.team.orders import Receipt, check_mission, new_id, receipt
from covey.team.visit import Visit


async def start(
    visit: Visit, name: str | None = None, keep_map: bool = False, repositioned: bool = False
) -> Receipt:
    """Begin a new trial, by default `trial-N`.

    With `keep_map` it starts with the present one's map and objects. `repositioned` says that the
    robots have been carried, each to its `start_pose` if it has one. Raises CoveyError if another
    operator's trial has won.
    """
    if name is not None and not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f"{name!r} cannot be a trial's name. Use up to 32 letters, digits, '_', '.' and '-', "
            "starting with a letter or digit."
        )
    await check_mission(visit)
    taken = visit.knowledge.mission_names
    if name in taken:
        raise InputError(
            f"The team has had a trial {name!r} already, and keeps its data. Give another name."
        )
    free = (each for number in itertools.count(1) if (each := f"trial-{number}") not in taken)
    trial = visit.knowledge.missions.trial(new_id(), name or next(free), keep_map, repositioned)
    visit.tell(trial)
    answered = await receipt(visit, trial, lambda: visit.knowledge.mission.trial)
    if (mission := visit.knowledge.mission).trial != trial:
        raise CoveyError(
            f"Another operator began the trial {mission.name!r} at the same time, and the team is "
            "on that one. Use it, or start yours again."
        )
    return answered


async def end(visit: Visit) -> Receipt:
    """Halt the work until the next trial. To end a trial again does no harm."""
    await check_mission(visit)
    mission = visit.knowledge.mission
    if mission.trial is None:
        raise InputError(
            f"The trial {mission.name!r} comes from the config, so it has no end. Begin one with "
            "`covey trial start`, or halt the team with `covey stop`."
        )
    if (order := mission.end) is None:
        visit.tell(order := TrialEnd(id=new_id(), mission=mission.name))
    return await receipt(visit, order, lambda: visit.knowledge.mission.end)
