"""What one phrase of a mission is: a step, going home, or something to wait for."""

import re
import unicodedata
from collections.abc import Collection

from covey.language.automata.plan import (
    MAX_NAME_CHARS,
    MAX_STEPS,
    TOO_MANY_STEPS,
    PlanError,
    Step,
    Wait,
)
from covey.language.parsing import parse
from covey.language.query import Place, Query, Refusal, Thing
from covey.language.understanding import likeliest_reading

MAX_PHRASE_CHARS = 500

_VERB_FORMS = {
    "find": "finding|found",
    "locate": "locating|located",
    "look": "looking|looked",
    "search": "searching|searched",
    "seek": "seeking",
    "go": "going|gone",
    "head": "heading|headed",
    "move": "moving|moved",
    "drive": "driving|driven",
    "walk": "walking|walked",
    "navigate": "navigating|navigated",
    "proceed": "proceeding",
    "visit": "visiting|visited",
    "reach": "reaching|reached",
    "approach": "approaching|approached",
    "check": "checking|checked",
    "inspect": "inspecting|inspected",
    "get": "getting|got",
    "come": "coming",
    "return": "returning|returned",
    "wait": "waiting|waited",
    "stay": "staying",
    "stand": "standing",
    "send": "sending",
}
DETERMINER = r"(?:the|a|an|any|some|my|our|your|another|that|this|something|somewhere)\b"
_TEAM = r"(?:every(?:one|body| robot)|all(?: of you| (?:the )?robots)?|(?:the )?(?:whole )?team)"
_SUBJECT = rf"(?:(?:have |let )?{_TEAM}|you(?: all)?|we|someone|one of you)(?:'ve|'re)?,?"
_FILLER = (
    r"(?:please|also|just|now|(?:can|could|would|will) you|i(?: want|'d like| need) you to"
    r"|should|must|can|has|have|need to|keep(?: on)?|start by|begin by|finish by|end by|try to),?"
)
_LEAD = rf"(?:(?:{_SUBJECT}|{_FILLER}) ){{0,5}}"  # bounded, or "you all you all ..." never ends
VERB = rf"{_LEAD}(?:{'|'.join(_VERB_FORMS)}|(?:goes|returns) (?:home|back|to)|take me|show me)\b"
ANY_VERB = rf"(?:{VERB}|{_LEAD}(?:{'|'.join(_VERB_FORMS.values())})\b)"

_HOME = re.compile(
    rf"(?:(?:go(?:es)?|head|come|returns?|get|drive|move|send|bring|call|is|are|{_TEAM}|back) )*"
    r"(?:(?:to |at )?home|back|return|to (?:(?:the|your|their) )?(?:home )?"
    r"(?:base|start(?:ing)?(?: (?:point|position|place)s?)?)|to where (?:you|they) started)"
    rf"(?:,? (?:{_TEAM}|again|together))*"
)
# What any bell, switch or signal does, so that the thing alone names the event.
_SIGNALS = (
    r"(?:press|push|flip|flick|trigger|activat|sound|rais|signall?)(?:e?s|ed|ing|e)?"
    r"|hit|rings?|ringing|rung|given|heard|(?:go|goes|gone|going) off|happens?|fires?"
)
_IDLE_WORDS = (
    r"the|a|an|to|is|are|has|have|been|be|gets?|you|we|hear|someone|somebody|i|event|named|called"
)
_TIME = (
    r"\b(?:(?:an?|one|1) (?:second(?! \w)|minute|hour)|seconds|secs?|minutes|mins?|hours|o'clock"
    r"|noon|midnight|\d+ ?(?:s|[ap]m|:\d\d))\b"
)
_NO_CLOCK = "robots share no clock. Wait for a named event instead."
# The parser of commands could pass over these words, and the mission would quietly differ.
_UNSUPPORTED = {
    rf"^(?:wait|stay|pause).*{_TIME}|\bfor (?:\w+ ){{0,2}}{_TIME}": _NO_CLOCK,
    r"\b(?:if(?! possible| you (?:can|would))|unless|otherwise)\b": (
        "a sentence cannot test a condition. Say 'either ... or', or 'when the bell rings'."
    ),
    r"^(?!.*\b(?:with|without|has|is)\b).* (?:to|near|on|under|behind|beside|of|above) it$": (
        "a step cannot refer to another. Name the thing in place of 'it'."
    ),
    r"\b(?:repeat|twice|\w+ times|for ?ever)\b": (
        "a sentence cannot repeat steps. Say each in turn, or give a mission file a loop."
    ),
}


