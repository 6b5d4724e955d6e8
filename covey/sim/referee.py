"""Scoring an episode by the rules of HM3D-M3, once it is over."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress, product

from covey.core.geometry import Pose
from covey.sim.episodes import Episode
from covey.sim.geodesics import geodesics_of
from covey.sim.render import Renderer
from covey.sim.scene import Scene, SceneObject
from covey.sim.viewpoints import Views

SUCCESS_M = 1.0


@dataclass(frozen=True)
class Verdict:
    found: dict[str, bool]
    sr: float
    spl: float
    d_star_m: float


class Referee:
    def __init__(self, scene: Scene, renderer: Renderer) -> None:
        self._places = geodesics_of(scene)
        self._views = Views(scene, renderer)

    def judge(
        self, episode: Episode, claim_poses: Mapping[str, Pose], path_lengths_m: Sequence[float]
    ) -> Verdict:
        """`claim_poses` has, by goal id, where the robot stood for each claim that still stands."""
        found = {
            each.goal.id: each.goal.id in claim_poses
            and self.path_to_view_m(claim_poses[each.goal.id], each.targets) <= SUCCESS_M
            for each in episode.goals
        }
        sr = sum(found.values()) / max(len(found), 1)
        d_star_m = self.d_star_m(episode)
        longest_m = max(path_lengths_m, default=0.0)
        efficiency = d_star_m / longest_m if longest_m > d_star_m else 1.0
        return Verdict(found, sr, sr * efficiency, d_star_m)

    def path_to_view_m(self, pose: Pose, targets: Sequence[SceneObject]) -> float:
        """How far it is by path to the nearest of the targets' viewpoints, or inf if none."""
        place, off_lattice_m = self._places.nearest(pose.xy)
        viewpoints = [each for thing in targets for each in self._views.viewpoints(thing)]
        paths_m = self._places.distances_m(place)[viewpoints]
        return off_lattice_m + float(paths_m.min(initial=math.inf))

    def d_star_m(self, episode: Episode) -> float:
        """The longest route of a team that knows everything, and splits the goals best.

        A route visits a goal at the best viewpoint of whichever of its targets suits the route.
        """
        stops = [
            [int(best) for thing in each.targets for best in self._views.viewpoints(thing)[:1]]
            for each in episode.goals
        ]
        stops = [places for places in stops if places]
        starts = [self._places.nearest(start.xy)[0] for start in episode.starts]
        distances_m = cache(self._places.distances_m)

        @cache
        def route_m(place: int, goals: frozenset[int]) -> float:
            return min(
                (
                    float(distances_m(place)[stop]) + route_m(stop, goals - {goal})
                    for goal in goals
                    for stop in stops[goal]
                ),
                default=0.0,
            )

        @cache
        def team_m(robot: int, goals: frozenset[int]) -> float:
            """The best that the robots from this one on can do with `goals`."""
            if robot == len(starts) - 1:
                return route_m(starts[robot], goals)
            choices = product((False, True), repeat=len(goals))
            shares = (frozenset(compress(goals, choice)) for choice in choices)
            return min(
                max(route_m(starts[robot], own), team_m(robot + 1, goals - own)) for own in shares
            )

        return team_m(0, frozenset(range(len(stops))))
