"""What perception must look for so that a command can be evaluated: each noun, and its looks."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from covey.core.goals import Goal
from covey.language import lexicon
from covey.language.command import things_in
from covey.language.grounding import is_room
from covey.language.grounding.evidence import BUILDING_PARTS, name_chance, room_kind
from covey.language.grounding.orders import SIZE_WORDS
from covey.language.query import Look, Query, Thing
from covey.models.vocabulary import NAMES, WORDS

_MOST_NARROWER = 5
_NARROWER_FIT, _BROADER_FIT = 0.8, 0.5  # as the lexicon gives them
_BROADER_WORTH = 0.65  # enough for a claim, and too little to end the search
_CHECKABLE = ("colour", "material")
# Model-labelled: large things that most such rooms have, and few others do.
_LANDMARKS = {
    "living": ("sofa", "coffee table", "television"),
    "dining": ("dining table",),
    "bedroom": ("bed", "nightstand", "wardrobe"),
    "kitchen": ("refrigerator", "stove", "kitchen counter"),
    "study": ("desk", "office chair", "printer"),
    "bathroom": ("toilet", "bathtub", "shower"),
    "hall": ("coat rack", "bench"),
    "utility": ("washing machine", "ironing board", "ladder"),
}


class Kind(NamedTuple):
    """A category that perception looks for, and how well such a thing answers to a phrase."""

    goal: Goal
    fit: float


class Looks(NamedTuple):
    """Some words of a phrase that a crop may show. The models read them together."""

    words: tuple[str, ...]
    negated: bool

    @property
    def can_be_checked(self) -> bool:
        words = (word for each in self.words for word in each.split())
        return any(lexicon.look_family(word) in _CHECKABLE for word in words)

    def of(self, kind: Goal) -> Goal:
        return Goal(kind.id, "description", " ".join((*self.words, kind.text)), category=kind.text)


@dataclass(frozen=True)
class Wants:
    """The goals take their id from the command's."""

    goal_id: str
    query: Query

    @property
    def things(self) -> list[Thing]:
        return list(dict.fromkeys(things_in(self.query.target)))

    @property
    def subject(self) -> Thing | None:
        """None for a place."""
        target = self.query.target
        return target if isinstance(target, Thing) and not is_room(target) else None

    @property
    def is_in_room(self) -> bool:
        """Whether any of its things is said to be in a room."""
        return any(thing.room and not is_room(thing) for thing in self.things)

    @property
    def goals(self) -> list[Goal]:
        kinds = [(thing, kind.goal) for thing in self.things for kind in self.kinds(thing)]
        looks = [each.of(goal) for thing, goal in kinds for each in looks_of(thing)]
        return list(dict.fromkeys([*(goal for _, goal in kinds), *looks]))

    def kinds(self, thing: Thing) -> list[Kind]:
        """The best first. A room is known by its landmarks. "Anything" has none."""
        if is_room(thing):
            named = dict.fromkeys(_LANDMARKS.get(room_kind(thing.room or ""), ()), 1.0)
        elif thing.name in BUILDING_PARTS and thing != self.subject:
            named = {}
        else:
            named = {_detectors_word(each.name): each.fit for each in thing.suited}
            named = (_names_for(thing.name) if thing.name else {}) | named
        return [Kind(Goal(self.goal_id, "category", name), fit) for name, fit in named.items()]


def looks_of(thing: Thing) -> list[Looks]:
    """Sizes are left out, since they are judged from boxes."""
    shown = [look for look in thing.looks if not is_size(look)]
    affirmed = tuple(look.word for look in shown if not look.negated)
    denied = [Looks((look.word,), negated=True) for look in shown if look.negated]
    return [Looks(affirmed, negated=False)] * bool(affirmed) + denied


def is_anything(thing: Thing) -> bool:
    return not (thing.name or thing.need or is_room(thing))


def is_size(look: Look) -> bool:
    return lexicon.LOOKS.get(look.word) in SIZE_WORDS


@cache
def _names_for(name: str) -> dict[str, float]:
    """A coffee table is a poor match for "table" to the models, so it is looked for as itself."""
    narrower = (word for word in WORDS if lexicon.name_fit(name, word) == _NARROWER_FIT)
    chances = {word: name_chance(name, word) for word in narrower}
    plainest = sorted(chances, key=lambda word: -chances[word])[:_MOST_NARROWER]
    named = {_detectors_word(name): 1.0} | {word: chances[word] for word in plainest}
    if not any(
        lexicon.name_fit(name, word) == 1 for word in WORDS
    ):  # the models may know a dining chair only as a chair
        named |= {
            word: _BROADER_WORTH for word in WORDS if lexicon.name_fit(name, word) == _BROADER_FIT
        }
    return named


@cache
def _detectors_word(name: str) -> str:
    """The models know "television" better than "telly"."""
    same = (word for word in WORDS if lexicon.name_fit(name, word) == 1)
    return name if any(name in names for names in NAMES) else next(same, name)
