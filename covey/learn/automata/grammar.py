"""Draws phrases from the rules of the two TOML files here, and tells steps in their order."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from itertools import pairwise
from random import Random

_TEMPLATES, _WRITTEN = (
    tomllib.loads((files(__package__) / name).read_text(encoding="utf-8"))
    for name in ("templates.toml", "written.toml")
)
_FORMS = ("do", "doing", "done")
_CHOICE = re.compile(r"\(([^][()]*)\)|\[([^][()]*)\]")  # an innermost one
_RULE = re.compile(r"<([\w.]+)>")
_SLOT = re.compile(r"\{(\w+)(?:\.(\w+))?\}")
_BRACKETS = {"opener": "(", "closer": ")"}
_PLACES = (("first", "1st"), ("second", "2nd"), ("third", "3rd"), ("fourth", "4th"))
NUMERALS = (("one", "1"), ("two", "2"), ("three", "3"), ("four", "4"))

KEPT_WORDS = frozenset(_TEMPLATES["kept"].split())

Phrase = Callable[[str], str]  # from a form, such as "doing"
Slots = Mapping[str, str | Phrase]


def _rules() -> dict[str, list[str]]:
    rules = {name: lines.splitlines() for name, lines in _WRITTEN.items()}
    rules |= _TEMPLATES["rules"]
    for name, listed in _TEMPLATES["verbs"].items():
        verbs = [verb.split() for verb in listed.split(",")]
        verbs += verbs[: len(verbs) // 4] * 2  # the plainest stand first
        for form, words in zip(_FORMS, zip(*verbs, strict=True), strict=True):
            rules[f"{name}.{form}"] = [word.replace("_", " ") for word in words]
    return rules


class Grammar:
    def __init__(self, random: Random) -> None:
        self.random = random
        self._rules = _rules()

    def say(self, rule: str, slots: Slots | None = None) -> str:
        given: Slots = {**_BRACKETS, **(slots or {})}

        def filled(slot: re.Match[str]) -> str:
            value = given[slot[1]]
            return value if isinstance(value, str) else value(slot[2] or "it")

        return " ".join(_SLOT.sub(filled, self._expanded(rule)).split())

    def step(self, kind: str, name: Phrase = lambda _: "") -> Phrase:
        """It is worded anew each time that it is mentioned."""

        def phrase(form: str) -> str:
            return self.say(f"{kind}.{form}", {"name": name, "it": lambda _: phrase("it")})

        return phrase

    def told(self, steps: Sequence[Phrase]) -> str:
        """In any way that leaves no doubt of their order."""
        ways: list[tuple[float, Callable[[], str]]] = [(3, lambda: self.forwards(steps))]
        if len(steps) <= len(_PLACES):
            ways += [(2, lambda: self.say(f"order.{len(steps)}", self.slots(steps)))]
        if len(steps) > 1:
            ways += [(1.5, lambda: self.say("order.more", self.slots(steps)))]
            ways += [(0.4, lambda: self.numbered(steps))]
        if 1 < len(steps) <= len(_PLACES):
            ways += [(len(steps) / 2, lambda: self._ranked(steps))]
        if len(steps) > 2:
            ways += [(1, lambda: self._by_its_ends(steps))]
            ways += [(2, lambda: self._in_two_parts(steps))]
            ways += [(1.2, lambda: self._later_part_first(steps))]
            ways += [(1.2, lambda: self._with_an_end_apart(steps))]
            ways += [(1, lambda: self._by_pairs(steps))]
        if len(steps) in (3, 4):
            ways += [(1, lambda: self._from_both_ends(steps))]
        odds, tellings = zip(*ways, strict=True)
        return str(self.random.choices(tellings, odds)[0]())

    def forwards(self, steps: Sequence[Phrase]) -> str:
        """Each is mentioned in its turn."""
        if len(steps) > 1 and self.random.random() < 0.4:
            return self.say("opened", self.slots(steps))
        return self._chained(steps)

    def listed(self, items: Sequence[str]) -> str:
        if len(items) == 1:
            return items[0]
        between, last = self.random.choice(
            [(" , ", " and "), (" , ", " , and "), (" , ", " and then "), (" , ", " , then ")]
            + [(joint, joint) for joint in (" , ", " ", " > ", " then ", " , then ", " and ")]
        )
        return between.join(items[:-1]) + last + items[-1]

    def slots(self, steps: Sequence[Phrase]) -> dict[str, Phrase]:
        numbered = {str(number): step for number, step in enumerate(steps, 1)}
        ends = {"last": steps[-1], "previous": steps[max(len(steps) - 2, 0)]}
        return numbered | ends | {"most": self._run(steps[:-1]), "rest": self._run(steps[1:])}

    def nouns(self, steps: Sequence[Phrase]) -> str:
        return self.listed([step("it") for step in steps])

    def _run(self, steps: Sequence[Phrase]) -> Phrase:
        return lambda form: self.nouns(steps) if form == "its" else self._chained(steps)

    def _chained(self, steps: Sequence[Phrase]) -> str:
        return self.say("forwards.more" if len(steps) > 1 else "forwards.1", self.slots(steps))

    def _in_two_parts(self, steps: Sequence[Phrase]) -> str:
        cut = self.random.randrange(1, len(steps))
        return f"{self._part(steps[:cut])} {self.say('then')} {self._part(steps[cut:])}"

    def _later_part_first(self, steps: Sequence[Phrase]) -> str:
        cut = self.random.randrange(1, len(steps))
        earlier, later = self._run(steps[:cut]), self._run(steps[cut:])
        return self.say("swapped", {"earlier": earlier, "later": later})

    def _from_both_ends(self, steps: Sequence[Phrase]) -> str:
        """The first and the last, each with any neighbour that is told beside it."""
        cut = self.random.randint(len(steps) - 2, 2)
        halves = ("head", steps[:cut], "ranked.first"), ("tail", steps[cut:], "ranked.last")
        return self._in_any_order(
            [
                self.say(pair if len(some) > 1 else one, self.slots(some))
                for pair, some, one in halves
            ]
        )

    def _with_an_end_apart(self, steps: Sequence[Phrase]) -> str:
        if self.random.random() < 0.5:
            first = self.say("ranked.first", {"1": steps[0]})
            return self.say("first_apart", {"first": first, "others": self._part(steps[1:])})
        final = self.say("ranked.last", {"1": steps[-1]})
        return self.say("last_apart", {"final": final, "others": self._part(steps[:-1])})

    def _by_pairs(self, steps: Sequence[Phrase]) -> str:
        return self._in_any_order([self._part(pair) for pair in pairwise(steps)])

    def _part(self, steps: Sequence[Phrase]) -> str:
        return self.say("pair", self.slots(steps)) if len(steps) == 2 else self._chained(steps)

    def _by_its_ends(self, steps: Sequence[Phrase]) -> str:
        first = self.say("ranked.first", {"1": steps[0]})
        final = self.say("ranked.last", {"1": steps[-1]})
        return self.say("ends", {"first": first, "middle": self.nouns(steps[1:-1]), "final": final})

    def numbered(self, steps: Sequence[Phrase]) -> str:
        lines = (
            self.say("numbered", {"1": step, "number": str(number)})
            for number, step in enumerate(steps, 1)
        )
        return self.random.choice([" ", " . ", " , "]).join(lines)

    def _ranked(self, steps: Sequence[Phrase]) -> str:
        places = [self.random.choices(names, (5, 1))[0] for names in _PLACES[: len(steps)]]
        if self.random.random() < 0.4:
            places[-1] = "last"
        if len(steps) == 3 and self.random.random() < 0.2:
            places[1] = "in the middle"
        style = self.say("ranked")
        styles = [style if self.random.random() < 0.8 else self.say("ranked") for _ in steps]
        for index, end in ((0, "ranked.first"), (-1, "ranked.last")):
            if self.random.random() < 0.3:
                styles[index] = end
        parts = [
            self.say(style, {"1": step, "nth": place, "number": self.random.choice(number)})
            for step, style, place, number in zip(steps, styles, places, NUMERALS, strict=False)
        ]
        return self._in_any_order(parts)

    def _in_any_order(self, parts: list[str]) -> str:
        if self.random.random() < 0.5:
            self.random.shuffle(parts)
        joint = self.random.choice([" , ", " . ", " ; "])
        return joint.join(parts[:-1]) + self.random.choice([joint, " and ", " , and "]) + parts[-1]

    def _expanded(self, rule: str) -> str:
        text, count = self.random.choice(self._rules[rule]), 1
        while count:
            text, count = _CHOICE.subn(self._chosen, text)
        return _RULE.sub(lambda found: self._expanded(found[1]), text)

    def _chosen(self, choice: re.Match[str]) -> str:
        if choice[2] is not None and self.random.random() < 0.5:
            return ""
        return self.random.choice(choice[0][1:-1].split("|"))
