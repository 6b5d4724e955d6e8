"""GOAT-Bench's episode files: one robot, and goals that come one after another."""

import math
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from covey.core.camera import Intrinsics
from covey.core.geometry import Point3
from covey.sim.buildings import Mark
from covey.sim.habitat.tasks import (
    Name,
    Record,
    Shot,
    Target,
    Task,
    Turn,
    Wish,
    camera_of,
    point_of,
    points_of,
    sentence,
    spoken,
    start_of,
)

_SUCCESS_M = 0.25  # from a viewpoint; they are dense, and reach 1 m from the object
_LONGEST_DESCRIPTION_WORDS = 55  # the benchmark's own loader drops longer ones

_Side = Annotated[int, Field(ge=16, le=4096)]


class _State(Record):
    position: Point3


class _Viewpoint(Record):
    agent_state: _State


class _Picture(Record):
    position: Point3
    rotation: Turn
    hfov: Annotated[float, Field(gt=0, lt=180)]
    image_dimensions: tuple[_Side, _Side]

    def shot(self) -> Shot:
        height, width = self.image_dimensions
        lens = Intrinsics.from_fov(width, height, math.radians(self.hfov))
        return Shot(lens, camera_of(self.position, self.rotation))


class _Instance(Record):
    object_category: Name
    object_id: str
    position: Point3
    view_points: list[_Viewpoint]
    children_object_categories: list[str] | None = None
    lang_desc: str | None = None
    image_goals: list[_Picture] | None = None

    @cached_property
    def target(self) -> Target:
        mark = Mark(self.object_id, spoken(self.object_category), point_of(self.position))
        return Target(mark, points_of([each.agent_state.position for each in self.view_points]))


class _Subtask(Record):
    category: Name
    kind: Literal["object", "description", "image"]
    object_id: str | None = None
    picture: Annotated[int, Field(ge=0)] | None = None


def _named(row: object) -> object:
    return dict(zip(_Subtask.model_fields, row, strict=False)) if isinstance(row, list) else row


class _Episode(Record):
    scene_id: Name
    start_position: Point3
    start_rotation: Turn
    tasks: list[Annotated[_Subtask, BeforeValidator(_named)]]


class GoatFile(Record):
    episodes: list[_Episode]
    goals: dict[str, Annotated[list[_Instance], Field(min_length=1)]]

    def tasks(self) -> list[Task]:
        """It raises ValueError if an episode asks for something that `goals` lacks."""
        return [
            Task(
                # As in the benchmark's own loader, an episode goes by its place in the file.
                f"{each.scene_id.rpartition('/')[2].partition('.')[0]}_{number}",
                each.scene_id,
                (start_of(each.start_position, each.start_rotation),),
                tuple(wish for subtask in each.tasks if (wish := self._wish(subtask))),
                _SUCCESS_M,
                in_sequence=True,
            )
            for number, each in enumerate(self.episodes)
        ]

    def _wish(self, subtask: _Subtask) -> Wish | None:
        kin = self._instances(subtask.category)
        if subtask.kind == "object":
            return Wish("category", spoken(subtask.category), tuple(each.target for each in kin))
        wanted = next((each for each in kin if each.object_id == subtask.object_id), None)
        if wanted is None:
            raise ValueError(f"its goals hold no {subtask.category} named {subtask.object_id}")
        others = tuple(each.target.mark for each in kin if each is not wanted)
        if subtask.kind == "description":
            if len((wanted.lang_desc or "").split(" ")) > _LONGEST_DESCRIPTION_WORDS:
                return None
            text = sentence(wanted.lang_desc)
            return Wish("description", text, (wanted.target,), distractors=others)
        pictures = wanted.image_goals or []
        if subtask.picture is None or subtask.picture >= len(pictures):
            raise ValueError(f"{subtask.object_id} has no image goal number {subtask.picture}")
        shot = pictures[subtask.picture].shot()
        return Wish("photo", "photo", (wanted.target,), shot=shot, distractors=others)

    def _instances(self, category: str) -> list[_Instance]:
        """Those of its narrower categories too."""
        by_category = {group[0].object_category: group for group in self.goals.values()}
        if category not in by_category:
            raise ValueError(f"its goals hold no {category}")
        narrower = by_category[category][0].children_object_categories or []
        names = dict.fromkeys([category, *narrower])
        return [each for name in names for each in by_category.get(name, [])]
