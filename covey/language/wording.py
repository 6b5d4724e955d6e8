"""Says what was understood, in a line: "chair, green, nearest to: table"."""

from covey.language.query import Clause, Measure, Pick, Place, Query, Relation, Thing

_ROBOT = "the robot"
# The words for the least and for the greatest.
_EXTREMES: dict[Measure, tuple[str, str]] = {
    "distance": ("nearest", "farthest"),
    "left to right": ("leftmost", "rightmost"),
    "size": ("smallest", "biggest"),
    "height": ("shortest", "tallest"),
    "length": ("least long", "longest"),
    "elevation": ("lowest", "highest"),
    "count": ("fewest", "most"),
}


def describe(query: Query) -> str:
    if isinstance(query.target, Place):
        return "place: " + "; ".join(map(_clause, query.target.clauses))
    return ("best match for: " if query.is_description else "") + _thing(query.target)


def _thing(thing: Thing) -> str:
    head = thing.name or (f'something for: "{thing.need}"' if thing.need else None)
    parts = [("not " if look.negated else "") + look.word for look in thing.looks]
    parts += map(_relation, thing.relations)
    parts += [_pick(thing.pick)] if thing.pick else []
    if thing.room and not head and not parts:
        return f"room: {thing.room}"
    return ", ".join([head or "anything", *parts, *[f"in room: {thing.room}"] * bool(thing.room)])


def _anchor(thing: Thing | None) -> str:
    """In brackets if it has details, so that it is plain whose they are."""
    if thing is None:
        return _ROBOT
    text = _thing(thing)
    return f"({text})" if "," in text or ":" in text else text


def _relation(relation: Relation) -> str:
    anchors = (" or " if relation.either else " and ").join(
        map(_anchor, relation.anchors)
    ) or _ROBOT
    if relation.at_most == relation.at_least:
        anchors = f"{relation.at_least} x {anchors}"
    elif relation.at_most:
        anchors = f"{relation.at_least} to {relation.at_most} x {anchors}"
    elif relation.at_least > 1:
        anchors = f"{relation.at_least} or more x {anchors}"
    if relation.reversed or relation.link == "with":
        where = f" {relation.link} it" if relation.reversed else ""
        return f"{'without' if relation.negated else 'with'}{where}: {anchors}"
    link: str = relation.link
    if link == "is":
        return f"{'other than' if relation.negated else 'same as'}: {anchors}"
    if relation.distance_m is not None:
        metres = _metres(relation.distance_m)
        link = {"near": f"within {metres} of", "far from": f"over {metres} from"}.get(
            link, f"{metres} {link}"
        )
    return f"{'not ' if relation.negated else ''}{link}: {anchors}"


def _pick(pick: Pick) -> str:
    nth = _ordinal(abs(pick.rank))
    if pick.rank == 0:
        words = "middle" if pick.by == "left to right" else f"middle by {pick.by}"
    elif pick.by == "left to right" and abs(pick.rank) > 1:
        words = f"{nth} from the {'left' if pick.rank > 0 else 'right'}"
    else:
        words = f"{nth} " * (abs(pick.rank) > 1) + _EXTREMES[pick.by][pick.rank < 0]
    if pick.by == "count":
        where = "" if pick.link == "with" else f" {pick.link}" + " it" * pick.reversed
        return f"with {words}{where}: {_anchor(pick.anchor)}"
    if pick.anchor:
        return f"{words} {'to' if pick.rank > 0 else 'from'}: {_anchor(pick.anchor)}"
    return words


def _clause(clause: Clause) -> str:
    anchors = [_anchor(anchor) for anchor in clause.anchors] or [_ROBOT]
    far = "" if clause.distance_m is None else f"{_metres(clause.distance_m)} "
    if clause.link == "toward" and len(anchors) == 2:
        return f"{far}from: {anchors[0]}, toward: {anchors[1]}"
    link = "from" if clause.link == "near" and far else clause.link
    return f"{far}{link}: {' and '.join(anchors)}"


def _metres(distance_m: float) -> str:
    return f"{round(distance_m, 2):g} m"


def _ordinal(n: int) -> str:
    ending = "th" if 10 < n < 14 else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return f"{n}{ending}"
