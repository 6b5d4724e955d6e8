"""The words that join a mission's phrases, as patterns over lower-case text."""

from covey.language.automata.phrases import ANY_VERB, DETERMINER, VERB

# Rewritten before anything is split: usual typos, and wordings that mean a simpler one.
REWRITES = {
    r'["\u201c\u201d]': "",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    r"([,;])(?=[a-z])": r"\1 ",
    " & ": " and ",
    r"\b(?:thne|tehn|hten|thenn)\b|(?:(?<=, )|(?<= and ))than\b": "then",
    r"\b(?:untill|unitl|untl)\b": "until",
    r"\b(?:befor|befroe|beofre|prior to)\b": "before",
    r"\b(?:afer|aftr|atfer)\b": "after",
    r"\b(?:eihter|eitehr|ether)\b": "either",
    r"\b(?:finaly|finnally|fianlly)\b": "finally",
    r"\bany ?(?:order|ordr|oder|ordre)\b": "any order",
    # But a chair may have "a wooden seat and back".
    r"^((?!.*\b(?:with|has|whose)\b.* and back).*\bto .+?),? and (?:then )?back(?: again| here)?"
    r"(?=$|[,.;!]| then | to | home| please)": r"\1 then go back",
    r"^(?:start|begin) (?:with|by) ": "first ",
    r"([,.;]| and|then) (?:finish|end)(?: up)? (?:with|by|at) ": r"\1 finally ",
    rf"\bone of (?={DETERMINER}[^,.;]* or )": "either ",
    rf",? (?:while|and meanwhile) ({ANY_VERB}[^,.;]+)": r" and \1 in any order",
    r"\b(?:don't|do not) ([^,.;]+?) (?:until|before) ": r"\1 only after ",
    r"\b((?:wait|stay|stand) (?:at|by|in|near|next to) .+?) for a (?:bit|while|moment)\b": r"\1",
    # This asks only for what every mission does.
    r"[,.;]? (?:and |but )?(?:go(?:ing)? back )?if [\w' ]{1,60} (?:taken(?: away)?|stolen|removed"
    r"|moved|missing|disappears)(?:,? (?:then )?(?:go back(?: and find it(?: again)?| for it)?"
    r"|\w+ it again)|(?=[.;]|$))": "",
}
STARTS_PHRASE = rf"(?={ANY_VERB}|(?:either |to )?{DETERMINER}|home\b)"
LATER = (
    rf"(?:after (?:that|this|which)(?=,| in | {STARTS_PHRASE})"
    r"|then|afterwards?|finally|lastly|last of all|followed by"
    r"|(?:once|when) (?:that(?:'s| is)|you(?:'re| are)) (?:done|finished)|(?:once|when) done)\b"
)
NTH = rf"(?:first(?:ly| of all)?|second(?:ly)?|third(?:ly)?|next|last)(?=,| {VERB}| {DETERMINER})"
THEN = (
    rf"(?:[,.;:!]? (?:and,? )?(?:only )?{LATER}|(?:[,.;:!]|,? and) {NTH}| ?(?:->|→))"
    rf"(?:,? {LATER})?[,:]? ?|[,.]? \d[.)] (?={VERB})"
)
OPENING = rf"^(?:(?:ok(?:ay)?|robots|team)[,:] |please,? |and |{NTH},? |{LATER},? |1[.)] )+"
ANY_ORDER = (
    r",? ?\(?\b(?:in (?:any|either|whichever|whatever|no particular) order(?: you (?:like|want))?"
    r"|(?:the )?order (?:doesn't|does not) matter|in parallel|at the same time)\)?[,:]?"
)
THAT_ORDER = r",? ?\b(?:in (?:(?:that|this) )?order(?! to)|one after (?:the other|another))\b[,:]?"
WHICHEVER = r",? whichever (?:(?:you|is) \w+|comes) ?(?:first)?"
IDLING = r"(?:stop|halt|wait|stay)(?: there| put)?|(?:go|head|drive) (?:to it|there)|you're done"
RELATING = (
    r"\b(?:with|without|near|next to|beside|by|on|in|under|above|below|behind|of|from|closest"
    r"|nearest|facing|against|that|which|is|are|has|not|at|inside|close to|towards?)\b"
)
SPEAKER = r"(?:i|my|it|we|there|this)\b"
NEED = rf"(?!{VERB}){SPEAKER}|.*\b(?:something|somewhere|a place) to \w+"
AMOUNT = r"(?:\d|(?:one|two|three|four|five|half)\b)"
DISTANCE = r"\b(?:[cm]?m|(?:centi)?met(?:re|er)s?|f(?:oo|ee)?t|inch(?:es)?|yards?|steps?|paces?)$"
PASSING_TIME = r"(?:keep )?(?:wait|stay|explor|search|look)(?:e|ing)?(?: there| here| around)?"
# One command in two breaths: a correction, or a second half that leans on the first.
_NO_THEN = rf"(?:(?!\b{LATER}).)*"
ONE_COMMAND = (
    rf"{_NO_THEN}\b(?:no,? wait|i mean|another one)\b{_NO_THEN}"
    rf"|(?:drive|go|move|walk|keep going) until you {_NO_THEN}"
    rf"|{_NO_THEN}then (?:(?!.*\b(?:with|has)\b){_NO_THEN} (?:next to|near|on|under|behind|of) it"
    rf"|(?:go|move) {AMOUNT}\S* \w+ (?:to the )?(?:left|right))\.?"
)
