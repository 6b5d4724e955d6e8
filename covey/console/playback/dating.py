"""When each note, object and block of the map became known, by what the legs say."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from covey.agent.knowledge import Knowledge, run_name
from covey.comms.records import Record, Stream
from covey.console.playback.growth import Sightings
from covey.console.playback.journal import Stint, addressed
from covey.core.geometry import Pose
from covey.mapping.tiles import decode_tile, key_of
from covey.perception.records import InstanceRecord, decode
from covey.team.snapshot import ObjectState

# Robots and their maps are placed with hindsight, so that nothing jumps when frames are aligned.
_TIMELESS = "alignment/", "ruling/", "trial/", "start/"
_NOT_SHOWN = "look/", "obstacle/"
_SAME_OBJECT_M = 0.1


def first_held_s(stints: Sequence[Stint]) -> dict[str, float]:
    """By note, when any robot first held it."""
    times_s: dict[str, float] = {}
    for stint in stints:
        for name, time_s in stint.learnt.items():
            if not name.startswith("object/"):
                times_s[name] = min(times_s.get(name, math.inf), time_s)
    return times_s


def aligned_s(held_s: Mapping[str, float]) -> dict[str, float]:
    """By frame, when it was first joined to another."""
    times_s: dict[str, float] = {}
    for name, time_s in sorted(held_s.items(), key=lambda each: each[1], reverse=True):
        if name.startswith(("alignment/", "ruling/")):
            times_s |= dict.fromkeys(name.partition("/")[2].split(), time_s)
    return times_s


def dated_notes(
    records: Sequence[Record], mission: str, held_s: Mapping[str, float], end_s: float
) -> list[tuple[float, Record]]:
    """The earliest first. One of this mission that no leg tells of came after the last leg."""
    dated = []
    for record, (of_mission, _, name) in addressed(records):
        if record.stream is Stream.BOARD and not name.startswith(_NOT_SHOWN):
            is_old = of_mission != mission or name.startswith(("goal/", "plan/", "crop/"))
            time_s = held_s.get(name, 0.0 if is_old else end_s)
            dated.append((0.0 if name.startswith(_TIMELESS) else time_s, record))
    return sorted(dated, key=lambda each: each[0])


def dated_objects(
    objects: Sequence[ObjectState],
    records: Sequence[Record],
    known: Knowledge,
    stints: Sequence[Stint],
    end_s: float,
) -> list[tuple[float, ObjectState]]:
    """Each has its final box, and the time at which a robot first told of it."""
    told_s = {(each.run, each.frame): each.learnt for each in stints}
    by_label = defaultdict(list)
    for record, (mission, frame, name) in addressed(records):
        if record.stream is not Stream.OBJECTS or frame not in known.placements:
            continue
        learnt = told_s.get((run_name(record.author, record.incarnation), frame), {})
        time_s = learnt.get(name, end_s) if mission == known.mission.name else 0.0
        with suppress(ValueError):
            is_read = mission in (known.mission.name, *known.mission.builds_on)
            if is_read and isinstance(seen := decode(name, record.payload), InstanceRecord):
                by_label[seen.label].append((*seen.moved(known.placements[frame]).center, time_s))

    def first_s(thing: ObjectState) -> float:
        seen = np.reshape(by_label[thing.label], (-1, 4))
        is_it = thing.box.grown(_SAME_OBJECT_M).contains(seen[:, :3])
        return float(seen[is_it, 3].min(initial=end_s))

    return [(first_s(thing), thing) for thing in objects]


def sightings(
    records: Sequence[Record], known: Knowledge, stints: Sequence[Stint]
) -> dict[str, list[Sightings]]:
    """By robot. A map that the mission builds on is there from the start."""
    by_robot: defaultdict[str, dict[str, Sightings]] = defaultdict(dict)

    def of(robot: str, frame: str, placement: Pose) -> Sightings:
        return by_robot[robot].setdefault(frame, Sightings(placement.inverse()))

    for stint in stints:
        if placement := known.placements.get(stint.frame):
            for leg in stint.legs:
                of(stint.robot, stint.frame, placement).follow(leg)
    for record, (mission, frame, name) in addressed(records):
        is_inherited = record.stream is Stream.VOXELS and mission in known.mission.builds_on
        if is_inherited and (placement := known.placements.get(frame)):
            with suppress(ValueError):
                blocks, _ = decode_tile(record.payload)
                of(record.author, frame, placement).note(key_of(name), blocks, 0.0)
    return {robot: [*by_frame.values()] for robot, by_frame in by_robot.items()}
