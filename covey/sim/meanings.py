"""What a command truly means: it is grounded on the scene's own objects, from its vantage."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.language import lexicon
from covey.language.asking import Asker
from covey.language.command import command_of, things_in
from covey.language.grounding import LabelEvidence, Layout, Matcher
from covey.language.grounding.evidence import BUILDING_PARTS
from covey.language.places import aims_of
from covey.language.query import Query, Refusal, Thing
from covey.language.setting import Item, Setting
from covey.sim.catalogue import names_of
from covey.sim.episodes import EpisodeGoal
from covey.sim.moving import where_now
from covey.sim.naming import is_understood
from covey.sim.scene import Scene, SceneObject
from covey.sim.true_places import TruePlace, rooms_called

NO_LABEL = "has no label for these words"

_KIND_OF = 0.9  # the chance from which a thing is as good as one of the very name
_AS_WELL = 0.97  # of the merit of the best fit


def meaning_of(goal: Goal, scene: Scene, vantage: Pose) -> EpisodeGoal:
    """With every object or place that is equally right, or with why that cannot be told."""
    command = command_of(goal)
    if not (command and command.readings):
        return EpisodeGoal(goal, (), unjudged="cannot tell what a program means")
    objects = where_now(scene.objects, scene)
    setting = Setting(vantage, tuple(map(_item, objects)))
    evidence = _Labels(setting.items, _Suited(command.readings))
    answer = Asker(setting, evidence).choose(command.readings)
    query = answer.query or command.readings[0]
    if rooms := rooms_called(query.target, scene.plan, answer.point):
        return EpisodeGoal(goal, (), place=TruePlace(rooms=rooms))
    if answer.belief:
        return EpisodeGoal(goal, (), place=TruePlace(tuple(aims_of(answer.belief))))
    if any(_is_unlabelled(one, evidence) for one in things_in(query.target) if one != query.target):
        return EpisodeGoal(goal, (), unjudged=NO_LABEL)
    if answer.object is None or not isinstance(query.target, Thing):
        return EpisodeGoal(goal, ())
    matcher = Matcher(Layout.of(setting), evidence, query.is_description)
    return _equally_right(EpisodeGoal(goal, ()), query.target, matcher, objects)


def names_a_known_kind(goal: Goal) -> bool:
    """Whether a command could be for something that some flat holds."""
    command = command_of(goal)
    target = command.readings[0].target if command and command.readings else None
    if not isinstance(target, Thing):
        return True
    names = [target.name] if target.name else [one.name for one in target.suited]
    return not names or any(map(is_understood, names))


def true_items(scene: Scene) -> tuple[Item, ...]:
    return tuple(map(_item, scene.objects))


class _Suited:
    """Whatever was understood to meet a need meets it. It loads no model."""

    def __init__(self, readings: Sequence[Query]) -> None:
        things = [thing for query in readings for thing in things_in(query.target)]
        self._names = {thing.need: [one.name for one in thing.suited] for thing in things}

    def suit(self, need: str, labels: Iterable[str]) -> Mapping[str, float] | Refusal:
        names = self._names.get(need, [])
        return {label: 1.0 for label in labels if any(_is_a(name, label) for name in names)}

    def resemble(self, noun: str, labels: Iterable[str]) -> Mapping[str, float]:
        return {}


class _Labels(LabelEvidence):
    """It knows the catalogue's names too."""

    def __init__(self, items: Sequence[Item], meanings: _Suited) -> None:
        super().__init__(items, meanings)
        self._items = items

    def is_a(self, name: str) -> Floats:
        is_listed = np.array([name in names_of(item.label) for item in self._items], bool)
        return np.asarray(np.maximum(super().is_a(name), _KIND_OF * is_listed))


def _equally_right(
    wanted: EpisodeGoal, thing: Thing, matcher: Matcher, objects: Sequence[SceneObject]
) -> EpisodeGoal:
    """An armchair is as good a "chair" as a plain one, if it fits the details as well."""
    found = matcher.candidates(thing)
    best = found.leaders
    is_of_kind = (found.kinds >= min(_KIND_OF, best.kinds.min())) | _is_bare(thing)
    found = found[is_of_kind & (found.merits >= _AS_WELL * best.merits.min())]
    if len(found) > 1 and not found.is_checked.any():
        return replace(wanted, unjudged="cannot tell from its labels which one looks so")
    return replace(wanted, targets=tuple(objects[row] for row in found.rows))


def _is_bare(thing: Thing) -> bool:
    return not (thing.looks or thing.relations or thing.pick or thing.room)


def _is_a(name: str, label: str) -> bool:
    return name in names_of(label) or lexicon.name_fit(name, label) > 0.5


def _is_unlabelled(thing: Thing, evidence: LabelEvidence) -> bool:
    """A door or a window is part of the building, and none of the scene's objects."""
    if thing.name is None or thing.name in BUILDING_PARTS:
        return False
    return not (evidence.is_a(thing.name).any() or is_understood(thing.name))


def _item(thing: SceneObject) -> Item:
    return Item(thing.id, thing.category, thing.box, _attributes(thing.look), thing.yaw)


def _attributes(look: str) -> tuple[str, ...]:
    """Its words, with a shade kept beside its colour: "dark blue", "leather"."""
    return tuple(word for word in re.findall(r"(?:dark |light )?\S+", look) if word != "and")
