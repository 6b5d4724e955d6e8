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

SORTS = ("category", "photo", "description", "by neighbour", "photo from elsewhere")

_NEVER_THERE = ("canoe", "motorcycle", "giraffe", "anvil", "telescope", "lawn mower", "harp")
_ABSENT_OF_A_SORT = 36
_FROM_ELSEWHERE = 8


@dataclass(frozen=True)
class Trial:
    goal: Goal
    targets: tuple[Box, ...]  # none if the goal is absent
    from_elsewhere: bool = False  # a photo of the same model in another house

    @property
    def sort(self) -> str:
        if self.from_elsewhere:
            return "photo from elsewhere"
        return "by neighbour" if phrases.neighbours(self.goal.text) else self.goal.kind


def trials_of(tour: Tour, others: Sequence[Tour], categories: Iterable[str]) -> list[Trial]:
    """The absent photos and descriptions come from `others`. Things never in sight are left out."""
    trials = []
    for name in (*sorted(categories), *_NEVER_THERE):
        meant = objects_meant(name, tour.objects)
        if not meant or any(one.seen for one in meant):
            trials.append(Trial(Goal(name, "category", name), tuple(one.box for one in meant)))
    trials += [Trial(goal, (subject.box,)) for goal, subject in _singled_out(tour)]

    borrowed: dict[Goal, Trial] = {}
    for goal, subject in (each for other in others for each in _singled_out(other)):
        twins = [one for one in tour.objects if one.model_id == subject.model_id]
        if _is_absent(goal, subject, tour.objects):
            borrowed[goal] = Trial(goal, ())
        elif goal.kind == "photo" and any(one.seen for one in twins):
            borrowed[goal] = Trial(goal, tuple(one.box for one in twins), from_elsewhere=True)
    rng = np.random.default_rng(tour.seed)
    for sort in SORTS:
        of_sort = [trial for trial in borrowed.values() if trial.sort == sort]
        most = _FROM_ELSEWHERE if sort == "photo from elsewhere" else _ABSENT_OF_A_SORT
        trials += [of_sort[index] for index in rng.permutation(len(of_sort))[:most]]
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
