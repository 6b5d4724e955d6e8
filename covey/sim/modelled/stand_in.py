"""Answers a Perceiver's jobs as the real models would, from the truth behind each frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from covey.core.arrays import Floats
from covey.core.goals import Goal
from covey.models.vision import Proposals
from covey.models.vocabulary import Embeddings
from covey.perception.jobs import (
    Detect,
    Detected,
    Detection,
    Embed,
    Embedded,
    GoalsRead,
    Job,
    ReadGoals,
    Result,
)
from covey.perception.reading import Pictured, read_goals
from covey.perception.worker import best_boxes
from covey.sim.modelled.glimpses import REAL_PX, Named, Placed, Shot, glimpses, overlaps
from covey.sim.modelled.impressions import Impressions
from covey.sim.modelled.lexicon import Lexicon
from covey.sim.modelled.photos import Stranger, picture
from covey.sim.modelled.proposals import Proposal, occasion_of, propose, view_of


@dataclass(frozen=True)
class Setting:
    """What all the stand-ins of an episode share."""

    objects: Sequence[Placed]
    photographed: Mapping[str, Named]  # by the id of a photo goal
    impressions: Impressions
    lexicon: Lexicon
    recognise: Callable[[Goal], Named | None] = lambda goal: None  # a photo that is given later


class StandIn:
    """One robot's. `shot_at` gives the truth behind a frame, by time and camera, while it can."""

    def __init__(self, setting: Setting, shot_at: Callable[[float, int], Shot | None]) -> None:
        self._setting = setting
        self._impressions = setting.impressions
        self._shot_at = shot_at
        # By frame, with the boxes in pixels.
        self._proposed: dict[tuple[float, int], tuple[Floats, list[Proposal]]] = {}

    def run(self, job: Job) -> Result:
        match job:
            case ReadGoals():
                lexicon = self._setting.lexicon
                queries = read_goals(job.goals, lexicon.vocabulary, lexicon.read, self._pictured)
                return GoalsRead(job.id, queries)
            case Detect():
                return Detected(job.id, self._detect(job))
            case Embed():
                return Embedded(job.id, self._embed(job))

    def _detect(self, job: Detect) -> tuple[Detection, ...]:
        if (shot := self._shot_at(job.taken_s, job.eye)) is None:
            return ()
        objects = self._in_scene(shot)
        if not (proposed := propose(shot, glimpses(shot, objects), objects, self._impressions)):
            return ()
        boxes = np.array([one.box for one in proposed])
        to_px = np.array((shot.lens.width, shot.lens.height) * 2)
        self._proposed[job.taken_s, job.eye] = boxes * to_px, proposed
        readings = self._impressions.unpacked(
            np.array([one.reading for one in proposed]), view_of(shot)
        )
        # The choice goes by sizes in pixels, so it is made at the real camera's size.
        proposals = Proposals(boxes * (REAL_PX * 2), *readings)
        best = best_boxes(proposals, job.queries, self._setting.lexicon.vocabulary)
        boxes_px = to_px * np.reshape([one.box_px for one in best], (-1, 4)) / (REAL_PX * 2)
        return tuple(
            replace(one, box_px=tuple(box_px))
            for one, box_px in zip(best, boxes_px.tolist(), strict=True)
        )

    def _embed(self, job: Embed) -> Floats | None:
        if job.box_px is None:
            shot = self._shot_at(job.taken_s, job.eye)
            return self._vista(shot) if shot else None
        if (job.taken_s, job.eye) not in self._proposed:
            return None
        boxes_px, proposed = self._proposed[job.taken_s, job.eye]
        nearest = proposed[int(overlaps(np.array(job.box_px), boxes_px).argmax())]
        return nearest.crop()

    def _vista(self, shot: Shot) -> Floats:
        objects = self._in_scene(shot)
        seen = glimpses(shot, objects)
        things = [objects[one.object_index] for one in seen]
        return self._impressions.vista(things, [one.size_px for one in seen], occasion_of(shot))

    def _in_scene(self, shot: Shot) -> list[Placed]:
        return [*(shot.furniture or self._setting.objects), *shot.people]

    def _pictured(self, goal: Goal, noun: Embeddings | None) -> Pictured:
        known = self._setting.photographed.get(goal.id) or self._setting.recognise(goal)
        thing = known or Stranger(f"photo {goal.id}")
        return picture(thing, goal.id, self._setting.objects, self._impressions)
