"""The robots of many worlds in one process: each one's GRU, and who hears whom.

What a robot says reaches those in radio range a tick later, so an event spreads by one hop a tick.
Nothing here reads a referee. Arrays go by world, then by robot.
"""

from collections.abc import Sequence

import numpy as np

from covey.core.arrays import Floats, Ints, Mask
from covey.language.learned.missions import EVENTS
from covey.language.learned.tracker import Tracker
from covey.models.arena.features import Features, features_of
from covey.models.arena.senses import AWAITED, RADIO_RANGE_M, Message, Senses
from covey.sim.arena.world import Arena


class Teams:
    """`embeddings` are of each world's sentence."""

    def __init__(self, arena: Arena, tracker: Tracker, embeddings: Sequence[Floats]) -> None:
        self._arena, self._tracker = arena, tracker
        self.has_radio = np.ones(arena.worlds, bool)
        self._embeddings = np.array(embeddings)
        self._hidden = np.repeat(tracker.start(self._embeddings)[:, None], arena.robots, axis=1)
        self._odds = self._read_out(self._hidden)
        self._events_known = np.zeros((arena.worlds, arena.robots), int)
        self._said = Message(*(np.full_like(each, np.nan) for each in arena.senses().message()))
        self._saying = self._said

    @property
    def awaited(self) -> Mask:
        """By world, robot and event, as each robot's GRU has it."""
        return self._odds > AWAITED

    def begin(self, world: int, embedding: Floats, done: Sequence[str]) -> None:
        """A new episode, in which every robot knows of the events in `done`."""
        self._embeddings[world] = embedding
        self._hidden[world] = hidden = self._tracker.replayed(embedding, done)
        self._odds[world], self._events_known[world] = self._read_out(hidden), len(done)
        for each in self._said:
            each[world] = np.nan

    def sense(self, worlds: Ints | slice = slice(None)) -> Features:
        """Before a tick, each robot senses, listens, and says what it has sensed."""
        senses, robots = self._arena.senses(), self._arena.robots
        self._saying = senses.message()
        teammates = (np.arange(robots)[:, None] + np.arange(1, robots)) % robots
        is_heard = np.take_along_axis(self._links()[worlds], teammates[None], axis=2)
        heard = Message(*(each[worlds][:, teammates] for each in self._said))
        for each in heard:
            each[~is_heard] = np.nan
        own = Senses(*(each[worlds] for each in senses))
        return features_of(own, self._odds[worlds].copy(), heard)

    def follow(self) -> None:
        """After a tick, each GRU catches up with its neighbours', and takes an event it awaits."""
        self._said = self._saying
        offered = self._events_known[:, None] * self._links()
        worlds, robots = np.nonzero(offered.max(-1) > self._events_known)
        for each in (self._hidden, self._odds, self._events_known):
            each[worlds, robots] = each[worlds, offered[worlds, robots].argmax(-1)]
        is_news = self._arena.events & self.awaited
        for world, robot in np.argwhere(is_news.any(-1)).tolist():
            event = EVENTS[is_news[world, robot].argmax()]
            hidden = self._tracker.after(self._embeddings[world], self._hidden[world, robot], event)
            self._hidden[world, robot], self._odds[world, robot] = hidden, self._read_out(hidden)
            self._events_known[world, robot] += 1

    def _links(self) -> Mask:
        """By world, hearer and speaker."""
        x, y = self._arena.poses[..., :1], self._arena.poses[..., 1:2]
        squares_m2 = (x - x.swapaxes(1, 2)) ** 2 + (y - y.swapaxes(1, 2)) ** 2
        return np.asarray((squares_m2 <= RADIO_RANGE_M**2) & self.has_radio[:, None, None])

    def _read_out(self, hidden: Floats) -> Floats:
        return self._tracker.awaited(hidden)[..., : len(EVENTS)]  # a user's own events come after
