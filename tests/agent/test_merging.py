"""Merging is commutative, associative and idempotent, for the store, the board and the map.

A state is merged into another as robots do it: what one holds is handed to the other.
"""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.bench.faults.invariants import shown_on
from covey.comms.ranges import Ranges
from covey.comms.records import Origin, Record, Stream, compress
from covey.comms.store import Store
from covey.coordination.board import Board
from covey.coordination.notes import Cancellation, Claim, Crop, Dispute, GoalNote, encode
from covey.mapping.blocks import LAST_CODE, TILE_SHAPE
from covey.mapping.tiles import encode_tile, name_of
from covey.mapping.voxel_map import VoxelMap

AUTHORS = st.sampled_from("abc")
GOAL_IDS = st.sampled_from(["g0", "g1"])
TILES = [(0, 0, 0), (-1, 2, 0)]


def three_parts_of(history):
    """What three robots have heard of one history, each in an order of its own, with repeats."""
    return history.flatmap(
        lambda events: st.tuples(*[st.lists(st.sampled_from(events), max_size=12)] * 3)
    )


def numbered(writes):
    """Records, as their authors would have numbered them."""
    records = []
    for author, incarnation, stream, key, payload in writes:
        origin = Origin(author, incarnation, stream)
        sequence = sum(record.origin == origin for record in records)
        records.append(Record(*origin, sequence, key, compress(payload)))
    return records


class Stores:
    writes = st.tuples(
        st.sampled_from("ab"),
        st.integers(0, 1),
        st.sampled_from([Stream.BOARD, Stream.VOXELS]),
        st.sampled_from("xy"),
        st.binary(max_size=2),
    )
    parts = three_parts_of(st.lists(writes, min_size=4, max_size=24).map(numbered))

    def of(self, records):
        store = Store()
        for record in records:
            store.merge(record.origin, Ranges.of([record.sequence]), [record])
        return store

    def merge(self, *stores):
        merged = Store()
        for store in stores:
            for origin, log in store.logs.items():
                merged.merge(origin, log.covered, list(log))
        return merged

    def shown(self, store):
        covered = {origin: log.covered for origin, log in store.logs.items()}
        return store.records(), store.digest(), covered


def claim(author, goal_id, probability):
    place = {"pose": (0, 0, 0), "center": (1, 1, 1), "size": (1, 1, 1), "time_s": 0}
    name = f"{author}.{goal_id}"
    return author, Claim(id=name, goal_id=goal_id, robot=author, probability=probability, **place)


def posted(notes):
    """Each note as a record. An author may rewrite one, as it does a claim's probability."""
    writes = [(by, 0, Stream.BOARD, f"{note.note}/{note.id}", encode(note)) for by, note in notes]
    return numbered(writes)


class Boards:
    """A board, fed as in a robot: with the records that are news to the store behind it."""

    claim_ids = st.builds("{}.{}".format, AUTHORS, GOAL_IDS)
    goals = st.builds(GoalNote, id=GOAL_IDS, kind=st.just("category"), text=st.sampled_from("xy"))
    claims = st.builds(claim, AUTHORS, GOAL_IDS, st.sampled_from([0.6, 0.9]))
    remarks = st.one_of(
        st.builds(Dispute, id=claim_ids, reason=st.just("")),
        st.builds(Crop, id=claim_ids, jpeg=st.binary(max_size=1)),
        st.just(Cancellation(id="g1")),
    )
    history = st.builds(
        lambda *kinds: posted(note for notes in kinds for note in notes),
        st.lists(st.tuples(AUTHORS, goals), min_size=2, max_size=4),
        st.lists(claims, min_size=2, max_size=6),
        st.lists(st.tuples(AUTHORS, remarks), max_size=4),
    )
    parts = three_parts_of(history)

    def of(self, records):
        store, board = Store(), Board("z")
        for record in records:
            for new in store.merge(record.origin, Ranges.of([record.sequence]), [record]):
                board.receive(new.author, new.key, new.payload)
        return store, board

    def merge(self, *robots):
        return self.of([record for store, _ in robots for record in store.records()])

    def shown(self, robot):
        return shown_on(robot[1])


def tile_of(voxels):
    tile = np.zeros(TILE_SHAPE, np.uint16)
    for place, code in voxels.items():
        tile[place] = code
    return encode_tile(tile)


class Maps:
    places = st.tuples(st.sampled_from([0, 63]), st.sampled_from([0, 511]))
    codes = st.sampled_from([1, 2, 3, 4, 300, LAST_CODE])
    tiles = st.dictionaries(places, codes, min_size=1).map(tile_of)
    parts = st.tuples(
        *[st.lists(st.tuples(AUTHORS, st.sampled_from(TILES), tiles), max_size=3)] * 3
    )

    def of(self, tiles):
        voxels = VoxelMap("z", range_m=5.0)
        for author, key, payload in tiles:
            voxels.receive(author, name_of(key), payload)
        return voxels

    def merge(self, *maps):
        known = [(key, each.tile(key)) for each in maps for key in TILES if each.tile(key).any()]
        return self.of([("a", key, encode_tile(tile)) for key, tile in known])

    def shown(self, voxels):
        return [hash(voxels.tile(key).tobytes()) for key in TILES]


@pytest.mark.parametrize("kind", [Stores(), Boards(), Maps()], ids=["store", "board", "map"])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(data=st.data())
def test_merging_is_commutative_associative_and_idempotent(kind, data):
    parts = data.draw(kind.parts)
    a, b, c = map(kind.of, parts)
    merge, shown = kind.merge, kind.shown
    assert shown(merge(a, b)) == shown(merge(b, a))
    assert shown(merge(merge(a, b), c)) == shown(merge(a, merge(b, c)))
    assert shown(merge(a, a)) == shown(a)
    # And all that comes to what one robot would hold, had it heard everything itself.
    assert shown(merge(a, b, c)) == shown(kind.of([each for part in parts for each in part]))
