"""A robot's run, in legs. Only changes are written, so one that idles adds nothing."""

import math
from collections import defaultdict
from collections.abc import Iterable

from covey.agent.decision import Status
from covey.agent.knowledge import ORDERS
from covey.agent.reporter.journal import Journal
from covey.comms.records import Record, Stream
from covey.coordination.intents import Intent
from covey.coordination.reports import Leg, Moment
from covey.coordination.search import State
from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.mapping.blocks import TileKey
from covey.mapping.voxel_map import VoxelMap

_LEG_S = 3.95
_MOMENT_S = 0.95  # while it only moves
_STILL_M, _STILL_RAD = 0.05, 0.05  # above the jitter of a pose that is corrected by a map
_MAX_ITEMS = 1000  # of each kind, so that a leg fits in a record
_MAX_MOMENTS = 100


class Chronicle:
    def __init__(self, journal: Journal, voxels: VoxelMap, chassis: Chassis) -> None:
        self._journal = journal
        self._voxels = voxels
        self._chassis = chassis
        self._number = journal.count("leg")
        self._now_s: float | None = None
        self._written_s = -math.inf
        self._latest: Moment | None = None  # as of the last step
        self._kept: Moment | None = None  # the last that went into a leg
        self._has_stood = False  # since that
        self._statuses: dict[str, str] = {}
        self._surfaces: defaultdict[TileKey, int] = defaultdict(int)
        self._held = {record.key for record in journal.replica.records(Stream.BOARD)}
        self._undated: list[str] = []  # heard in a step whose time is still to be given
        # The leg in the making.
        self._moments: list[Moment] = []
        self._learnt: list[tuple[float, str]] = []
        self._goals: list[tuple[float, str, str]] = []

    def note(self, records: Iterable[Record]) -> None:
        """Take the records that the robot has just heard or written."""
        for record in records:
            is_own = record.incarnation == self._journal.replica.incarnation
            if record.key not in self._held and (name := self._name_of(record, is_own)):
                self._held.add(record.key)
                if is_own and self._now_s is not None:
                    self._learnt.append((self._now_s, name))
                else:
                    self._undated.append(name)

    def step(self, now_s: float, intent: Intent | None, status: Status, why: str) -> None:
        self._now_s, before = now_s, self._latest
        self._date_news(now_s)
        statuses = {goal_id: str(each) for goal_id, each in status.goals.items()}
        self._goals += [
            (now_s, *each) for each in sorted(statuses.items() - self._statuses.items())
        ]
        self._statuses = statuses
        if intent:
            self._follow(_moment(now_s, intent, status, why))
        if _comes_to_rest(before, self._latest):
            self.flush()
        elif abs(now_s - self._written_s) >= _LEG_S or len(self._moments) >= _MAX_MOMENTS:
            self._write(now_s)

    def flush(self) -> None:
        """Write all that there is, up to where the robot is now."""
        if self._now_s is not None:
            self._date_news(self._now_s)
            self._keep(self._latest)
            self._write(self._now_s)

    def _name_of(self, record: Record, is_own: bool) -> str | None:
        """If it is one whose arrival a playback needs."""
        mission, *_, name = (*record.key.split("/", 2), "")[:3]  # a peer's key may be malformed
        if record.stream is Stream.BOARD:
            is_read = mission == self._journal.mission or name.startswith(ORDERS)
            return name if is_read and not name.startswith("crop/") else None
        is_object = record.stream is Stream.OBJECTS and name.startswith("object/")
        return name if is_own and is_object else None

    def _date_news(self, now_s: float) -> None:
        self._learnt += [(now_s, name) for name in self._undated]
        self._undated = []

    def _follow(self, moment: Moment) -> None:
        before, kept, self._latest = self._latest, self._kept, moment
        if kept is None:
            self._keep(moment)
            return
        gap_m, gap_rad = Pose(*kept.pose).gap_to(Pose(*moment.pose))
        is_due = abs(moment.time_s - kept.time_s) >= _MOMENT_S
        has_moved = gap_m > _STILL_M or gap_rad > _STILL_RAD
        if _doing(moment) != _doing(kept) or (is_due and has_moved):
            if self._has_stood:  # or it would seem to have crept there all the while
                self._keep(before)
            self._keep(moment)
        elif is_due:
            self._has_stood = True

    def _keep(self, moment: Moment | None) -> None:
        if moment and moment is not self._kept:
            says_the_same = self._kept and self._kept.why == moment.why
            self._moments.append(
                moment.model_copy(update={"why": None}) if says_the_same else moment
            )
            self._kept, self._has_stood = moment, False

    def _write(self, now_s: float) -> None:
        self._written_s, mapped = now_s, self._newly_mapped()
        while self._moments or mapped or self._learnt or self._goals:
            leg = Leg(
                number=self._number,
                moments=tuple(self._moments),
                mapped=tuple(mapped[:_MAX_ITEMS]),
                learnt=tuple(self._learnt[:_MAX_ITEMS]),
                goals=tuple(self._goals[:_MAX_ITEMS]),
                radius_m=self._chassis.radius_m,
                height_m=self._chassis.height_m,
            )
            self._journal.write(f"leg/{self._number}", leg)
            self._number, self._moments = self._number + 1, []
            for written in (mapped, self._learnt, self._goals):
                del written[:_MAX_ITEMS]

    def _newly_mapped(self) -> list[tuple[int, int, int, int]]:
        mapped = []
        for key, blocks in self._voxels.take_own_surfaces().items():
            if new := blocks & ~self._surfaces[key]:
                self._surfaces[key] |= new
                mapped.append((*key, new))
        if mapped and not self._moments:  # they are dated by the leg's moments
            self._keep(self._latest)
        return mapped


def _moment(now_s: float, intent: Intent, status: Status, why: str) -> Moment:
    x, y = intent.at
    return Moment(
        time_s=now_s,
        pose=(round(x, 3), round(y, 3), intent.yaw),
        driven_m=intent.driven_m,
        state=status.state,
        paused=status.paused,
        goal_id=status.goal_in_hand,
        target=intent.bid and (round(intent.bid.target[0], 2), round(intent.bid.target[1], 2)),
        returning=status.returning,
        ground_m=intent.ground_m,
        why=why,
    )


def _doing(moment: Moment) -> tuple[object, ...]:
    return moment.state, moment.paused, moment.returning, moment.goal_id, moment.why


def _comes_to_rest(before: Moment | None, now: Moment | None) -> bool:
    """Whoever gathers the run then need not wait for its last leg."""
    if before is None or now is None:
        return False
    has_finished = now.state == State.FINISHED != before.state
    return has_finished or now.paused not in (None, before.paused)
