"""A position among tokens. Past either end it sees `END`, so that looking about is always safe."""

from collections.abc import Sequence
from dataclasses import dataclass

from covey.language.parsing.phrases import Kind, Token

END = Token("end")
COMMA = Token("comma", text=",")
BOUNDARIES: tuple[Kind, ...] = ("comma", "stop", "end")


@dataclass
class Cursor:
    tokens: Sequence[Token]
    at: int = 0

    def peek(self, ahead: int = 0) -> Token:
        at = self.at + ahead
        return self.tokens[at] if 0 <= at < len(self.tokens) else END

    def sees(self, *kinds: Kind, ahead: int = 0) -> bool:
        return self.peek(ahead).kind in kinds

    def next(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def take(self, *kinds: Kind) -> Token | None:
        return self.next() if self.sees(*kinds) else None

    def skip(self, *kinds: Kind) -> None:
        while self.take(*kinds):
            pass

    def rest_of_clause(self) -> list[Token]:
        start = self.at
        while not self.sees(*BOUNDARIES):
            self.at += 1
        return list(self.tokens[start : self.at])
