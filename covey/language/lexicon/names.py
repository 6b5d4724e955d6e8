"""Names of things: plurals, synonyms, broader names and usual rooms.

`things.csv` adds to the detector's vocabulary. A row that shares its first name with one of the
vocabulary's gives that thing more names, and the kinds that it belongs to.
"""

import csv
import re
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files

_KIND_FIT = 0.8  # an armchair, when a chair was asked for
_BROADER_FIT = 0.5  # a chair, when an armchair was asked for

_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_IRREGULAR = {
    "people": "person",
    "men": "man",
    "women": "woman",
    "children": "child",
    "mice": "mouse",
    "shelves": "shelf",
    "knives": "knife",
    "loaves": "loaf",
    "scarves": "scarf",
    "cacti": "cactus",
    "cactuses": "cactus",
    "buses": "bus",
    "cookies": "cookie",
    "tomatoes": "tomato",
    "potatoes": "potato",
    "leaves": "leaf",
}
_UNCHANGING = {"clothes", "glasses", "scissors", "pliers", "stairs", "canvas", "thermos", "lens"}
# A compound is a kind of its last word, except for these.
_NO_KIND_OF_ITS_HEAD = {
    *("toilet paper", "fuse box", "tissue box", "ironing board", "cutting board", "paper towel"),
    *("exercise bike", "christmas tree", "watering can", "trash can", "flowerpot", "hair dryer"),
    *("toy car", "toy train", "bike rack", "traffic light", "loading dock", "lamp post"),
    *("range hood", "server rack", "coat rack", "drying rack", "mailbox", "cart", "first aid kit"),
}
# People add these to a name: "the shower stall".
_IDLE_HEADS = {"machine", "unit", "system", "set", "device", "stall", "cubicle", "pane", "frame"}
# And they leave these off one that the lexicon lacks: "the cereal", for a cereal box.
_OPTIONAL_HEADS = _IDLE_HEADS | {
    *("station", "kit", "tool", "truck", "plant", "tree", "counter"),
    *("box", "carton", "bottle", "can", "jar", "bag", "pack", "tank", "roll", "stack", "pile"),
}


def singular(word: str) -> str:
    if word in _UNCHANGING or word.endswith(("ss", "us", "is")) or len(word) < 3:
        return word
    for plural, one in _IRREGULAR.items():
        if word == plural or (plural.endswith("ves") and word.endswith(plural)):
            return word.removesuffix(plural) + one
    if word.endswith(("ches", "shes", "xes", "sses")):
        return word[:-2]
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word.removesuffix("s")


def plain_name(name: str) -> str:
    """In lower case and singular, as "office chair" is of "Office_Chairs" and "OfficeChair"."""
    words = re.findall(r"[^\W_]+", _CAMEL_HUMP.sub(" ", name).lower())
    end = words.index("of") if "of" in words[1:] else len(words)  # "chests of drawers"
    return " ".join(singular(word) if at == end - 1 else word for at, word in enumerate(words))


@dataclass
class _Entry:
    name: str
    kinds: list[str] = field(default_factory=list)
    rooms: tuple[str, ...] = ()


def _key(name: str) -> str:
    """The same for "book shelf" and "bookshelves"."""
    return plain_name(name).replace(" ", "")


def _read() -> tuple[dict[str, _Entry], frozenset[str]]:
    entries: dict[str, _Entry] = {}
    spelt: set[str] = set()
    for table in (files("covey.models") / "vocabulary.csv", files(__package__) / "things.csv"):
        for row in csv.DictReader(table.read_text().splitlines()):
            names = [plain_name(name) for name in row["names"].split("|")]
            entry = entries.get(_key(names[0]))
            if entry is None or entry.name != names[0]:
                entry = _Entry(names[0])
            entry.kinds += filter(None, row.get("kinds", "").split("|"))
            entry.rooms += tuple(filter(None, row["rooms"].split("|")))
            entries.update(dict.fromkeys(map(_key, names), entry))
            spelt.update(names)
    return entries, frozenset(spelt)


_ENTRIES, THING_NAMES = _read()
_ALIKE = [
    set(line.split("|"))
    for line in (files(__package__) / "alike.txt").read_text().splitlines()
    if not line.startswith("#")
]


def name_fit(asked: str, label: str) -> float:
    """How well an object's label answers to a name.

    1 for the same or a synonym, 0.8 for a kind of it, 0.5 for the next broader name or a like
    thing, else 0.
    """
    wanted, found = _lineage(asked), _lineage(label)
    if wanted[0] == found[0]:
        return 1.0
    if wanted[0] in found:
        return _KIND_FIT
    will_do = (
        found[0] in map(_usual, _parents(asked))
        or any({wanted[0], found[0]} <= group for group in _ALIKE)
        or (_key(asked) not in _ENTRIES and _differs_by_head(asked, label))
    )
    return _BROADER_FIT if will_do else 0.0


def rooms_of(label: str) -> tuple[str, ...]:
    """The kinds of room that such a thing is usual in. Empty if it is found in any, or unknown."""
    words = plain_name(label).split()
    known = (_ENTRIES.get("".join(words[start:])) for start in range(len(words)))
    return next((entry.rooms for entry in known if entry), ())


def _differs_by_head(asked: str, label: str) -> bool:
    for long, short, heads in ((label, asked, _OPTIONAL_HEADS), (asked, label, _IDLE_HEADS)):
        start, _, head = plain_name(long).rpartition(" ")
        if head in heads and _usual(start) == _usual(short):
            return True
    return False


def _usual(name: str) -> str:
    entry = _ENTRIES.get(_key(name))
    return entry.name if entry else _key(name)


def _parents(name: str) -> list[str]:
    entry = _ENTRIES.get(_key(name))
    if entry and entry.name in _NO_KIND_OF_ITS_HEAD:
        return entry.kinds
    words = (entry.name if entry else plain_name(name)).split()
    if words and words[-1].isdigit():
        return [" ".join(words[:-1])]
    head = [" ".join(words[1:])] if len(words) > 1 and "of" not in words else []
    return [*(entry.kinds if entry else ()), *head]


@lru_cache(maxsize=4096)
def _lineage(name: str) -> tuple[str, ...]:
    """A thing's usual name, and then all the broader ones."""
    line: list[str] = []
    waiting = [name]
    while waiting:
        current = waiting.pop()
        if _usual(current) not in line:
            line.append(_usual(current))
            waiting += _parents(current)
    return tuple(line)
