"""What the wording of a sentence says about a need, whatever its subject."""

import re

# Asks about the world or the robot, unless the speaker comes into it.
_ENQUIRY = re.compile(
    r"^(who|why|when|how (does|do|did|many)|what (s|is|are|was|were) (the|an?|your)(?! time)"
    r"|explain|describe|define|translate|tell me about|(do|are|were) you)\b"
)
_CONCERN = re.compile(r"\b(i|im|my|we|our|us|here|this|these|(some|any)(thing|where)|to|for)\b")
_WISH = re.compile(
    r"\b((i|we)( \w+){0,2} (need|want|must|should|fancy)|^need|^want|wanna|gotta|needs? \w+ing"
    r"|(have|has|got|needs?|wants?|time) to|(d|would) (like|love)|could (use|do with)|let s"
    r"|in the mood|dying (for|to)|feel like (an?|some)|would be (nice|great|good)|i could \w+ an?"
    r"|(where|what|how) (can|could|do|should) (i|we)|(some|any)(thing|where) (to|for|that|i|we)"
    r"|an? (\w+ )?(place|spot|way|thing|tool) (to|for)"
    r"|^what (?!does)\w{3,}s|^which (\w+ ){1,2}\w{3,}s)\b"
)
_PRESENT = re.compile(
    r"\b(i|im|me|my|we|our|us|here|there|this|these|that|those|it|its|the|he|she|his|her|your|too"
    r"|(some|any|every|no)(thing|where|one|body)|where|go|find)\b"
)
_NOT = r"(not|never|no longer|\w+n t|dont)"
_DENIAL = re.compile(
    rf"\b(no need|{_NOT} (need|have to)|{_NOT} (want (anything|to (eat|drink|sleep|sit)))"
    r"|(i|we) (\w+ )?(already (?!have|feel|need|want|am)\w+|just (ate|slept|drank))"
    rf"|(i m|im|i am|we re|we are) {_NOT} (\w+ )?(hungry|thirsty|tired|sleepy|cold|hot|bored))\b"
)
_ALL_WELL = re.compile(
    r"^(please )?(don t|dont|do not|never) (?!(you|know|want|let|have)\b)"
    r"|^(\w+ ){1,3}(is|are) (all )?(clean|tidy|fine|done|finished|fixed|new|brand new)( now)?$"
)
_SECOND_THOUGHT = re.compile(r"\b(but|just|only|instead|still|though|and|so|now (i|we))\b")
_LEAD_IN = re.compile(
    r"\b((need|want|have|got|like|love|time|something|somewhere|place) to|wanna|gotta"
    r"|(where|how) (can|could|do|should) (i|we)|something (i|we|that|which) can)\s+(?=\w)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"\b(and|but|so)\b|[,.;]", re.IGNORECASE)


def words_of(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def is_wish(words: str) -> bool:
    return bool(_WISH.search(words))


def is_enquiry(words: str) -> bool:
    return bool(_ENQUIRY.search(words)) and not _CONCERN.search(words)


def is_general(words: str) -> bool:
    """As "chairs have four legs" is: nothing in it points at anyone or anything present."""
    return words.count(" ") >= 2 and not _PRESENT.search(words)


def is_denial(words: str) -> bool:
    """As "I'm not hungry" and "the floor is clean" are, unless a need follows."""
    denial = _DENIAL.search(words) or _ALL_WELL.search(words)
    if denial is None or _SECOND_THOUGHT.search(words, denial.end()):
        return False
    return not is_wish(words[denial.end() :])


def without_lead_in(need: str) -> str | None:
    """Without its "I need to", as purposes are put. A reason that comes before that is kept."""
    lead = _LEAD_IN.search(need)
    if lead is None:
        return None
    end = _CLAUSE_END.search(need, 0, lead.start())
    reason = need[: end.start()].strip() if end else ""
    return ", ".join(filter(None, [reason, need[lead.end() :]]))
