"""The reader tells flags by the order in which a sentence first names them.

To it, "blue, but red first" and "green, but blue first" both mean "the second, then the first".
So what it learns of a wording holds for any colours.
"""

from collections.abc import Sequence

from covey.language.learned.missions import COLOURS, FLAGS, MISSIONS

NUMBERS = len(COLOURS) + 1


class Mentions:
    def __init__(self, words: Sequence[str]) -> None:
        named = dict.fromkeys(word for word in (*words, *COLOURS) if word in COLOURS)
        self._places = {colour: place for place, colour in enumerate(named)}
        self.numbers = [self._places.get(word, -1) + 1 for word in words]  # 0 for no colour

    def renamed(self, label: str) -> str:
        """What a mission is called if the colours that are named are COLOURS, in that order."""
        if label not in MISSIONS or MISSIONS[label].task != FLAGS:
            return label
        return "-".join([FLAGS, *(COLOURS[self._places[each]] for each in label.split("-")[1:])])
