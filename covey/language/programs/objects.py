"""The 3D API that programs call. `prompt.REFERENCE` documents it, for the LLM and for people.

It only translates: what "on" or "large" means is left to the code that grounds parsed queries.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Point3
from covey.language.grounding import LabelEvidence, Layout, Matcher, NoAnswerError, links, orders
from covey.language.grounding.relations import HOLDS, WILL_DO
from covey.language.places import PlaceBelief, locate
from covey.language.places.belief import Reading
from covey.language.places.kernels import Kernel
from covey.language.programs import arguments
from covey.language.programs.sandbox import Api, Limits, ProgramError, run
from covey.language.query import Clause, Link, Look, Place, Relation, Thing
from covey.language.setting import Item, Setting

RELATIONS: tuple[str, ...] = tuple(link for link in get_args(Link) if link != "is")
PLACES: tuple[str, ...] = get_args(Clause.model_fields["link"].annotation)

_MOST_PAIRS = 1_000_000  # in one call, whose arrays are outside the sandbox's limit on memory
_MOST_MEMBERS = 500_000  # of all the lists that one program passes, likewise
_MOST_LOOKS = 16
_FARTHEST_M = 1e4
_POINT_SIGMA_M = 0.15


class Object(NamedTuple):
    id: str
    label: str
    attributes: tuple[str, ...]
    x: float
    y: float
    z: float
    size: Point3
    length: float
    height: float
    volume: float
    yaw: float | None


class Robot(NamedTuple):
    x: float
    y: float
    yaw: float


@dataclass(frozen=True)
class Room:
    name: str


@dataclass(frozen=True)
class Spot:
    x: float
    y: float
    z: float
    belief: PlaceBelief


@dataclass(frozen=True)
class Declined:
    reason: str


class NothingReturnedError(ProgramError):
    """As when a loop over what was found has nothing to go through."""

    may_pass = True


class NamedSets(LabelEvidence):
    """Gives a name to any set of objects, so that a query can speak of those that a program has."""

    def __init__(self, items: tuple[Item, ...]) -> None:
        super().__init__(items)
        self._count = len(items)
        self._names_of_sets: dict[frozenset[int], str] = {}
        self._sets: dict[str, frozenset[int]] = {}
        self._members = 0

    def name(self, rows: Iterable[int]) -> str:
        if (members := frozenset(rows)) not in self._names_of_sets:
            self._members += len(members)
            if self._members > _MOST_MEMBERS:
                raise ValueError("it has passed too many different lists of objects")
            self._names_of_sets[members] = name = f"#{len(self._sets)}"
            self._sets[name] = members
        return self._names_of_sets[members]

    def is_a(self, name: str) -> Floats:
        if name in self._sets:
            return 1.0 * np.isin(np.arange(self._count), list(self._sets[name]))
        return self.is_called(name)

    def is_called(self, name: str) -> Floats:
        return super().is_a(name)


class Objects:
    """A setting's objects, for one run of one program."""

    def __init__(self, setting: Setting, evidence: NamedSets | None = None) -> None:
        self._robot = Robot(*setting.robot)
        self._objects = [_object(item) for item in setting.items]
        self._rows = {item.id: row for row, item in enumerate(setting.items)}
        self._layout, self._evidence = Layout.of(setting), evidence or NamedSets(setting.items)
        self._matcher = Matcher(self._layout, self._evidence)
        # In the order of asking, for a robot's detector.
        self.names_asked: dict[str | None, None] = {}
        self.looks_asked: dict[tuple[str, str], None] = {}  # each with an object's label

    def answer(self, source: str, limits: Limits | None = None) -> list[int] | Spot | Declined:
        """What the program's `answer()` returns, with objects as rows. Raises `ProgramError`."""
        match result := run(source, "answer()", self.api, limits):
            case Declined() | Spot():
                return result
            case (x, y, z) if _are_numbers(x, y, z) and not hasattr(result, "yaw"):  # not `robot`
                return self._spot_at(x, y, z)
        try:
            return self.rows(result)
        except TypeError:
            error = ProgramError if result is not None else NothingReturnedError
            raise error(
                "answer() must return an object, a list of objects, a place, an (x, y, z) tuple or "
                f"decline(reason), not {type(result).__name__}."
            ) from None

    @property
    def api(self) -> Api:
        functions = self.find, self.having, self.related, self.fit, self.left_to_right
        names = {each.__name__: each for each in (*functions, self.distance, self.place)}
        return Api(
            {**names, "room": _room, "decline": _decline, "robot": self._robot},
            {Room: ("name",), Spot: ("x", "y", "z"), Declined: ("reason",)},
        )

    def find(self, name: str | None = None, room: str | None = None) -> list[Object]:
        name = None if name is None else arguments.noun(name)
        self.names_asked[name] = None
        return self._matching(Thing(name=name, room=room and arguments.words(room)))

    def having(self, things: object, *looks: str) -> list[Object]:
        if len(looks) > _MOST_LOOKS:
            raise TypeError(f"having takes {_MOST_LOOKS} looks at most")
        wanted = tuple(
            Look(word=words.removeprefix("not "), negated=words.startswith("not "))
            for words in map(arguments.words, looks)
        )
        rows = self.rows(things)
        thing = Thing(name=self._evidence.name(rows), looks=wanted)
        for label in dict.fromkeys(self._objects[row].label for row in rows):
            self.looks_asked |= {(label, look.word): None for look in wanted}
        return self._matching(thing)

    def related(
        self,
        things: object,
        relation: str,
        *anchors: object,
        metres: float | None = None,
        loosely: bool = False,
    ) -> list[Object]:
        rows = self.rows(things)
        fits = self._fits(rows, relation, anchors, metres)
        least = WILL_DO if loosely and not (fits >= HOLDS).any() else HOLDS
        best_first = np.argsort(-fits, kind="stable")
        return [self._objects[rows[index]] for index in best_first if fits[index] >= least]

    def fit(self, thing: object, relation: str, *anchors: object) -> float:
        return float(self._fits(self.rows(thing), relation, anchors, None).max(initial=0.0))

    def left_to_right(self, things: object) -> list[Object]:
        if not (rows := self.rows(things)):
            return []
        sides = orders.rightwards(self._layout.boxes[rows], self._layout)
        return [self._objects[rows[index]] for index in np.argsort(sides, kind="stable")]

    def distance(self, things: object, anchor: object = None) -> float:
        ends = arguments.positions(self._robot if anchor is None else anchor)
        starts = arguments.positions(things)
        _check_pairs(len(starts) * len(ends))
        each_m = (np.abs(ends - one).min(initial=math.inf) for one in starts)
        return float(min(each_m, default=math.inf))

    def place(self, *clauses: Any, metres: float | None = None) -> Spot | Declined:
        if clauses and isinstance(clauses[0], str):
            clauses = (clauses if metres is None else (*clauses, metres),)
        elif metres is not None:
            raise TypeError("with several clauses, each has its own metres as its last element")
        if not 1 <= len(clauses) <= 8:
            raise TypeError("place takes from 1 to 8 clauses")
        try:
            belief = locate(Place(clauses=tuple(map(self._clause, clauses))), self._matcher)
        except NoAnswerError as error:
            return Declined(str(error))
        return Spot(*belief.peak, belief)

    def rows(self, things: object) -> list[int]:
        """Of an object or of a list of them, each once."""
        ids = [getattr(thing, "id", None) for thing in arguments.listed(things)]
        if not all(isinstance(each, str) and each in self._rows for each in ids):
            raise TypeError("expected an object or a list of objects, such as find returns")
        return list(dict.fromkeys(self._rows[str(each)] for each in ids))

    def _spot_at(self, x: Any, y: Any, z: Any) -> Spot:
        pairs = zip((x, y, z), (self._robot.x, self._robot.y, 0.0), strict=True)
        if not all(start - _FARTHEST_M < value < start + _FARTHEST_M for value, start in pairs):
            raise ProgramError("Its point is not within 10 km of the robot.")
        kernel = Kernel(np.array([x, y], float), np.zeros(2), 0.0, _POINT_SIGMA_M, 0.0, z, True)
        belief = PlaceBelief((Reading((kernel,), 0.0),), self._layout)
        return Spot(float(x), float(y), float(z), belief)

    def _matching(self, thing: Thing) -> list[Object]:
        try:
            found = self._matcher.candidates(thing)
        except NoAnswerError:
            return []
        ranges_m = self._layout.ranges_m(self._layout.boxes[found.rows])
        return [self._objects[row] for row in found.rows[np.lexsort((ranges_m, -found.weights))]]

    def _fits(
        self, rows: list[int], relation: str, anchors: tuple[object, ...], metres: float | None
    ) -> Floats:
        link = arguments.link(relation, RELATIONS, anchors)
        subjects = links.Group(np.array(rows, int), self._layout.boxes[rows], np.ones(len(rows)))
        try:
            groups = [self._matcher.anchors(self._anchor(each)) for each in anchors or (None,)]
        except NoAnswerError:
            return np.zeros(len(rows))
        _check_pairs(len(rows) * sum(len(group.rows) for group in groups))
        wanted = Relation(link=link, distance_m=arguments.metres(metres))
        return links.fits(wanted, subjects, groups, self._layout).plain if rows else np.zeros(0)

    def _clause(self, clause: object) -> Clause:
        match clause:
            case (str(link), *anchors, int(metres) | float(metres)):
                distance_m = arguments.metres(metres)
            case (str(link), *anchors):
                distance_m = None
            case _:
                raise TypeError('a clause is a tuple such as ("left of", table, 2.0)')
        return Clause(
            link=arguments.link(link, PLACES, anchors),
            anchors=tuple(map(self._anchor, anchors)),
            distance_m=distance_m,
        )

    def _anchor(self, anchor: object) -> Thing | None:
        if anchor is None or anchor == self._robot:
            return None
        if isinstance(anchor, Room):
            return Thing(room=anchor.name)
        if not (rows := self.rows(anchor)):
            raise NoAnswerError("the program found no object to measure the place from")
        return Thing(name=self._evidence.name(rows))


def _object(item: Item) -> Object:
    (x, y, z), size = item.box.center, item.box.size
    length, height, volume = max(size[:2]), size[2], math.prod(size)
    return Object(
        item.id, item.label, item.attributes, x, y, z, size, length, height, volume, item.yaw
    )


def _check_pairs(count: int) -> None:
    if count > _MOST_PAIRS:
        raise ValueError("that compares too many pairs of objects: find fewer first")


def _are_numbers(*values: object) -> bool:
    return all(type(value) in (int, float) for value in values)


def _room(name: str) -> Room:
    return Room(arguments.words(name))


def _decline(reason: str = "") -> Declined:
    return Declined(str(reason))
