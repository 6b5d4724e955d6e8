"""Sentences for each mission and each reason to refuse, drawn from templates."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from random import Random

from covey.language.automata.plan import DONE, Flow, Group, Step, Table, Wait
from covey.language.learned.missions import COLOURS, ROOMS, STOLEN_FLAG, flags_mission
from covey.learn.automata.grammar import NUMERALS, Grammar, Phrase
from covey.learn.automata.own import OwnMission
from covey.models.vocabulary import WORDS

Paraphrase = tuple[str, str]  # the name of a mission or of a reason, and a sentence

_OWN_SHARE = 4
_WRITTEN_SHARE = 0.35
_CLIPPINGS = (  # the share of sentences that lose these words, as in a telegram or a dictation
    (0.08, re.compile(r"\b(the|your|their) ", re.IGNORECASE)),
    (0.05, re.compile(r"[,.;:']")),
)
_SEEKING = re.compile(r"^(find|go to|look for|fetch|get) ")


class Paraphraser:
    """`strange_words` are any that the templates lack."""

    def __init__(self, own: Sequence[OwnMission], strange_words: Sequence[str], seed: int) -> None:
        self._random = Random(seed)
        self._grammar = Grammar(self._random)
        self._say = self._grammar.say
        fillers = {"thing": WORDS, "word": strange_words, "remark": _remarks()}
        self._fillers = {name: self._any_of(words) for name, words in fillers.items()}
        self._kinds: list[tuple[float, Callable[[], Paraphrase]]] = [
            (9, partial(self._flags, 1)),
            (22, partial(self._flags, 2)),
            (20, partial(self._flags, 3)),
            (14, partial(self._flags, 4)),
            (10, self._rooms),
            (9, self._stolen_flag),
            (7, partial(self._refused, "unrelated", "unrelated")),
            (3, partial(self._refused, "unordered", "unordered")),
            (3, partial(self._refused, "other-steps", "other_steps")),
            (3, partial(self._refused, "forbidding", "forbidding")),
            (1, self._unknown_flag),
            (0.5, partial(self._refused, "unknown-flag", "unknown_flag")),
            (2, self._wrong_switches),
            (1, self._repeated_flag),
            *((_OWN_SHARE, partial(self._own, each)) for each in own),
        ]

    def drawn(self, given: Mapping[str, Sequence[str]]) -> Iterator[Paraphrase]:
        """Without end. Those that an LLM has `given` for a mission make up to half of its."""
        odds, kinds = zip(*self._kinds, strict=True)
        while True:
            label, sentence = self._random.choices(kinds, odds)[0]()
            others = given.get(label, ())
            if self._random.random() < min(0.5, len(others) / 20):
                sentence = self._random.choice(others)
            sentence = self._say("framed", {"it": sentence, "remark": self._fillers["remark"]})
            for share, clipped in _CLIPPINGS:
                if self._random.random() < share:
                    sentence = clipped.sub("", sentence)
            yield label, sentence

    def _flags(self, count: int) -> Paraphrase:
        colours = self._random.sample(COLOURS, len(COLOURS))
        sentence = self._say("flags_mission", self._flag_slots(colours[:count]))
        if count < len(COLOURS) and self._random.random() < 0.1:
            sentence = self._say("ignoring", {"it": sentence, "other": self._named(colours[-1])})
        return flags_mission(colours[:count]).name, sentence

    def _rooms(self) -> Paraphrase:
        return ROOMS, self._say("rooms_mission", self._door_slots("123"))

    def _stolen_flag(self) -> Paraphrase:
        if self._random.random() < 0.1:
            prize = f"the {self._random.choice(COLOURS)} flag"
            return STOLEN_FLAG, self._say("coloured_stolen_mission", {"prize": prize})
        return STOLEN_FLAG, self._say("stolen_mission", {"prize": self._say("the_flag")})

    def _refused(self, reason: str, rule: str) -> Paraphrase:
        colours = self._random.sample(COLOURS, self._random.choice([2, 2, 3, 4]))
        slots = self._flag_slots(colours) | self._fillers | {"room": self._grammar.step("room")}
        return reason, self._say(rule, slots)

    def _unknown_flag(self) -> Paraphrase:
        colours = self._random.sample(COLOURS, self._random.randrange(len(COLOURS)))
        colours.insert(self._random.randint(0, len(colours)), "strange")
        return "unknown-flag", self._say("flags_mission", self._flag_slots(colours))

    def _wrong_switches(self) -> Paraphrase:
        order = self._random.choice(["132", "213", "231", "312", "321", "321", "13", "21", "1234"])
        slots = self._door_slots(order)
        return "other-steps", slots[self._random.choice(["doors", "chain"])]("")

    def _repeated_flag(self) -> Paraphrase:
        colours = self._random.sample(COLOURS, self._random.choice([2, 3]))
        colours.append(self._random.choice(colours[:-1]))
        return "other-steps", self._grammar.nouns([self._named(colour) for colour in colours])

    def _own(self, own: OwnMission) -> Paraphrase:
        flow = own.plan.body
        if isinstance(flow, Table):
            steps = {DONE + step.name: step for step in flow.steps}
            run = [
                steps.get(e) or Wait(event=e.rpartition(":")[2]) for e in own.mission.shortest_run
            ]
            return own.mission.name, self._grammar.told([self._own_step(each) for each in run])
        return own.mission.name, self._worded(flow)

    def _worded(self, flow: Flow) -> str:
        if isinstance(flow, Step):
            is_reworded = self._random.random() < 0.6
            return _SEEKING.sub(f"{self._say('reach.do')} " if is_reworded else r"\1 ", flow.said)
        if not isinstance(flow, Group):
            return self._say("own.wait", {"name": flow.event})
        steps = [self._own_step(part) for part in flow.parts]
        if flow.order == "sequence":
            return self._grammar.told(steps)
        parts = self._random.sample([step("do") for step in steps], len(steps))
        lists = {"all": " and ".join(parts), "any": " or ".join(parts)}
        return self._say(f"own.{flow.order}", {**self._grammar.slots(steps), **lists})

    def _own_step(self, flow: Flow) -> Phrase:
        return self._grammar.step("own", lambda _: self._worded(flow))

    def _flag_slots(self, colours: Sequence[str]) -> dict[str, Phrase]:
        grammar = self._grammar
        steps = [self._named(colour) for colour in colours]
        tail = {"switch": grammar.step("switch"), "goals": grammar.step("goals")}

        def flags(_: str) -> str:
            if self._random.random() < _WRITTEN_SHARE:
                return self._say(f"written.{len(steps)}", slots)
            is_listed = len(steps) > 1 and self._random.random() < 0.25
            told = self._say("listed", slots) if is_listed else grammar.told(steps)
            return self._say("announced", {**slots, "it": told})

        def chain(_: str) -> str:
            ways = [grammar.forwards, grammar.nouns, grammar.numbered]
            tell = self._random.choices(ways, (6, 3, 1))[0]
            return tell([*steps, *tail.values()])

        slots: dict[str, Phrase] = {
            **grammar.slots(steps),
            **tail,
            "flags": flags,
            "chain": chain,
            "ending": lambda _: self._say("ending", tail),
            "its": lambda _: grammar.nouns(steps),
            "list": lambda _: grammar.listed([self._say(colour) for colour in colours]),
            "jumbled": lambda _: self._jumbled(colours),
            "backwards": lambda _: " , ".join(self._say(colour) for colour in reversed(colours)),
            "count": lambda _: self._random.choice(NUMERALS[len(steps) - 1]),
        }
        return slots

    def _jumbled(self, colours: Sequence[str]) -> str:
        *most, last = map(self._say, self._random.sample(colours, len(colours)))
        return f"{' , '.join(most)} and {last}" if most else last

    def _door_slots(self, order: str) -> dict[str, Phrase]:
        doors = [self._named(number, "door") for number in order]
        room = self._grammar.step("room")
        tell = self._random.choice(
            [self._grammar.forwards, self._grammar.nouns, self._grammar.told]
        )
        return {
            "doors": lambda _: self._grammar.told(doors),
            "chain": lambda _: tell([*doors, room]),
            "room": room,
        }

    def _named(self, rule: str, kind: str = "flag") -> Phrase:
        return self._grammar.step(kind, lambda _: self._say(rule))

    def _any_of(self, words: Sequence[str]) -> Phrase:
        return lambda _: self._random.choice(words)


def _remarks() -> list[str]:
    """Everyday sentences that are about something else."""
    folder = files("covey.language.needs")
    text = "\n".join(
        (folder / name).read_text("utf-8") for name in ("remarks.txt", "small_talk.txt")
    )
    lines = (line for line in text.splitlines() if line and not line.startswith("#"))
    return [remark.strip() for line in lines for remark in line.split("|")]