def as_command(phrase: str) -> str:
    """ "You have found the mop" and "the mop" are both "find the mop"."""
    phrase = re.sub(rf"^{_LEAD}|,? (?:please|thanks|too|as well)$", "", phrase)
    phrase = re.sub(r"^(.+?) (?:is|are|ha(?:s|ve) been) (found|reached|visited)$", r"\2 \1", phrase)
    for verb, forms in _VERB_FORMS.items():
        phrase = re.sub(rf"^(?:{forms})\b(?! (?:stick|lamp|desk|machine|room))", verb, phrase)
    return re.sub(r"^(?=to )", "go ", re.sub(rf"^(?={DETERMINER})", "find ", phrase))


def is_task(clause: str) -> bool:
    """Whether the team brings it about, as with "you find the mop". Otherwise it is an event."""
    is_done = re.search(r" (?:found|reached|visited)$", clause)
    return bool(re.match(ANY_VERB, clause) or is_done or is_home(clause))


def is_event(clause: str) -> bool:
    """Whether it plainly is one, where a thing's name could also stand."""
    happening = rf"(?:{_SIGNALS}|opens|closes|arrives|is \w+ed|the (?:bell|alarm|whistle|buzzer))"
    return not is_task(clause) and bool(re.search(rf"(?<!\bthe )\b{happening}$", clause))


def is_home(phrase: str) -> bool:
    return bool(_HOME.fullmatch(as_command(phrase)))


def is_room(phrase: str) -> bool:
    query = parse(phrase)
    thing = None if isinstance(query, Refusal) else query.target
    return isinstance(thing, Thing) and thing.room is not None and thing == Thing(room=thing.room)


def wait_for(clause: str) -> Wait:
    """ "The bell rings" is the event `bell`, and "the door opens" is `door-opens`."""
    refuse_time(clause)
    words = re.sub(rf"(?<!\S)(?:{_IDLE_WORDS})(?!\S)", "", clause)
    name = slug(re.sub(rf"(?<!\S)(?:{_SIGNALS})(?!\S)", "", words)) or slug(words) or slug(clause)
    if not name:
        raise PlanError(f"{clause!r} names no event. Say, for example, 'wait for the bell'.")
    return Wait(event=name)


def refuse_time(awaited: str) -> None:
    if re.search(rf"{_TIME}|^a (?:bit|while|moment)$", awaited):
        raise PlanError(f"In {awaited[:80]!r}: {_NO_CLOCK}")


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9][a-z0-9_]*", plain))[:MAX_NAME_CHARS].rstrip("-")


class StepMaker:
    """Parses the steps of one plan, and names each after what it is for."""

    def __init__(self, nouns: Collection[str] = ()) -> None:
        self._nouns = nouns
        self._names: list[str] = []

    def step(self, phrase: str, name: str | None = None) -> Step:
        if len(self._names) == MAX_STEPS:
            raise PlanError(TOO_MANY_STEPS)
        if not 0 < len(phrase) <= MAX_PHRASE_CHARS:
            raise PlanError(f"A step has 1 to {MAX_PHRASE_CHARS} characters. Say what to find.")
        for pattern, reason in _UNSUPPORTED.items():
            if re.search(pattern, phrase):
                raise PlanError(f"In {phrase[:80]!r}: {reason}")
        said = "everyone go home" if is_home(phrase) else as_command(phrase)[:MAX_PHRASE_CHARS]
        query = None if is_home(phrase) else likeliest_reading(said, self._nouns)
        if isinstance(query, Refusal):
            raise PlanError(f"The step {phrase[:80]!r} was not understood. {query.reason}")
        self._names.append(name or self._unused(_name_for(query)))
        return Step(name=self._names[-1], said=said, query=query)

    def _unused(self, name: str) -> str:
        numbered = (f"{name[: MAX_NAME_CHARS - 3]}-{n}" for n in range(2, MAX_STEPS + 2))
        return next(each for each in (name, *numbered) if each not in self._names)


def _name_for(query: Query | None) -> str:
    if query is None:
        return "home"
    if isinstance(thing := query.target, Place):
        return "place"
    looks = (look.word for look in thing.looks[:2] if not look.negated)
    kind = thing.name or ("need" if thing.need else thing.room) or "thing"
    return slug(" ".join([*looks, kind])) or "thing"
