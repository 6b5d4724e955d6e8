"""Why a phrase has no answer, in words."""

from covey.language.query import Look, Pick, Relation, Thing


def noun(thing: Thing) -> str:
    return thing.name or ("suitable object" if thing.need else "object")


def there_are(count: int, words: str) -> str:
    if count <= 1:
        return f"there is {count or 'no'} {words}"
    return f"there are {count} {_plural(words)}"


def none_is(count: int, words: str, detail: str, negated: bool = False, met: str = "") -> str:
    """Such as "there are 3 chairs, and none is green". `met` is what they do fit: " on the rug"."""
    start = f"{there_are(count, words)}{met}, and"
    if count == 1:
        return f"{start} it is {'' if negated else 'not '}{detail}"
    return f"{start} {'each' if negated else 'none'} is {detail}"


def too_few(count: int, words: str, pick: Pick) -> str:
    if not count:
        return f"there is no other {words}"
    wanted = f"is number {abs(pick.rank)}" if pick.rank else "is in the middle"
    return f"{there_are(count, words)}, so none {wanted}"


def room(kind: str) -> str:
    return f"{kind} room" if kind in ("living", "dining", "utility") else kind


def with_look(look: Look, words: str, is_checked: bool = True) -> str:
    return f"{'' if is_checked else 'possibly '}{'non-' * look.negated}{look.word} {words}"


def related(relation: Relation) -> str:
    """Such as "within 2 m of the table". It leaves out any negation."""
    link: str = relation.link
    if relation.distance_m is not None:
        metres = f"{relation.distance_m:.3g} m"
        bounds = {"near": f"within {metres} of", "far from": f"over {metres} from"}
        link = bounds.get(link, f"{metres} {link}")
    joint = " or " if relation.either else " and "
    anchors = joint.join(f"the {_named(anchor)}" for anchor in relation.anchors) or "the robot"
    if relation.anchors and (relation.at_least > 1 or relation.at_most is not None):
        least, most, words = relation.at_least, relation.at_most, _named(relation.anchors[0])
        count = f"{least} or more" if most is None else f"{least} to {most}"
        anchors = f"{least if least == most else count} {words if most == 1 else _plural(words)}"
    elif relation.anchors and (relation.reversed or link == "with"):
        words = _named(relation.anchors[0])
        anchors = f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
    if link == "is":
        return "the one that was " + ("ruled out" if relation.negated else "described")
    if relation.reversed:
        return f"one with {anchors} {link} it"
    return f"{'one ' * (link == 'with')}{link} {anchors}"


def _named(thing: Thing) -> str:
    words = noun(thing)
    for look in reversed(thing.looks):
        words = with_look(look, words)
    return words


def _plural(words: str) -> str:
    if words.endswith(("ss", "us", "x", "ch", "sh")):
        return words + "es"
    if words.endswith("elf"):
        return words[:-1] + "ves"
    if words.endswith("y") and words[-2:-1] not in "aeiou":
        return words[:-1] + "ies"
    return words if words.endswith("s") else words + "s"
