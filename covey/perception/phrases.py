"""What kind of thing a goal's words name, and how it stands to other things and words."""

import re
from typing import Literal

import numpy as np

from covey.core.arrays import Mask
from covey.core.goals import thing_asked
from covey.models.vocabulary import BACKGROUND, COLOURS, NAMES

Relation = Literal["near", "on", "under", "above"]

_RELATIONS: dict[Relation, str] = {
    "near": r"(?:(?:to|on|at) the )?(?:left|right|side|foot|end) of|in front of|adjacent to|against"
    r"|alongside|at|behind|beside|between|by|(?:close|closest|near|nearest|next) to|near|nearest"
    r"|inside|in",
    "on": r"on top of|atop|upon|on",
    "under": r"below|beneath|underneath|under",
    "above": r"above|over",
}
# The subject ends at these too, but they do not say that anything is close to it.
_OTHER_LINKS = r"across from|(?:far |away )+from|facing|opposite|not [\w ]+? (?=the)|that|which"
_LINK = re.compile(
    r"(?:,| and)?(?: that(?:'s| is| are)?| which(?: is| are)?)?"
    r"(?: (?:stand|sitt|ly|hang|rest|lean)ing| stands| sits| hangs| located| mounted| placed)?"
    r"(?: right| just| directly)? (?:"
    + "|".join(f"(?P<{relation}>{ways})" for relation, ways in _RELATIONS.items())
    + rf"|{_OTHER_LINKS})(?: |(?<= ))|,"
)
# Places and directions, which no box in memory stands for.
_NO_THING = re.compile(
    r"(.* )?(\w*room|kitchen|hall|hallway|corridor|office|study|garage|balcony|house|flat|corner"
    r"|middle|cent(re|er)|left|right|side|back|front|top|ground|ceiling|it|them|me"
    r"|wheels|legs)s?"
)
_LOOK = re.compile(
    r"^((beige|black|blue|brown|cream|gold|gr[ae]y|green|orange|pink|purple|red|silver|white|yellow"
    r"|dark|light(?! (bulb|switch))|striped|chrome|fabric|glass|leather|metal|plastic|steel|stone"
    r"|wicker|wood|wooden|big|large|little|long|low|round|small|square|tall|and),? )+"
)
_KNOWN = {name for names in NAMES for name in names}
_SHADES = {
    "gray": "grey",
    "wood": "wooden",
    "cream": "beige",
    "chrome": "silver",
    "steel": "silver",
}
_MAX_NEIGHBOURS = 2


def subject(description: str) -> str:
    """The part that a crop can show: "green chair" of "the green chair beside the desk"."""
    text = _plain(description)
    link = _LINK.search(text)
    return text[: link.start()] if link and link.start() else text


def neighbours(description: str) -> list[tuple[Relation, str]]:
    """The things that the subject is said to be at: ("on", "desk") of "the lamp on the desk"."""
    text = _plain(description)
    links = list(_LINK.finditer(text))
    ends = [*(link.start() for link in links[1:]), len(text)]
    found: list[tuple[Relation, str]] = []
    for link, end in zip(links, ends, strict=False):
        relation = next((name for name in _RELATIONS if link[name]), None)
        # In "on the desk by the window" the window is the desk's neighbour, not the subject's.
        if relation is None or (found and not link[0].startswith((",", " and"))):
            continue
        parts = map(thing_asked, re.split(r" and (?=the |an? )", text[link.end() : end]))
        found += [(relation, part) for part in parts if _is_a_thing(part, link[relation])]
    return found[:_MAX_NEIGHBOURS]


def noun(phrase: str) -> str:
    """The kind of thing: "office chair" of "black office chair with wheels"."""
    words = phrase.partition(" with ")[0].split()
    endings = [" ".join(words[start:]) for start in range(len(words))]
    # An unknown noun may be of any length, so only words that are known to be looks come off it.
    unknown = _LOOK.sub("", " ".join(words))
    return next((ending for ending in endings if ending in _KNOWN), unknown)


def has_look(phrase: str) -> bool:
    """Whether it says more than the kind of thing."""
    return bool(_LOOK.match(phrase)) or " with " in phrase


def colours(phrase: str) -> tuple[int, ...]:
    """Which of the vocabulary's colours it names."""
    words = {_SHADES.get(word, word) for word in phrase.partition(" with ")[0].split()}
    return tuple(index for index, colour in enumerate(COLOURS) if colour in words)


def synonyms(name: str) -> Mask:
    """Which of the vocabulary's words mean the same."""
    forms = {name, name.removesuffix("s"), name.removesuffix("es")}
    return np.array([not forms.isdisjoint(names) for names in NAMES])


def relatives(name: str) -> Mask:
    """Which of the vocabulary's words are broader or narrower, going by their last words."""
    return np.array(
        [
            any(other.endswith(name) or name.endswith(f" {other}") for other in names)
            for names in NAMES
        ]
    )


def _is_a_thing(phrase: str, after: str) -> bool:
    """An unknown noun may be one, except after "in" or "at", where it is more often a place."""
    if noun(phrase) in _KNOWN:
        return noun(phrase) not in BACKGROUND
    is_vague = _NO_THING.fullmatch(phrase) or _LOOK.fullmatch(f"{phrase} ")
    return bool(phrase) and not is_vague and after not in ("in", "inside", "at")


def _plain(description: str) -> str:
    """Without the request, or the commas of "the big, red chair"."""
    text = re.sub(r"\b(built|walk|plug) in\b", r"\1-in", thing_asked(description))
    return _LOOK.sub(lambda looks: looks[0].replace(",", ""), text)
