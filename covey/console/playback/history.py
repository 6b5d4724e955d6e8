"""A stored run. All is dated once, when it is opened, so a seek costs the same in any direction."""

from bisect import bisect_right
from dataclasses import replace
from functools import lru_cache

from covey.agent.knowledge import Knowledge
from covey.console.playback import dating
from covey.console.playback.growth import Growth
from covey.console.playback.journal import stints_in
from covey.console.playback.tracks import Track
from covey.coordination.board import Board
from covey.core.sensors import Camera
from covey.deploy.provenance import was_modelled
from covey.team.archive import Archive
from covey.team.goal_states import goal_states
from covey.team.order_states import OrderBook
from covey.team.picture import Picture
from covey.team.plan_states import plan_states
from covey.team.snapshot import ObjectState, Snapshot, TeamMap


class History:
    def __init__(self, archive: Archive) -> None:
        self._team, records = archive.team, archive.records
        picture = Picture(archive.team, archive.frame, archive.team.mission)
        picture.learn(records)
        self._final, known = picture.snapshot(), picture.knowledge
        self._frame, mission = known.frame, known.mission.name
        self.is_modelled = was_modelled(records)

        stints = stints_in(records, mission)
        last_s = {stint.robot: stint.last_s for stint in sorted(stints, key=lambda s: s.last_s)}
        self.duration_s = self.time_s = end_s = max(last_s.values(), default=0.0)
        held_s = dating.first_held_s(stints)
        joined_s = dating.aligned_s(held_s)
        self._tracks = [
            Track(
                [s for s in stints if s.robot == name], known.placements, held_s.values(), joined_s
            )
            for name in sorted(last_s)
        ]
        self._notes = dating.dated_notes(records, mission, held_s, end_s)
        objects = dating.dated_objects(self._final.objects, records, known, stints, end_s)
        self._objects = sorted(objects, key=lambda each: each[0])
        self._growth = Growth(picture.map(), dating.sightings(records, known, stints), last_s)
        self._board_of = lru_cache(8)(self._read_notes)
        self._first_objects = lru_cache(1)(self._list_objects)

    def seek(self, time_s: float) -> None:
        self.time_s = min(max(0.0, time_s), self.duration_s)

    def snapshot(self) -> Snapshot:
        if not self._tracks:  # no robot lived to write a leg
            return self._final
        time_s = self.time_s
        heard = [then for track in self._tracks if (then := track.at(time_s))]
        members, robots = [member for member, _ in heard], tuple(robot for _, robot in heard)
        notes, objects = (
            bisect_right(dated, time_s, key=lambda each: each[0])
            for dated in (self._notes, self._objects)
        )
        board = self._board_of(notes)
        goals = goal_states(board, members, robots)
        return replace(
            self._final,
            robots=robots,
            goals=goals,
            plans=plan_states(board, goals, robots),
            objects=self._first_objects(objects),
            orders=OrderBook().states(board.orders, members),
        )

    def map(self) -> TeamMap:
        return self._growth.at(self.time_s)

    def _read_notes(self, count: int) -> Board:
        known = Knowledge("", self._team, self._frame, Camera().range_m, only=self._team.mission)
        known.learn(record for _, record in self._notes[:count])
        return known.board

    def _list_objects(self, count: int) -> tuple[ObjectState, ...]:
        return tuple(thing for _, thing in self._objects[:count])
