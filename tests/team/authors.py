"""Records and intents as robots and operators write them."""

from itertools import count

import numpy as np

from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.intents import Intent
from covey.coordination.notes import Claim, GoalNote, Start, encode
from covey.coordination.reports import Leg, Moment, Report
from covey.mapping.blocks import OCCUPIED, TILE, TILE_SHAPE, block_at, voxel_at, voxel_of
from covey.mapping.tiles import encode_tile, name_of

_incarnations = count(1)


class Author:
    """One run of a robot, or with no frame an operator. Each method returns a list of records."""

    def __init__(self, name, frame="", mission="default"):
        self.name, self.frame, self.mission = name, frame, mission
        self._replica = Replica(name, next(_incarnations))
        self._legs = count()

    def write(self, stream, name, payload, frame=None):
        key = f"{self.mission}/{self.frame if frame is None else frame}/{name}"
        return [self._replica.write(stream, key, payload)]

    def post(self, note):
        frame = None if isinstance(note, Start | Claim) else ""
        return self.write(Stream.BOARD, f"{note.note}/{note.id}", encode(note), frame)

    def goal(self, goal_id="g"):
        return self.post(GoalNote(id=goal_id, kind="category", text="sofa"))

    def start(self, at=(0, 0), time_s=0, restarts=0):
        fields = {"time_s": time_s, "camera_height_m": 1, "slope": 1, "restarts": restarts}
        return self.post(Start(id=f"{self.name}.{restarts}", pose=(*at, 0), **fields))

    def claim(self, claim_id, probability, at=(2, 0)):
        box = {"center": (*at, 0.5), "size": (1, 1, 1)}
        where = {"robot": self.name, "pose": (1, 0, 0), "time_s": 0, **box}
        return self.post(Claim(id=claim_id, goal_id="g", probability=probability, **where))

    def leg(self, time_s, *places, goals=(), learnt=(), driven_m=0, why=None):
        same = {"state": "exploring", "paused": None, "goal_id": None, "target": None, "why": why}
        moments = [Moment(time_s=time_s, pose=(*at, 0), driven_m=driven_m, **same) for at in places]
        leg = Leg(
            number=next(self._legs),
            moments=moments,
            mapped=(),
            learnt=[(time_s, name) for name in learnt],
            goals=[(time_s, *each) for each in goals],
        )
        return self.write(Stream.JOURNAL, f"leg/{leg.number}", encode(leg))

    def report(self, time_s, goals=(), **fields):
        usual = {"why": "", "frontiers": (), "battery": None, "sent_bytes_per_s": 0}
        usual |= {"neighbours": (), "troubles": ()}
        report = Report(time_s=time_s, goals=dict(goals), **usual | fields)
        return self.write(Stream.JOURNAL, "report", encode(report))

    def map(self, *points, code=OCCUPIED):
        """The whole of each tile that the points are in."""
        tiles = {}
        for voxel in voxel_of(np.array(points, float)):
            tile = tiles.setdefault(tuple(voxel // TILE), np.zeros(TILE_SHAPE, np.uint16))
            tile[block_at(*voxel), voxel_at(*voxel)] = code
        return [
            record
            for key, tile in tiles.items()
            for record in self.write(Stream.VOXELS, name_of(key), encode_tile(tile))
        ]

    def heard(self, at=(0, 0), age_s=0.0, **fields):
        body = {"radius_m": 0.2, "height_m": 1, "speed_mps": 0.5}
        intent = Intent(frame=self.frame, at=at, heading_for=at, **body, **fields)
        return {self.name: (intent, age_s)}
