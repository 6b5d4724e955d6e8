"""Decides which noun a detail belongs to.

The phrases that are still open form a chain, from the target to the latest anchor. A detail goes
to the latest one that can take it, and that closes those after it.
"""

from collections.abc import Iterator
from typing import Literal

from covey.language.parsing.draft import Draft, Tie
from covey.language.query import Link

# Where a detail goes when it could belong to several nouns.
Attachment = Literal["usual", "outermost", "innermost"]

SURFACES = ("floor", "ground", "wall", "ceiling")
# In "the chair by the window with a cushion" it is the chair that has one.
_LANDMARKS = ("window", "door")
_DEEPEST = 6


class Chain:
    def __init__(self, head: Draft, attachment: Attachment) -> None:
        self.head, self.attachment = head, attachment
        # Who took the last detail, and the tie that it made: "and" goes on from there.
        self.last: tuple[Draft, Tie | None] = (head, None)
        self._open: list[tuple[Draft, Tie | None]] = [(head, None)]
        self._unsettled: list[tuple[Draft, Tie]] = []  # "with a lamp", which may go on "on it"

    def __iter__(self) -> Iterator[Draft]:
        """The open phrases, the latest first."""
        return (draft for draft, _ in reversed(self._open))

    @property
    def latest(self) -> Draft:
        return self._open[-1][0]

    @property
    def is_unsettled(self) -> bool:
        return bool(self._unsettled) and self._unsettled[-1][1] is self._open[-1][1]

    def owner(self, *, is_order: bool = False, suits_had: bool = False) -> Draft:
        """Who takes the next detail.

        What a thing has takes few details: in "the desk with a lamp by the door" the desk is by
        the door. Nor is "a table" the nearest to anything, nor is anything picked twice.
        """
        for draft, tie in reversed(self._open[1:]):
            if self.attachment == "innermost" or (tie and (tie.is_loose or tie.link == "is")):
                return draft
            is_had = bool(tie and tie.is_had) and not suits_had
            is_chosen = is_order and (draft.order or draft.article in ("a", "any"))
            is_landmark = suits_had and draft.name in _LANDMARKS
            is_usual = self.attachment == "usual" or (is_order and self.head.order)
            if is_usual and not (is_had or is_chosen or is_landmark):
                return draft
        return self.head

    def return_to(self, draft: Draft, tie: Tie | None = None) -> None:
        while len(self._open) > 1 and self.latest is not draft:
            self._open.pop()
        self.last = (draft, tie)

    def close_anchors(self) -> None:
        del self._open[1:]

    def end_sentence(self) -> None:
        self.return_to(self.head)
        self._unsettled.clear()

    def open(self, anchor: Draft, tie: Tie | None = None) -> None:
        # In "the picture on the wall above the sofa" it is the picture that is above the sofa.
        if anchor.name not in SURFACES and len(self._open) < _DEEPEST:
            self._open.append((anchor, tie))

    def tie(self, owner: Draft, tie: Tie) -> None:
        self.return_to(owner, tie)
        anchor = tie.anchors[-1] if tie.anchors else None
        if anchor and anchor.is_room and tie.link in ("in", "near") and not tie.negated:
            owner.room = anchor.room
            return
        owner.ties.append(tie)
        if anchor and anchor.order in ("highest", "lowest") and self.attachment == "outermost":
            # A bookcase is one object, so "the book on the top shelf" is the highest book on it.
            owner.set_order(anchor.order)
            anchor.order = None
        if anchor:
            tie.negated |= anchor.article == "no" or anchor.stand_in == "nothing"
            self.open(anchor, tie)
        if anchor and anchor.name in SURFACES and anchor.room:
            owner.room, anchor.room = anchor.room, None  # "on the kitchen floor"
        if tie.link == "with":
            self._unsettled.append((owner, tie))

    def settle(self, link: Link) -> bool:
        """Turns "with a lamp and a book" into "with a lamp and a book on it", if that was said."""
        if not self._unsettled:
            return False
        owner, latest = self._unsettled[-1]
        while self._unsettled and self._unsettled[-1][0] is owner:
            if self._unsettled[-1][1].is_loose != latest.is_loose:
                break
            _, tie = self._unsettled.pop()
            tie.link, tie.reversed = link, link != "near"
        for tie in owner.ties:
            tie.is_loose &= tie.link == "with"
        self.return_to(owner, latest)
        return True
