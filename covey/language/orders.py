"""Sentences that direct the robots themselves. Read as goals, they would set the team moving."""

import re
from collections.abc import Iterable

from covey.core.errors import InputError
from covey.language.automata.phrases import ANY_VERB, is_home

_A_ROBOT = r"(?:robot \d+|[a-z][a-z_-]*\d[\w-]*)"  # but not the "2m" of "2m back"
_ADDRESSEES = rf"{_A_ROBOT}|every(?:one|body)?|all|both|of|you|guys|the|whole|team|robots?|covey"
_FILLERS = (
    r"please|hey|ok|okay|no|just|now|right|and|can|could|would|will|tell|make|to|must|should|at"
    r"|i (?:want|need|said)|immediately|once|there|here|again|everything|that|this|it"
    r"|moving|driving|exploring|searching|working|work|what you(?: a|')re doing|where you are"
)
_ORDERS = {
    r"(?:emergency |e-?|full )?stop|halt|freeze|pause|whoa|wait|stay|emergency|abort"
    r"|(?:stay|stand|keep|hold) (?:still|put|by|down|on|(?:your )?positions?)"
    r"|(?:do not|don't|nobody|no one) moves?": (
        "A sentence does not stop the robots. Use `covey stop`, or the console's Stop."
    ),
    r"resume|continue|carry on|go on|keep going|unpause": (
        "To let stopped robots go on, use `covey resume`, or the console's Resume."
    ),
    r"cancel(?: (?:the|my|all|last|goals?|missions?|search|commands?))*": (
        "Use `covey goal cancel` or `covey mission cancel`, or the console's Cancel."
    ),
    r"explore(?: (?:around|house|flat|building|area|place|the))*": (
        "A team explores whenever it has no goal. See `covey goal list`."
    ),
    r"status|help": "See `covey status` and `covey --help`.",
}
_FILLER = re.compile(rf"(?<!\S)(?:{_FILLERS}|{_ADDRESSEES})(?!\S)")
_CALLING = r"(?:(?:hey|ok|okay|please|now|and|then|tell|ask|send|have|let|robot) )*"
_ONE_GOES_HOME = re.compile(rf"{_CALLING}{_A_ROBOT} (?:to )?(.+)")


def why_no_goal(sentence: str) -> str | None:
    """The remedy, if it is an order such as "everyone stop", which has a command of its own."""
    words = " ".join(re.findall(r"[\w'-]+", sentence.lower().replace("\u2019", "'")))
    if (one := _ONE_GOES_HOME.fullmatch(words)) and is_home(one[1]):
        return "A mission sends everyone home. For one robot, use `covey home ROBOT`."
    for order, remedy in _ORDERS.items():
        rest, times = re.subn(rf"(?<!\S)(?:{order})(?!\S)", "", words)
        if times and not _FILLER.sub("", rest).strip():
            return remedy
    return None


def check_unaddressed(sentence: str, robots: Iterable[str]) -> None:
    if name := addressee(sentence, robots):
        raise InputError(
            f"A sentence cannot choose the robot: the best placed one goes. Leave {name!r} out. "
            f'For its left, or for "back up 1 m", use `covey say --robot {name}`.'
        )


def addressee(sentence: str, robots: Iterable[str]) -> str | None:
    """The robot that is told to do it: "r1, go to the sofa", but not "the spot by the sofa"."""
    for name in sorted(robots):
        follows = r"\b" if re.search(r"\d", name) else rf"(?:[,:]| (?:to )?{ANY_VERB})"
        called = rf"(?:^|[,.;] |\b(?:and|then) ){_CALLING}{re.escape(name)}{follows}"
        if re.search(called, sentence, re.IGNORECASE):
            return name
    return None
