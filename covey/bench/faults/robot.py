"""One run of one robot: the production Radio, Knowledge, Claimant and `may_take`, and a script.

The script stands in for the body, the models and the operator. The world is a corridor with a thing
for each goal in it. Places, costs and probabilities take few values, so ties are common.
"""

import itertools
from random import Random

from covey.agent.config import Team
from covey.agent.knowledge import Address, Knowledge, run_name
from covey.agent.radio import Radio
from covey.bench.faults.journal import Event, Journal
from covey.bench.faults.ledger import Ledger
from covey.bench.faults.options import Options
from covey.comms.records import Packet, Stream
from covey.comms.replica import Replica
from covey.coordination import allocation
from covey.coordination.claims import Claimant
from covey.coordination.intents import Bid, Intent
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.language.seeking import Seeker
from covey.perception.perceiver import Candidate

_TEAM, _FRAME, _RANGE_M = Team(), "site", 5.0
_PLACES_M = 0, 2, 4, 6, 8
_SPEED_MPS = 1.0
_PROBABILITIES = 0.1, 0.6, 0.6, 0.9, 0.9
_REVIEW_EVERY_S = 1.9
_GOAL_IDS = [f"g{number}" for number in range(8)]  # few, so that two robots may post the same one
_BULK_KEYS = 3

# How often a robot does each thing of its own accord, per second.
_POST_HZ, _CANCEL_HZ, _RECONSIDER_HZ, _MAP_HZ, _BULK_HZ = 0.15, 0.02, 0.15, 0.1, 0.8


class _Opinions(Seeker):
    """What this robot makes of each goal's thing. Teammates disagree, and so dispute claims."""

    def __init__(self, author: str, picture: bytes) -> None:
        super().__init__(author, _RANGE_M)
        self.probabilities: dict[str, float] = {}  # by goal id
        self._picture = picture

    def candidates(self, goal: Goal) -> list[Candidate]:
        if (probability := self.probabilities.get(goal.id)) is None:
            return []
        box = Box((_place_m(goal.id), 0.0, 0.5), (0.5, 0.5, 1.0))
        return [Candidate(box, probability, probability, True, goal.text, box.xy)]

    def crop(self, box: Box, only_best: bool = True) -> bytes:
        return self._picture


