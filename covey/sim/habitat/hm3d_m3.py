"""HM3D-M3's episode files: a team, and goals that are all given at once with their categories."""

from typing import Annotated, Literal

from pydantic import Field

from covey.core.geometry import Point3
from covey.sim.buildings import Mark
from covey.sim.habitat.tasks import (
    Name,
    Record,
    Target,
    Task,
    Turn,
    Wish,
    point_of,
    points_of,
    sentence,
    spoken,
    start_of,
)


class _Agent(Record):
    start_position: Point3
    start_rotation: Turn


class _Placed(Record):
    position: Point3


class _Instance(_Placed):
    object_id: str | None = None

    def mark(self, category: str) -> Mark:
        name = f"{category} {self.object_id or self.position}"
        return Mark(name, category, point_of(self.position))


class _Goal(_Instance):
    modality: Literal["ON", "IIN", "TN"]
    object_category: Name
    rep_point: Point3 | None = None
    reach_points: Annotated[list[Point3], Field(min_length=1)]
    iin_viewpoint: _Placed | None = None
    tn_text: str | None = None
    distractors: list[_Instance] = Field(default_factory=list)

    def wish(self) -> Wish:
        category = spoken(self.object_category)
        # The benchmark's best route visits `rep_point`, even where another instance would do.
        reach = [self.rep_point, *self.reach_points] if self.rep_point else self.reach_points
        target = Target(self.mark(category), points_of(reach))
        others = tuple(each.mark(category) for each in self.distractors)
        if self.modality == "ON":
            also = (Target(mark, points_of([])) for mark in others)
            return Wish("category", category, (target, *also))
        if self.modality == "TN":
            return Wish("description", sentence(self.tn_text), (target,), category, None, others)
        viewpoint = point_of(self.iin_viewpoint.position if self.iin_viewpoint else reach[0])
        return Wish("photo", "photo", (target,), category, viewpoint, others)


class _Episode(Record):
    episode_id: Name
    scene_id: Name
    agents: Annotated[list[_Agent], Field(min_length=1, max_length=32)]
    goals_set: Annotated[list[_Goal], Field(min_length=1, max_length=10)]
    success_distance: Annotated[float, Field(gt=0)] = 1.0


class Hm3dM3File(Record):
    episodes: list[_Episode]

    def tasks(self) -> list[Task]:
        return [
            Task(
                each.episode_id,
                each.scene_id,
                tuple(start_of(one.start_position, one.start_rotation) for one in each.agents),
                tuple(goal.wish() for goal in each.goals_set),
                each.success_distance,
                in_sequence=False,
            )
            for each in self.episodes
        ]
