"""A noun phrase while it is being read, and how it becomes a `Thing`."""

from dataclasses import dataclass, field

from covey.language.lexicon import PARTS, WHOLE_PARTS, name_fit
from covey.language.query import Link, Look, Measure, Pick, Relation, Thing

# What each word orders by, and whether it counts from the least or from the greatest.
_ORDERS: dict[str, tuple[Measure, int]] = {
    "left": ("left to right", 1),
    "right": ("left to right", -1),
    "middle": ("left to right", 0),
    "nearest": ("distance", 1),
    "farthest": ("distance", -1),
    "smallest": ("size", 1),
    "biggest": ("size", -1),
    "shortest": ("height", 1),
    "tallest": ("height", -1),
    "narrowest": ("length", 1),
    "longest": ("length", -1),
    "lowest": ("elevation", 1),
    "bottom": ("elevation", 1),
    "highest": ("elevation", -1),
    "top": ("elevation", -1),
}
# A thing has one pick, so a second is put more weakly: "the nearest chair on the left".
_AS_LINK: dict[str, Link] = {"left": "left of", "right": "right of"}
_AS_LOOK = {"biggest": "large", "smallest": "small", "tallest": "tall", "shortest": "short"}
_CARRIERS = ("furniture", "pallet", "rack", "cart", "tray")  # "empty" with nothing on them
_DISTANCE_SLACK = 0.3  # "2 m from the door" is from 1.4 m to 2.6 m


@dataclass(eq=False)
class Tie:
    """A relation in the making."""

    link: Link
    anchors: list["Draft"] = field(default_factory=list)
    negated: bool = False
    reversed: bool = False
    either: bool = False  # one of its anchors will do
    distance_m: float | None = None
    bound: str | None = None  # on the distance
    is_had: bool = False  # said with "with" or "has"
    is_loose: bool = False  # the anchor was only mentioned, with nothing to tie it yet


@dataclass(eq=False)
class Draft:
    name: str | None = None
    is_known: bool = False  # the name is in the lexicon, or among those given
    stand_in: str | None = None  # the head in place of a name: "one", "thing", "spot"...
    is_elided: bool = False  # it has no head at all: "the leftmost"
    article: str | None = None
    count: int | None = None
    bound: str | None = None  # on the count
    most: str | None = None  # "most" or "fewest"
    looks: list[Look] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)
    room: str | None = None
    nth: int | None = None
    order: str | None = None
    is_counted: bool = False  # "from the left", where "last" is at the other end
    order_anchor: "Draft | None" = None

    @property
    def is_room(self) -> bool:
        return bool(self.room) and not (self.name or self.stand_in)

    @property
    def details(self) -> int:
        return len(self.looks) + len(self.ties) + bool(self.room) + bool(self.order)

    def is_same(self, other: "Draft") -> bool:
        """Whether another phrase may be about the same thing."""
        if self.name and other.name:
            return name_fit(self.name, other.name) > 0
        return other.stand_in in ("one", "thing")

    def set_order(self, order: str) -> None:
        if self.order not in (None, order):
            if order in _AS_LINK or order in _AS_LOOK:
                self._weaken(order)
                return
            self._weaken(self.order)
        self.order = order

    def absorb(self, other: "Draft") -> None:
        """Takes in what another phrase says of the same thing."""
        if other.name and (not self.name or name_fit(self.name, other.name) > 0.5):
            self.name, self.is_known = other.name, other.is_known
        self.looks += other.looks
        self.ties += other.ties
        self.room = self.room or other.room
        self.nth = self.nth or other.nth
        self.is_counted |= other.is_counted
        self.order_anchor = self.order_anchor or other.order_anchor
        if other.order:
            self.set_order(other.order)

    def thing(self, kind: str | None = None) -> Thing:
        """`kind` is what "one" stands for."""
        name = self.name or (kind if self.stand_in == "one" else None)
        looks, pick = list(self.looks), self._pick(name)
        relations: list[Relation] = []
        for tie in self.ties:
            anchor = tie.anchors[0] if tie.anchors else None
            if anchor and anchor.most:
                rank = (anchor.nth or 1) * (-1 if anchor.most == "most" else 1)
                counted = anchor.thing(name).model_copy(update={"pick": None})
                pick = Pick(
                    by="count", rank=rank, anchor=counted, link=tie.link, reversed=tie.reversed
                )
            elif anchor and tie.link == "is":
                _exclude(anchor.thing(name), name, looks, relations)
            elif anchor and anchor.name and _is_part(anchor, tie, name):
                is_whole = anchor.name in WHOLE_PARTS and anchor.looks
                said = anchor.looks if is_whole else [Look(word=anchor.name)]
                looks += [Look(word=x.word, negated=x.negated != tie.negated) for x in said]
                relations += anchor.thing().relations
            else:
                relations += _relations(tie, name)
        for look in [look for look in looks if look.word == "empty"]:
            if name and any(name_fit(carrier, name) for carrier in _CARRIERS):
                looks.remove(look)
                relations.append(
                    Relation(link="on", anchors=(Thing(),), reversed=True, negated=not look.negated)
                )
        return Thing(
            name=name,
            looks=tuple(dict.fromkeys(looks))[:16],
            relations=tuple(dict.fromkeys(relations))[:16],
            pick=pick,
            room=self.room,
        )

    def _weaken(self, order: str | None) -> None:
        if order in _AS_LINK:
            self.ties.append(Tie(_AS_LINK[order]))
        elif order in _AS_LOOK:
            self.looks.append(Look(word=_AS_LOOK[order]))

    def _pick(self, name: str | None) -> Pick | None:
        if self.order is None and self.nth is None:
            return None
        is_passed = any(not tie.anchors for tie in self.ties)  # "the second door on your right"
        by, sign = _ORDERS[self.order or ("nearest" if is_passed else "left")]
        nth = self.nth or 1
        if self.order and not self.is_counted:
            nth = abs(nth)  # "the last chair on the right"
        anchor = self.order_anchor.thing(name) if self.order_anchor else None
        return Pick(by=by, rank=sign * nth, anchor=anchor)


