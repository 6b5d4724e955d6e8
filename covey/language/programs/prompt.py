"""What the LLM is told. Of the building it learns the objects' labels and attributes, no more."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping

from covey.language.setting import Setting
from covey.models.chat import Message

_MOST_WORDS = 300

REFERENCE = '''\
# An object has id, label, attributes, x, y, z (its centre), size (its box along x, y and z),
# length, height, volume, and yaw (the way it faces, or None).
# Units are metres and radians, and z is up. `things` is an object or a list of them.
# An anchor is `things` (any one will do), `room("kitchen")`, or `robot`, which is the default.

robot  # has x, y and yaw

def find(name=None, room=None) -> list:
    """Objects of this name or kind, or all objects. The best fit comes first, then the nearest."""

def having(things, *looks) -> list:
    """Without those that plainly lack a look: "red", "not wooden", "large". Best first."""

def related(things, relation, *anchors, metres=None, loosely=False) -> list:
    """Those that are "on", "in", "under", "above", "near", "far from", "left of", "right of",
    "in front of", "behind", "facing" or "with" the anchor, or "between" two. Best first.
    They may also be "taller than", "shorter than", "bigger than" or "smaller than" it.
    "near" with `metres` means within that distance. Sides are as the robot sees them.
    With `loosely`, a rough fit will do if none is good: use it to choose, and not to count."""

def fit(thing, relation, *anchors) -> float:
    """How well a relation holds, from 0 to 1. `related` keeps those from 0.5 up."""

def left_to_right(things) -> list:
    """In the order that the robot sees them."""

def distance(things, anchor=robot) -> float:
    """Between the closest two centres, along the floor. It takes places too, but not rooms."""

def place(relation, *anchors, metres=None):
    """A point, with x, y and z: "left of", "right of", "in front of", "behind", "above", "under",
    "on", "near" or "away from" the anchor, "between" two, or from one "toward" another.
    For several conditions at once: place(("near", sofa), ("left of", door, 2.0))."""

def decline(reason):
    """Return this if the sentence does not ask to go anywhere, or if nothing suits."""
'''

EXAMPLES = {
    "go to the red mug on the desk": '''\
def answer():
    """a red mug that is on a desk"""
    return related(having(find("mug"), "red"), "on", find("desk"), loosely=True)''',
    "which shelf holds the most boxes? go there": '''\
def answer():
    """the shelf with the most boxes on it"""
    boxes = find("box")
    shelves = [shelf for shelf in find("shelf") if related(boxes, "on", shelf)]
    return sorted(shelves, key=lambda shelf: -len(related(boxes, "on", shelf)))''',
    "wait three feet behind the second bin from the right": '''\
def answer():
    """0.91 m behind the second bin from the right"""
    bins = left_to_right(find("bin"))
    if len(bins) < 2:
        return decline("there are fewer than two bins")
    return place("behind", bins[-2], metres=3 * 0.3048)''',
    "sing me a song": '''\
def answer():
    """a request to sing"""
    return decline("it does not ask to go anywhere")''',
}

_TASK = """\
You turn a sentence into a short Python program that tells a robot where to go.
Reply with one code block that defines answer(), with a one-line docstring of what it looks for.
answer() returns an object, a list of objects with the best first (empty if none fits), a place,
an (x, y, z) tuple, or decline(reason).
You may import math, and nothing else. These are already defined:"""

_ON_ROBOTS = """\
The robots are still exploring. They run the program again as they see more, until it has an answer.
Their detector looks for any noun that is given to find. For a need, try the kinds of thing that
would meet it, the best first. An object's attributes and yaw are not known: use having."""


def opening(sentence: str, setting: Setting | None = None) -> list[Message]:
    """With no setting, the program is for robots."""
    known = _ON_ROBOTS if setting is None else _words_of(setting)
    return conversation(f"{_TASK}\n\n{block(REFERENCE)}\n\n{known}", EXAMPLES, sentence)


def conversation(task: str, examples: Mapping[str, str], sentence: str) -> list[Message]:
    messages = [Message("system", task)]
    for asked, program in examples.items():
        messages += [Message("user", asked), Message("assistant", block(program))]
    return [*messages, Message("user", sentence)]


def correction(program: str, error: str) -> list[Message]:
    again = f"That program failed. {error}\nReply with the whole program, corrected."
    return [Message("assistant", block(program)), Message("user", again)]


def block(code: str) -> str:
    return f"```python\n{code.rstrip()}\n```"


def _words_of(setting: Setting) -> str:
    labels = _commonest(item.label for item in setting.items)
    attributes = _commonest(word for item in setting.items for word in item.attributes)
    return (
        "For a need, choose among the labels.\n"
        f"Labels of the known objects: {labels}\nTheir attributes: {attributes}"
    )


def _commonest(words: Iterable[str]) -> str:
    kept = sorted(word[:64] for word, _ in Counter(words).most_common(_MOST_WORDS))
    return json.dumps(kept, ensure_ascii=False)
