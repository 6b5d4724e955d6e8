"""Settles words with several uses, such as "right", "one" and "can", by their neighbours."""

from dataclasses import replace

from covey.language.lexicon import singular
from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.phrases import Token

# "A chair with a metal frame" is a metal chair.
_WHOLE_PARTS = ("top", "frame", "finish", "upholstery", "surface")
_LINKS = {"on": "on", "in": "in", "at": "near"}


def in_context(token: Token, before: Token, after: Cursor) -> list[Token]:
    """What the token is here. A filler is nothing."""
    first_word, _, rest = token.text.partition(" ")
    is_before_noun = after.sees("noun") or (after.sees("look") and after.sees("noun", ahead=1))
    if token.kind in ("side", "pick") and first_word in _LINKS and is_before_noun:
        # "The cup on the left table" is not on the left.
        return [Token("link", _LINKS[first_word], first_word), replace(token, text=rest)]
    if noun := _as_noun(token, before, after):
        return [noun]
    if _says_nothing(token, before, after):
        return []
    if token.kind == "look" and _lacks_its_noun(after):
        return [token, Token("one", text="one")]
    if token.amount > 1 and token.kind == "number" and after.sees("counting"):
        return [Token("ordinal", str(int(token.amount)))]  # "two from the left"
    match token.text:
        case "closet" if before.kind in ("noun", "is", "one") and after.sees("to"):
            return [Token("pick", "nearest")]
        case "over" | "under" if after.sees("distance"):
            return [Token("bound", "more than" if token.text == "over" else "fewer than")]
        case "this" | "that" | "these" if before.kind in BOUNDARIES and _is_pronoun(token, after):
            return [Token("it", "it", "it")]
        case "before" if before.kind == "distance" and after.sees("article", "noun"):
            return [Token("past", "short", token.text)]
        case "no" if before.kind == "noun" and after.sees("look") and not is_before_noun:
            return [Token("not", "not", "no")]
        case "where is" | "where are" if before.kind == "noun":  # "the table where is the cup"
            return [Token("relative", "that", "where"), Token("is", "is", "is")]
        case "what" if before.kind == "noun" and after.sees("is", "has"):
            return [Token("relative", "that", "what")]
        case "heading for" if before.kind in ("noun", "comma") and _follows_distance(after):
            return [Token("toward", "toward", token.text)]
        case "clear of" | "back" if before.kind == "distance" and after.sees("article", "from"):
            return [] if after.sees("from") else [Token("from", "from", token.text)]
        case "going to" if before.kind == "is" and after.sees("word"):  # "this is going to sound"
            return [Token("aside", "aside", token.text)]
        case "off to" | "over to" if before.kind in ("is", "noun"):  # "a piano is off to the side"
            return [Token("to", "to", "to")]
        case "no" if after.sees("look") and after.peek(1).text == "ones":
            return [Token("not", "not", "no")]
        case "besides" | "save" | "bar" | "barring" if after.peek(2).text in ("one", "ones"):
            return [Token("not", "except", token.text)]
        case "that" if before.kind in ("verb", "to", "link", "of", "from", "not", "has"):
            is_article = after.sees("noun", "look", "word", "vague")
            return [Token("article", "the", "that") if is_article else token]
        case "one" if not _counts(before, after, is_before_noun):
            return [Token("one", text="one")]
        case "other":
            return [Token("one")]
        case "that one" if not after.sees(*BOUNDARIES):
            return [Token("one")]
    return [token]


def _follows_distance(after: Cursor) -> bool:
    return any(token.kind == "distance" for token in after.tokens[: after.at])


def _lacks_its_noun(after: Cursor) -> bool:
    """As the blue does in "between the blue and the red box" and "the blue and red boxes"."""
    is_first = after.peek(-3).value == "between" and after.sees("and")
    is_plural = after.sees("look", ahead=1) and after.peek(2).text.endswith("s")
    return is_first and (is_plural or after.sees("article", ahead=1)) and not after.peek(-1).is_name


def _is_pronoun(token: Token, after: Cursor) -> bool:
    """Tells "this is a chair" from "the chair, that is by the door"."""
    return after.sees("is") and (token.text != "that" or after.sees("article", ahead=1))


def _as_noun(token: Token, before: Token, after: Cursor) -> Token | None:
    """For "the can", "the drive" and "the music stand"."""
    follows_article = before.kind in ("article", "look") and before.value != "no"
    if token.kind in ("verb", "aside") and " " not in token.text and follows_article:
        if token.is_name:
            return replace(token, kind="noun", value=singular(token.text))
        if token.kind == "verb" and before.kind == "article" and before.value != "my":
            return replace(token, kind="word", value=token.text)
    if token.text in ("stand", "set") and before.kind in ("noun", "word"):
        is_compound = before.kind == "noun" or after.sees("article", ahead=-3)  # "a drip stand"
        is_verb = after.sees("link", "distance") and (token.text == "set" or not is_compound)
        return None if is_verb else replace(token, kind="word", value=token.text)
    return None


def _says_nothing(token: Token, before: Token, after: Cursor) -> bool:
    match token.text:
        case ",":
            return before.kind in BOUNDARIES
        case "robot":
            return before.kind in ("noun", "comma") and after.sees(*BOUNDARIES)
        case "looking for" | "finding" | "locating":  # "it can be found by locating the sink"
            return before.text == "by"
        case "of":
            return before.kind == "link"  # "under of the desk"
        case "where":  # "nearest to where the ladder is"
            return before.kind in ("link", "to", "from") and after.sees("noun", ahead=1)
        case "other":
            return after.sees("number", "noun", "look", "one", "word")
        case "a":
            return after.sees("distance", ahead=after.peek().text == "good")
        case "around" | "at" | "by" | "for" | "good" | "some" | "say" | "like":
            return after.sees("distance")
        case "away" | "out" | "apart" | "offset" | "due":
            return before.kind == "distance"
        case "right" if before.kind not in ("article", "distance"):
            stresses = (
                after.sees("link", "to", "toward", "it", "me") or after.peek().text == "up to"
            )
            return stresses or (before.kind in BOUNDARIES and after.sees("comma", "verb"))
        case text if text in _WHOLE_PARTS:
            return before.kind == "look" and not after.sees("noun")
    return token.kind == "filler"


def _counts(before: Token, after: Cursor, is_before_noun: bool) -> bool:
    """Tells "with one cup" from "the red one"."""
    if before.kind == "article":
        return is_before_noun
    is_described = before.kind in ("look", "pick", "side", "ordinal", "word")
    return after.sees("noun", "look", "word", "bound") and not is_described
