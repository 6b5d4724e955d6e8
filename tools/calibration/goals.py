"""Goals with known answers for a toured house, among them goals that it does not hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from covey.core.geometry import Box
from covey.core.goals import Goal, kind_of_text
from covey.perception import phrases
from covey.sim.descriptions import may_look_alike
from covey.sim.naming import objects_meant
from tools.calibration.tours import Tour, Truth

SORTS = ("category", "photo", "description", "by neighbour")

_NEVER_THERE = ("canoe", "motorcycle", "giraffe", "anvil", "telescope", "lawn mower", "harp")
_ABSENT_OF_A_KIND = 36


@dataclass(frozen=True)
class Trial:
    goal: Goal
    targets: tuple[Box, ...]  # none if the goal is absent
    has_distractors: bool = False  # other things of its category

    @property
    def sort(self) -> str:
        return "by neighbour" if phrases.neighbours(self.goal.text) else self.goal.kind


def trials_of(tour: Tour, others: Sequence[Tour], categories: Iterable[str]) -> list[Trial]:
    """The absent photos and descriptions come from `others`. Things never in sight are left out."""
    trials = []
    for name in (*sorted(categories), *_NEVER_THERE):
        meant = objects_meant(name, tour.objects)
        if not meant or any(one.seen for one in meant):
            trials.append(Trial(Goal(name, "category", name), tuple(one.box for one in meant)))
    for goal, subject in _singled_out(tour):
        kin = objects_meant(subject.category, tour.objects)
        trials.append(Trial(goal, (subject.box,), len(kin) > 1))
    absent = {
        goal: Trial(goal, (), bool(objects_meant(subject.category, tour.objects)))
        for other in others
        for goal, subject in _singled_out(other)
        if _is_absent(goal, subject, tour.objects)
    }
    rng = np.random.default_rng(tour.seed)
    for sort in SORTS:
        of_kind = [trial for trial in absent.values() if trial.sort == sort]
        trials += [of_kind[index] for index in rng.permutation(len(of_kind))[:_ABSENT_OF_A_KIND]]
    return trials


def _singled_out(tour: Tour) -> Iterator[tuple[Goal, Truth]]:
    for index, jpeg in tour.photos.items():
        yield Goal(f"{tour.seed}/{index}", "photo", "photo", jpeg), tour.objects[index]
    for text, index in tour.descriptions.items():
        if kind_of_text(text) == "description":
            yield Goal(text, "description", text), tour.objects[index]


def _is_absent(goal: Goal, subject: Truth, objects: Sequence[Truth]) -> bool:
    if goal.kind == "photo":
        return all(one.model_id != subject.model_id for one in objects)
    kin = objects_meant(subject.category, objects)
    if phrases.has_look(phrases.subject(goal.text)):
        kin = [one for one in kin if not one.look or may_look_alike(one.look, subject.look)]
    if anchors := [text for _, text in phrases.neighbours(goal.text)]:
        near = [one.box.grown(1.5) for one in objects_meant(anchors[0], objects)]
        kin = [one for one in kin if any(one.box.overlap(box) > 0 for box in near)]
    return not kin
