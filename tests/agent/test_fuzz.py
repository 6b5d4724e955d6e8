"""Whatever a teammate writes or announces, a mind reads it and goes on."""

from dataclasses import replace
from functools import cache

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from covey.agent.config import Team as TeamSettings
from covey.agent.knowledge import Knowledge
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination import notes
from covey.coordination.intents import Bid, Intent
from covey.core.geometry import Box, Pose
from covey.language.automata.progress import EventRecord
from covey.language.automata.sentences import parse_plan
from covey.language.command import Command, Script
from covey.language.understanding import understand
from covey.mapping.blocks import TILE_SHAPE
from covey.mapping.tiles import encode_tile
from covey.perception.jobs import ReadGoals
from covey.perception.perceiver import Perceiver
from covey.sim.world import TICK_S
from covey.team.goal_states import goal_states
from covey.team.plan_states import plan_states
from tests.harness import Team, rooms
from tests.mutants import mutants, spliced
from tests.perception.stage import ColourWorker, Prop, goal, photograph

STEADY = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
CHAIR = goal("chair")
HERE, THERE = (1.0, 2.0), (2.0, 1.0)
STANCE = (*HERE, 0.3)
PAIR = {"id": "far|scene", "first": "far", "second": "scene", "first_from_second": STANCE}
SPOT = understand("1 m left of the chair").goal("g3", "1 m left of the chair")
PROGRAM = "def execute_command():\n    return find('chair')"
SCRIPTED = Command(
    readings=understand("the chair").readings, script=Script(api="image", source=PROGRAM)
).goal("g4", "the chair")
ERRAND = parse_plan("find the chair, then wait for the bell, then go home")
FRAMELESS = [
    *(
        notes.GoalNote(id=each.id, kind=each.kind, text=each.text, command=each.command)
        for each in (SPOT, SCRIPTED)
    ),
    notes.PlanNote.of("m0", "an errand", ERRAND),
    notes.EventNote(id="e1", plan_id="m0", record=EventRecord(event="done:chair", evidence="c1")),
    notes.Presumption(id="m0.chair"),
    notes.Failure(id="g4", robot="r9", of_correction=False, reason="IndexError", is_error=True),
    notes.Correction(id="g4", source=PROGRAM),
    notes.GoalNote(id="g1", kind="description", text="the green chair"),
    notes.Cancellation(id="g2"),
    notes.Dispute(id="c2", reason="a sofa"),
    notes.Opinion(id="c1", is_goal="no", seen="a sofa"),
    notes.ProgressNote(id="r9", number=3, time_s=1.0, text="The hall is searched."),
    notes.Crop(id="c1", jpeg=b"picture"),
    notes.Alignment(**PAIR, evidence=100, overlap_m2=9.0),
    notes.Ruling(**PAIR, revision=1),
]
PLACED = [
    notes.Claim(
        id="c1",
        goal_id=CHAIR.id,
        robot="r9",
        pose=STANCE,
        time_s=1.0,
        center=(*THERE, 0.4),
        size=(0.5, 0.5, 0.8),
        probability=0.6,
    ),
    notes.Look(id="l1", stand=HERE, at=THERE, goal_id=CHAIR.id),
    notes.Start(id="s1", pose=STANCE, time_s=0.0, camera_height_m=0.9, slope=0.6),
    notes.Vantage(id="g3", robot="r9", pose=STANCE, time_s=0.0),
    notes.Heat(id="g3", robot="r9", time_s=1.0, peak=STANCE, cells=bytes(range(20))),
    notes.Sighting(
        id="g4", of_correction=True, seen_from=HERE, center=(*THERE, 0.4), size=(0.5, 0.5, 0.8)
    ),
]
INTENT = Intent(
    frame="scene",
    at=HERE,
    heading_for=THERE,
    radius_m=0.2,
    height_m=1.0,
    speed_mps=0.5,
    path=(HERE, THERE),
    bid=Bid(target=THERE, stand=HERE, cost_m=1.0),
)


class ChairWorker(ColourWorker):
    """Reads no goal but the chair, as its stand-in for the text model knows few words."""

    def run(self, job):
        return super().run(replace(job, goals=(CHAIR,)) if isinstance(job, ReadGoals) else job)


@cache
def sound_records():
    """A stream, key and payload of every kind, in our frame and in one that needs a transform."""
    seer = Perceiver("r9", 5.0)
    frame = photograph([Prop("chair", Box((*THERE, 0.45), (0.5, 0.5, 0.9)))], 0, 1)
    ColourWorker().finish(seer, seer.want([CHAIR]))
    ColourWorker().finish(seer, seer.see(frame, force=True))
    placed = [(Stream.OBJECTS, key, payload) for key, payload in seer.take_changes()]
    placed += [(Stream.VOXELS, "1,0,0", encode_tile(np.ones(TILE_SHAPE, np.uint16)))]
    placed += map(filed, PLACED)
    in_frames = [("", map(filed, FRAMELESS)), ("scene", placed), ("far", placed)]
    return [
        (stream, f"default/{frame}/{name}", payload)
        for frame, records in in_frames
        for stream, name, payload in records
    ]


def filed(note):
    return Stream.BOARD, f"{note.note}/{note.id}", notes.encode(note)


@st.composite
def odd_records(draw):
    stream, key, payload = draw(st.sampled_from(sound_records()))
    if stream is not Stream.VOXELS:
        return stream, key, draw(mutants(payload))
    place = ",".join(str(draw(st.integers(-(10**9), 10**9))) for _ in "xyz")
    planes = bytes([draw(st.integers(0, 255))]) * 4096 * draw(st.integers(0, 17))
    key = draw(st.sampled_from([key, key.replace("1,0,0", place)]))
    return stream, key, draw(st.just(planes) | spliced(payload))


def test_the_records_that_are_mutated_are_sound():
    knowledge, author = Knowledge("r0.1", TeamSettings(), "scene", 5.0), Replica("r9", 1)
    knowledge.learn([author.write(*each) for each in sound_records()])
    assert knowledge.malformed == 0
    assert set(knowledge.placements) == {"scene", "far"}
    assert any("/object/" in record.key for record in author.records())


@settings(STEADY, max_examples=60)
@given(st.lists(odd_records(), min_size=5, max_size=5))
def test_odd_records_are_read_or_dropped(odd):
    knowledge, author = Knowledge("r0.1", TeamSettings(), "scene", 5.0), Replica("r9", 1)
    for each in (*sound_records(), *odd):
        knowledge.learn([author.write(*each)])
    assert knowledge.malformed <= len(odd)
    plan_states(knowledge.board, goal_states(knowledge.board, [], []), [])  # as an operator does


@settings(STEADY, max_examples=4, phases=[Phase.generate])  # shrinking would take minutes
@given(st.lists(st.tuples(odd_records(), mutants(notes.encode(INTENT))), min_size=24, max_size=24))
def test_a_mind_keeps_stepping_through_odd_records_and_intents(script):
    team = Team(rooms((0, 0, 4, 3)), [Pose(1, 1, 0)], [CHAIR], worker=ChairWorker())
    author = Replica("r9", 1, budget_bytes_per_s=1e9)
    for each in sound_records():
        author.write(*each)
    for record, intent in script:
        now_s = team.world.ticks * TICK_S
        author.write(*record)
        author.announce(intent, 3.0, now_s)
        team.minds["r0"].radio.listen([packet.data for packet in author.poll(now_s)], now_s)
        team.tick()
    assert team.collisions == 0