class Robot:
    """`replica` may hold records from before a restart."""

    def __init__(
        self, replica: Replica, options: Options, random: Random, ledger: Ledger, journal: Journal
    ) -> None:
        self.name, run = replica.name, run_name(replica.name, replica.incarnation)
        self.replica = replica
        self.knowledge = Knowledge(run, _TEAM, _FRAME, _RANGE_M)
        self.knowledge.learn(replica.records())
        self.board = self.knowledge.board
        self.radio = Radio(replica, self.knowledge)
        self.place_m = float(random.choice(_PLACES_M))
        self.bid: Bid | None = None
        self.open_goals: list[Goal] = []
        self._tick_s = options.tick_s
        self._bulk_bytes = options.bulk_bytes_per_s / _BULK_HZ
        self._random = random
        self._ledger = ledger
        self._journal = journal
        self._opinions = _Opinions(run, random.randbytes(random.randrange(100, 1500)))
        ids = (f"{run}.{number}" for number in itertools.count())
        self._claimant = Claimant(self.name, ids, self.board, self._opinions)
        self._reviewed: tuple[int, float] | None = None  # the board's revision, and when
        self._strolls_to_m = self.place_m
        self._steps = 0

    def step(self, now_s: float, messages: list[bytes], is_busy: bool) -> list[Packet]:
        """A robot that is not busy stands still and starts nothing new, but it does bid."""
        self.radio.listen(messages, now_s)
        if is_busy:
            self._operate()
            self._explore()
            self._drive(now_s)
        else:
            self.radio.write_changes(*Stream)  # as a robot does when it stops work
        self._review(now_s)
        self._choose(now_s)
        return self.radio.speak(self._intent(), now_s)

    def _operate(self) -> None:
        random = self._random
        if self._happens(_POST_HZ):
            goal_id, text = random.choice(_GOAL_IDS), f"thing {random.randrange(1000)}"
            photo = (
                random.randbytes(random.randrange(1000, 6000)) if random.random() < 0.3 else None
            )
            goal = Goal(goal_id, "photo" if photo else "category", text, photo)
            self._ledger.posted.setdefault(goal_id, set()).add(goal)
            self._ledger.accepted[self.name].add(goal_id)
            self.board.post_goal(goal)
            self._journal.note(Event.GOAL, self.name, f"{goal_id}, {goal.title}")
        if self.board.goals and self._happens(_CANCEL_HZ):
            goal_id = random.choice(self.board.goals).id
            self._ledger.cancelled.add(goal_id)
            self.board.cancel_goal(goal_id)
            self._journal.note(Event.CANCELLATION, self.name, goal_id)

    def _explore(self) -> None:
        random = self._random
        if self.board.goals and self._happens(_RECONSIDER_HZ):
            self._look_at(random.choice(self.board.goals))
        if self._happens(_MAP_HZ):
            self.knowledge.voxels.vacate((self.place_m, random.uniform(0.3, 1.3)), 0.2, 0.3)
        if self._happens(_BULK_HZ):  # under another mission, so it is relayed but never read
            key = Address("bulk", _FRAME, str(random.randrange(_BULK_KEYS))).key
            stream = random.choice((Stream.OBJECTS, Stream.VOXELS, Stream.JOURNAL))
            size_bytes = round(random.uniform(0, 2 * self._bulk_bytes))
            self.replica.write(stream, key, random.randbytes(size_bytes))

    def _drive(self, now_s: float) -> None:
        target_m = self.bid.target[0] if self.bid else self._strolls_to_m
        stride_m = _SPEED_MPS * self._tick_s
        self.place_m += max(-stride_m, min(stride_m, target_m - self.place_m))
        self.place_m = round(self.place_m, 2)
        if self.place_m != target_m:
            return
        self._strolls_to_m = self._random.choice(_PLACES_M)
        for goal in self.open_goals:
            if self.bid and goal.id == self.bid.goal_id and self._happens(1.0):
                self._examine(goal, now_s)

    def _examine(self, goal: Goal, now_s: float) -> None:
        candidate = self._look_at(goal)
        if self._claimant.would_claim(goal, candidate):
            self._claimant.claim(goal, candidate, Pose(self.place_m, 0.0, 0.0), now_s)
            self._journal.note(Event.CLAIM, self.name, f"{goal.id} at {candidate.probability}")

    def _look_at(self, goal: Goal) -> Candidate:
        self._opinions.probabilities[goal.id] = self._random.choice(_PROBABILITIES)
        self._reviewed = None
        return self._opinions.candidates(goal)[0]

    def _review(self, now_s: float) -> None:
        """Like a robot that dozes, it thinks again only on news, or now and then."""
        if self._reviewed:
            revision, reviewed_s = self._reviewed
            if revision == self.board.revision and abs(now_s - reviewed_s) < _REVIEW_EVERY_S:
                return
        self._claimant.review(now_s)
        self.open_goals = self._claimant.open_goals()
        self._reviewed = self.board.revision, now_s

    def _choose(self, now_s: float) -> None:
        """The nearest open goal that it may take, keeping to its own where two are as near."""
        before, others = self.bid, self.radio.bids(now_s)
        held = before and before.goal_id
        ranked = sorted(self.open_goals, key=lambda goal: (self._cost_m(goal), goal.id != held))
        self.bid = None
        for bid in map(self._bid_for, ranked):
            if allocation.may_take(self.name, bid, before, others):
                self.bid = bid
                break
            if bid.goal_id == held:
                self._journal.note(Event.OUTBID, self.name, f"{held}")
        if self.bid and self.bid.goal_id != held:
            self._journal.note(Event.BID, self.name, f"{self.bid.goal_id}, {self.bid.cost_m} m")

    def _cost_m(self, goal: Goal) -> float:
        return round(abs(_place_m(goal.id) - self.place_m))

    def _bid_for(self, goal: Goal) -> Bid:
        place = _place_m(goal.id), 0.0
        return Bid(target=place, stand=place, cost_m=self._cost_m(goal), goal_id=goal.id)

    def _intent(self) -> Intent:
        self._steps += 1
        return Intent(
            frame=_FRAME,
            at=(self.place_m, 0.0),
            heading_for=(self.place_m, 0.0),
            radius_m=0.2,
            height_m=0.3,
            speed_mps=_SPEED_MPS,
            driven_m=self._steps,  # so that the invariants can tell one intent from the next
            bid=self.bid,
        )

    def _happens(self, rate_hz: float) -> bool:
        return self._random.random() < rate_hz * self._tick_s


def _place_m(goal_id: str) -> float:
    return _PLACES_M[_GOAL_IDS.index(goal_id) % len(_PLACES_M)]
