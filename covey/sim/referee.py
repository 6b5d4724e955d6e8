"""Scoring an episode by the rules of HM3D-M3, once it is over."""

import math
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from covey.coordination.notes import Claim
from covey.core.arrays import Ints
from covey.core.geometry import Box, Point2, Pose
from covey.core.robot import Chassis
from covey.deploy.rules.scores import Verdict, best_longest_route_m, path_to_view_m
from covey.sim.episodes import Episode, EpisodeGoal
from covey.sim.geodesics import Geodesics, ablest, geodesics_of
from covey.sim.render import Renderer
from covey.sim.scene import Scene, SceneObject
from covey.sim.true_places import TruePlace
from covey.sim.viewpoints import Views

__all__ = ["Referee", "Verdict", "is_on_target"]

_LEEWAY_M = 0.05
_LEAST_OVERLAP = 0.3
_FITS_MUCH_BETTER = 2.0
_STOP_SPACING_M = 0.5


class Referee:
    """`bodies` has each robot's, unless they are all the benchmark's."""

    def __init__(self, scene: Scene, renderer: Renderer, bodies: Sequence[Chassis] = ()) -> None:
        self.places = geodesics_of(scene, ablest(bodies))
        self._ranges = [geodesics_of(scene, body) for body in bodies]
        self._views = Views(scene, renderer, ablest(bodies))
        self._scene = scene
        self._stands: dict[TruePlace, list[Ints]] = {}

    def prepare(self, episode: Episode) -> None:
        """Find the viewpoints now, which would otherwise be part of the first verdict's cost."""
        for goal in episode.goals:
            self._viewpoints(goal)

    def judge(
        self, episode: Episode, claim_poses: Mapping[str, Pose], path_lengths_m: Sequence[float]
    ) -> Verdict:
        """`claim_poses` has, by goal id, where the robot stood for each claim that still stands."""
        found = {
            each.goal.id: self.is_found(each, claim_poses.get(each.goal.id))
            for each in episode.goals
        }
        return Verdict.of(found, self.d_star_m(episode), path_lengths_m)

    def is_found(self, goal: EpisodeGoal, claimed_from: Pose | None) -> bool:
        """Whether that is near enough to a target's viewpoint, or to where a place is reached."""
        within_m = goal.place.success_m if goal.place else goal.success_m
        return claimed_from is not None and self.path_to_view_m(claimed_from, goal) <= within_m

    def is_right(self, goal: EpisodeGoal, claim: Claim | None) -> bool:
        """It is found, and for a command on a thing the claim is also on a right object."""
        if claim is None or goal.unjudged or not self.is_found(goal, claim.made_at):
            return False
        if goal.place or not goal.goal.command:
            return True
        return is_on_target(claim.box, goal.targets, self._scene.objects)

    def path_to_view_m(self, pose: Pose, goal: EpisodeGoal) -> float:
        """How far it is by path to the nearest of the targets' viewpoints, or inf if none."""
        viewpoints = [place for places in self._viewpoints(goal) for place in places]
        return path_to_view_m(self.places, pose.xy, viewpoints)

    def d_star_m(self, episode: Episode) -> float:
        """The longest route of a team that knows everything, and splits the goals best.

        A route visits a goal at the best viewpoint of whichever of its targets suits the route.
        Each robot goes only where its body can, and a goal that none can reach is left out.
        """
        ranges = self._ranges or [self.places] * len(episode.starts)
        stops = {own: [self._stops(each, own) for each in episode.goals] for own in set(ranges)}
        starts = [
            (own, own.nearest(at.xy)[0]) for own, at in zip(ranges, episode.starts, strict=True)
        ]
        distances_m = cache(Geodesics.distances_m)
        return best_longest_route_m(starts, stops, lambda own, a, b: float(distances_m(own, a)[b]))

    def _stops(self, goal: EpisodeGoal, own: Geodesics) -> list[int]:
        """Where a route may visit the goal, among the places of one body."""
        stops = [
            int(stop)
            for places in self._viewpoints(goal)
            for stop in self._worth_a_route(goal, places)
        ]
        if own is self.places:
            return stops
        is_open = own.holds(self.places.xy)
        paths_m = (self.places.distances_m(stop, goal.success_m) for stop in stops)
        ways_m = (np.where(is_open, each, np.inf) for each in paths_m)
        closest = {int(each.argmin()) for each in ways_m if np.isfinite(each.min())}
        return [own.nearest(self.places.xy[place])[0] for place in closest]

    def _worth_a_route(self, goal: EpisodeGoal, places: Ints) -> Ints:
        if not goal.place:
            return places[:1] if goal.is_ranked else places
        squares = np.floor(self.places.xy[places] / _STOP_SPACING_M)
        return places[np.unique(squares, axis=0, return_index=True)[1]]

    def _viewpoints(self, goal: EpisodeGoal) -> list[Ints]:
        """The places from which each target counts as seen, the best first."""
        if goal.place:
            if goal.place not in self._stands:
                self._stands[goal.place] = goal.place.stands(self.places, self._scene.plan)
            return self._stands[goal.place]
        if goal.viewpoints is None:
            return [self._views.viewpoints(thing) for thing in goal.targets]
        return [self._places_at(points) for points in goal.viewpoints]

    def _places_at(self, points: Sequence[Point2]) -> Ints:
        return np.array([self.places.nearest(point)[0] for point in points], int)


def is_on_target(
    claimed: Box, targets: Sequence[SceneObject], objects: Sequence[SceneObject] = ()
) -> bool:
    """Whether a box is that of a target, and not of another of `objects`, such as its table."""
    box = claimed.grown(_LEEWAY_M)

    def best_fit(things: Sequence[SceneObject]) -> float:
        boxes = [thing.box.grown(_LEEWAY_M) for thing in things]
        return max((_iou(box, b) for b in boxes if box.overlap(b) > _LEAST_OVERLAP), default=0.0)

    fit = best_fit(targets)
    categories = {target.category for target in targets}
    alike = [thing for thing in objects if thing.category in categories]
    return fit > 0 and best_fit(alike) <= fit and best_fit(objects) <= _FITS_MUCH_BETTER * fit


def _iou(one: Box, other: Box) -> float:
    volumes = math.prod(one.size), math.prod(other.size)
    shared = one.overlap(other) * min(volumes)
    return shared / (sum(volumes) - shared)