def _is_part(had: Draft, tie: Tie, name: str | None) -> bool:
    """No map lists the wheels of "a chair with wheels", so they can only be one of its looks."""
    if had.name == "pot" and name and name_fit("plant", name):
        return tie.link in ("in", "with")
    is_unlisted = had.article != "the" and (not had.is_known or had.name == "drawer")
    return tie.link == "with" and (is_unlisted or had.name in PARTS or had.name in WHOLE_PARTS)


def _exclude(other: Thing, name: str | None, looks: list[Look], relations: list[Relation]) -> None:
    """Adds "not the red one", as a plain negation where it is of a single detail."""
    is_simple = other.name in (name, None) and not other.pick and not other.room
    if is_simple and len(other.looks) + len(other.relations) == 1:
        looks += [look.model_copy(update={"negated": not look.negated}) for look in other.looks]
        relations += [r.model_copy(update={"negated": not r.negated}) for r in other.relations]
    elif other.name is None or name is None or name_fit(name, other.name):
        relations.append(Relation(link="is", anchors=(other,), negated=True))


def _relations(tie: Tie, name: str | None) -> list[Relation]:
    # For "between the red chair and the blue one".
    kind = next((anchor.name for anchor in tie.anchors if anchor.name), None)
    anchors = tuple(anchor.thing(kind or name) for anchor in tie.anchors)
    relation = Relation(
        link=tie.link,
        anchors=anchors,
        negated=tie.negated,
        reversed=tie.reversed,
        either=tie.either and tie.link != "far from",  # far from a bed or a door is far from both
    )
    if tie.distance_m is not None:
        return _at_distance(relation, tie.distance_m, tie.bound)
    if not tie.anchors or tie.anchors[0].count is None or tie.link == "between":
        return [relation]
    count, bound = tie.anchors[0].count, tie.anchors[0].bound
    if count == 0 or bound in ("at most", "fewer than"):
        too_many = max(count + (bound != "fewer than"), 1)
        changes = {"negated": not tie.negated, "at_least": too_many}
        return [Relation(**dict(relation) | changes)]
    is_exact = bound is None and tie.is_had and not (tie.negated and count == 1)  # "not a single"
    at_most = count if is_exact else None
    limits = {"at_least": count + (bound == "more than"), "at_most": at_most}
    return [Relation(**dict(relation) | limits)]


def _at_distance(relation: Relation, metres: float, bound: str | None) -> list[Relation]:
    def bounded(link: Link, distance_m: float) -> Relation:
        return Relation(
            **dict(relation) | {"link": link, "reversed": False, "distance_m": distance_m}
        )

    side = [] if relation.link in ("near", "far from") else [relation]
    if bound in ("at least", "more than"):
        return [*side, bounded("far from", metres)]
    if bound or relation.negated:
        return [*side, bounded("near", metres)]
    slack_m = metres * _DISTANCE_SLACK
    return [*side, bounded("near", metres + slack_m), bounded("far from", metres - slack_m)]
