"""What must hold after every step of every robot, whatever the faults."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from covey.bench.faults.journal import Event, Journal
from covey.bench.faults.ledger import Ledger, WatchedReplica, label
from covey.bench.faults.options import Options
from covey.bench.faults.robot import Robot
from covey.comms.records import Origin, Packet, Record, Stream
from covey.coordination.board import Board
from covey.coordination.notes import Claim
from covey.core.goals import Goal

_BURST_S = 2.0  # of budget: a second that may be saved up, and one for messages that never wait


class Invariant(StrEnum):
    NO_ERROR = "no error"
    WRITTEN = "only what was written"
    FORWARD = "keys only go forward"
    PURE_BOARD = "equal records, equal boards"
    GOALS_KEPT = "no accepted goal lost"
    BUDGET = "the byte budget holds"
    EXPIRY = "intents expire"
    # Once the faults have healed:
    BOARD_FIRST = "equal boards, ahead of the bulk"
    ONE_PURSUER = "at most one pursuer"
    PURSUED = "open goals are pursued"
    DIGESTS = "equal digests"
    MAPS = "equal maps"
    ONE_CLAIM = "one standing claim"


@dataclass
class ViolationError(Exception):
    invariant: Invariant
    detail: str


class Shown(NamedTuple):
    """What a board shows of one goal."""

    goal: Goal
    claims: list[Claim]  # the standing one first
    crops: list[bytes | None]


def shown_on(board: Board) -> dict[str, Shown]:
    claims = {goal: board.undisputed(goal.id) for goal in board.goals}
    return {g.id: Shown(g, live, [*map(board.crop, live)]) for g, live in claims.items()}


class Watch:
    """The invariants of one run of one robot. `boards` is the whole team's, by board digest."""

    def __init__(
        self,
        robot: Robot,
        replica: WatchedReplica,
        restored: list[Record],
        options: Options,
        ledger: Ledger,
        journal: Journal,
        boards: dict[str, dict[str, Shown]],
    ) -> None:
        self._robot = robot
        self._replica = replica
        self._options = options
        self._ledger = ledger
        self._journal = journal
        self._boards = boards
        self._newest: dict[tuple[Origin, str], Record] = {(r.origin, r.key): r for r in restored}
        self._digest = self._board_state = ""
        self._gone: set[str] = set()  # goals that it has shown as cancelled
        self._debt_bytes = 0.0
        self._largest_bytes = {True: 0, False: 0}  # by whether the packet was urgent
        self._stepped_s: float | None = None

    def check(self, now_s: float, packets: list[Packet]) -> None:
        """`now_s` is on the robot's clock."""
        if self._robot.radio.malformed:
            why = self._replica.last_malformed or "the replay logs why"
            raise ViolationError(Invariant.NO_ERROR, f"it refused a teammate's message: {why}")
        self._check_records()
        self._check_board()
        self._check_budget(now_s, packets)
        self._check_intents(now_s)

    def _check_records(self) -> None:
        """It holds exactly the newest of what it restored, wrote and handed over."""
        news, self._replica.handed_over = self._replica.handed_over, []
        for record in news:
            if self._ledger.written.get((record.origin, record.sequence)) != record:
                raise ViolationError(Invariant.WRITTEN, f"nobody wrote its {label(record)}")
            before = self._newest.get((record.origin, record.key))
            if before and before.sequence >= record.sequence:
                detail = f"it took {label(record)} after #{before.sequence}"
                raise ViolationError(Invariant.FORWARD, detail)
            self._newest[record.origin, record.key] = record
        if (digest := self._replica.digest()) == self._digest and not news:
            return
        self._digest = digest
        held, due = set(self._replica.records()), set(self._newest.values())
        if lost := sorted(map(label, due - held)):
            raise ViolationError(Invariant.FORWARD, f"it no longer holds {lost[0]}")
        if stray := sorted(map(label, held - due)):
            raise ViolationError(Invariant.WRITTEN, f"it holds {stray[0]}, and never said so")

    def _check_board(self) -> None:
        board, digest = self._robot.board, self._replica.digest(Stream.BOARD)
        if (state := f"{digest} {board.revision}") == self._board_state:
            return
        self._board_state, shown = state, shown_on(board)
        if (other := self._boards.setdefault(digest, shown)) != shown:
            goal_id = min(g for g in other.keys() | shown.keys() if other.get(g) != shown.get(g))
            detail = f"it shows {goal_id} unlike an earlier board with the digest {digest}"
            raise ViolationError(Invariant.PURE_BOARD, detail)
        self._check_goals({goal_id: each.goal for goal_id, each in shown.items()})

    def _check_goals(self, goals: dict[str, Goal]) -> None:
        ledger = self._ledger
        for goal_id, goal in goals.items():
            if goal not in ledger.posted.get(goal_id, ()):
                raise ViolationError(Invariant.WRITTEN, f"nobody posted its {goal}")
        if revived := self._gone & goals.keys():
            raise ViolationError(Invariant.FORWARD, f"the cancelled {min(revived)} came back")
        accepted = ledger.accepted[self._robot.name]
        accepted.update(goals)
        self._gone = accepted - goals.keys()
        if lost := self._gone - ledger.cancelled:
            raise ViolationError(Invariant.GOALS_KEPT, f"{min(lost)} is not on its board")

    def _check_budget(self, now_s: float, packets: list[Packet]) -> None:
        """Over any span it may send its rate, a burst, and one overdraft for each stream."""
        rate = self._options.budget_bytes_per_s
        hearers = max(1, len(self._replica.neighbours(now_s)))
        sizes = [len(packet.data) * (1 if packet.to else hearers) for packet in packets]
        elapsed_s = 0.0 if self._stepped_s is None else max(0.0, now_s - self._stepped_s)
        self._stepped_s = now_s
        self._debt_bytes = max(0.0, self._debt_bytes - rate * elapsed_s) + sum(sizes)
        largest = self._largest_bytes
        for packet, size_bytes in zip(packets, sizes, strict=True):
            largest[packet.urgent] = max(largest[packet.urgent], size_bytes)
        self._journal.counts[Event.BUDGET_SPENT] += self._debt_bytes > rate
        if self._debt_bytes > rate * _BURST_S + largest[True] + 3 * largest[False]:
            detail = f"it is {self._debt_bytes:.0f} bytes ahead of its {rate:.0f} a second"
            raise ViolationError(Invariant.BUDGET, detail)

    def _check_intents(self, now_s: float) -> None:
        for author, (payload, _) in self._replica.intents(now_s).items():
            if not (announced := self._ledger.announced.get((author, payload))):
                raise ViolationError(Invariant.WRITTEN, f"{author} never announced that intent")
            age_s = self._journal.now_s - announced.at_s
            if age_s > announced.life_s and age_s > self._longest_life_s(*announced):
                detail = f"it heeds an intent that {author} announced {age_s:.1f} s ago"
                raise ViolationError(Invariant.EXPIRY, detail)

    def _longest_life_s(self, announced_s: float, life_s: float) -> float:
        """No robot can see time on the air, nor the time that a step back hides from its clock."""
        options = self._options
        hop_s = options.tick_s + (options.delay_s + options.jitter_s) * (
            announced_s < options.storm_s
        )
        hidden_s = sum(
            options.tick_s + min(-step.by_s, 1.0)
            for step in options.clock_steps
            if step.by_s < 0 and announced_s - 2.0 <= step.at_s <= self._journal.now_s
        )
        slowest = min(clock.rate for clock in options.clocks.values())
        return (life_s + hidden_s) / slowest + (len(options.clocks) - 1) * hop_s
