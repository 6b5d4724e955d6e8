"""What the network is told. None of it depends on a frame, a name or who is asking."""

import numpy as np

from covey.coordination.strategies.higa.legs import Legs
from covey.core.arrays import Floats, Ints
from covey.models.assigner import Observation

_PLACES = 6  # blanks make up the number
_FAR_M = 30.0  # which stands for no way, too
_UNIT_M = 8.0
_UNIT_M2 = 6.0
_MAX_HEAD_START_M = 12.0


def observed(legs: Legs) -> Observation:
    robots, goals = legs.lengths_m.shape
    places = _map_tokens(legs)
    driven_m = np.array([robot.driven_m for robot in legs.robots])
    ahead_m = (driven_m - driven_m.max()).clip(min=-_MAX_HEAD_START_M)
    areas = np.sqrt(np.array([each.area_m2 for each in legs.prospects]) / _UNIT_M2).clip(max=2)
    sighted = np.flatnonzero(legs.is_sighted)
    promises = np.zeros(goals)
    promises[sighted] = legs.chances[sighted, np.arange(len(sighted))]
    yields = (legs.doubts * ~legs.is_sighted) @ legs.chances
    of_places = _columns(areas[places], legs.is_frontier[places], np.sqrt(yields[places]))
    return Observation(
        robots=_columns(
            ahead_m / _UNIT_M,
            (ahead_m - ahead_m.mean()) / _UNIT_M,
            [robot.doing is not None for robot in legs.robots],
            np.full(robots, 1 / robots),
        ),
        goals=_columns(
            legs.is_sighted,
            promises,
            legs.doubts,
            legs.chances.sum(axis=1).clip(max=1),
            np.full(goals, 1 / goals),
        ),
        places=np.vstack([of_places, np.zeros((_PLACES - len(places), 3), np.float32)]),
        links=_links(legs, places),
        pairs=_pairs(legs, ahead_m, areas, yields),
    )


def _map_tokens(legs: Legs) -> Ints:
    """The likeliest places that some robot would go to."""
    chances = legs.chances[~legs.is_sighted].sum(axis=0) * legs.values.any(axis=(0, 1))
    return np.argsort(-chances, kind="stable")[: min(np.count_nonzero(chances), _PLACES)]


def _links(legs: Legs, places: Ints) -> Floats:
    """Between tokens: their nearness, and a robot's commitment or a goal's chance."""
    robots, goals = legs.lengths_m.shape
    sighted = np.flatnonzero(legs.is_sighted)
    sources = np.append(np.arange(robots), robots + sighted)
    tokens = np.append(sources, robots + goals + np.arange(len(places)))
    columns = np.append(np.arange(len(sources)), robots + places)
    nearness, ties = np.zeros((2, *(robots + goals + _PLACES,) * 2))
    nearness[sources[:, None], tokens] = np.exp(-legs.paths_m[:, columns] / _UNIT_M)
    ties[:robots, tokens[robots:]] = legs.is_in_hand[:, columns[robots:] - robots]
    ties[robots : robots + goals, tokens[len(sources) :]] = np.sqrt(legs.chances[:, places])
    nearness = np.maximum(nearness, nearness.T)
    return _columns(nearness > 0, nearness, nearness**4, np.maximum(ties, ties.T))


def _pairs(legs: Legs, ahead_m: Floats, areas: Floats, yields: Floats) -> Floats:
    """About the leg that each robot would drive for each goal."""
    robots, goals = legs.lengths_m.shape
    ends, is_possible = legs.ends, np.isfinite(legs.lengths_m)
    paths_m, lengths_m = legs.paths_m[:, robots:].clip(max=_FAR_M), legs.lengths_m.clip(max=_FAR_M)
    chances = legs.chances[np.arange(goals), ends]
    values = legs.values.max(axis=2) * ~legs.is_sighted

    # (robot, other, goal): how far the other is from the end of the robot's leg.
    others_m = paths_m[:robots, ends].transpose(1, 0, 2) + _FAR_M * np.eye(robots)[..., None]
    sooner_m = others_m.min(axis=1) - lengths_m
    fairer_m = (others_m + ahead_m[:, None]).min(axis=1) - lengths_m - ahead_m[:, None]
    # (sighting, robot, goal): what the leg adds to the robot's way to the sighting.
    sightings = len(paths_m) - robots
    detours_m = lengths_m + paths_m[robots:, ends] - paths_m[:robots, :sightings].T[..., None]
    detours_m[np.arange(sightings), :, np.flatnonzero(legs.is_sighted)] = _FAR_M
    features = _columns(
        is_possible,
        lengths_m / _UNIT_M,
        np.exp(-lengths_m / 2),
        (ahead_m[:, None] + lengths_m) / _UNIT_M,
        np.tanh(sooner_m / 4),
        np.tanh(fairer_m / _UNIT_M),
        np.exp(-detours_m.min(axis=0, initial=_FAR_M).clip(min=0) / 3),
        legs.goes_on,
        np.sqrt(chances),
        np.sqrt(yields[ends]),
        values / values.max(axis=1, keepdims=True).clip(min=1e-9),
        areas[ends],
        legs.is_frontier[ends],
    )
    return np.asarray(features * is_possible[..., None])


def _columns(*features: object) -> Floats:
    return np.moveaxis(np.array(features, np.float32), 0, -1)
