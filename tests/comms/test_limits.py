"""A replica holds a bounded amount, whatever its peers send, and still serves the others."""

import gc
import random
import tracemalloc

import pytest

from covey.comms import store, wire
from covey.comms.ranges import Ranges
from covey.comms.records import Origin, Stream, compress
from covey.comms.replica import Replica
from tests.comms.network import Network

SMALL = compress(b"tile")
LONG = Origin("a", 1, Stream.VOXELS)
LAST = ((2**40, "last", SMALL),)


def scattered(turn):
    return tuple(range(turn * 512, (turn + 1) * 512))


def vector(turn):
    holdings = (wire.Holding(("a", turn * 20 + n, 2), (0, 9), None) for n in range(20))
    return wire.Vector(tuple(holdings))


FLOODS = {
    "neighbours": lambda turn: (f"r{turn}", wire.Heartbeat(0, 0, ("x" * 64,) * 8)),
    "intents": lambda turn: ("a", wire.Intent(f"r{turn}", 0, 0, 0.0, 600.0, bytes(4000))),
    "origins": lambda turn: ("a", wire.Batch((f"r{turn}", 0, 2), (0, 1), ((0, "k", SMALL),))),
    "records": lambda turn: ("a", wire.Batch(LONG, (0, turn + 1), ((turn, f"k{turn}", SMALL),))),
    "runs": lambda turn: ("a", wire.Batch(LONG, (*scattered(turn)[:40], 2**40, 2**40 + 1), LAST)),
    "offers": lambda turn: ("a", vector(turn)),
    "complaints": lambda turn: (f"{turn:064}", wire.Pull(LONG, (1,))),
}


def sent(sender, message):
    return wire.encode(wire.Envelope(sender, 1, message))


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr(store, "MAX_STREAM_BYTES", 200_000)
    monkeypatch.setattr(store, "MAX_AUTHOR_BYTES", 100_000)
    monkeypatch.setattr(store, "MAX_COVERED_RUNS", 64)


@pytest.mark.parametrize("flood", FLOODS)
def test_memory_stops_growing(flood, little_room):
    replica, held_bytes = Replica("b", 1), []
    tracemalloc.start()
    for turn in range(600):
        now_s = turn / 200 if flood == "neighbours" else turn / 20
        replica.receive(sent(*FLOODS[flood](turn)), now_s)
        if turn % 10 == 0:
            replica.poll(now_s)
        if turn % 300 == 299:
            gc.collect()
            held_bytes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held_bytes[1] - held_bytes[0] < 30_000


def test_pulls_beyond_the_limit_are_forgotten():
    replica = Replica("b", 1)
    replica.receive(sent("a", wire.Batch(LONG, (0, 2**40 + 1), LAST)), 0.0)
    for turn in range(20):
        replica.receive(sent("c", wire.Pull(LONG, scattered(turn))), 0.0)
    answers = [wire.decode(packet.data).message for packet in replica.poll(0.0) if packet.to]
    assert [Ranges(batch.covered) for batch in answers] == [Ranges(scattered(0))]


def test_a_robot_that_fills_its_share_is_reported_and_crowds_out_nothing(little_room, caplog):
    network, chance = Network("abc"), random.Random(0)
    for index in range(35):
        network["a"].write(Stream.VOXELS, str(index), chance.randbytes(3000))
    network.run(10)
    network["a"].write(Stream.BOARD, "claim", b"sofa")
    network["c"].write(Stream.VOXELS, "tile", b"wall")
    network.sent.clear()
    network.run(5)
    held = {(record.author, record.key) for record in network["b"].records()}
    assert {("a", "claim"), ("c", "tile")} < held
    assert len(held) < 30
    assert all(pull.origin.author != "a" for _, _, pull in network.messages(wire.Pull))
    assert len(caplog.messages) == 2  # from b and from c
    assert "no room for more records (voxels) from 'a'" in caplog.messages[0]


def test_vectors_of_many_restarts_leave_a_tight_budget_for_records():
    network = Network("ab", budget_bytes_per_s=3000)
    for incarnation in range(200):
        old = wire.Batch(("z", 2**63 + incarnation, 2), (0, 1), ((0, "k", SMALL),))
        for name in "ab":
            network[name].receive(sent("z", old), network.clock(name))
    for step in range(120):
        network["a"].write(Stream.OBJECTS, str(step), network.random.randbytes(900))
        network.step()
    assert len(network["b"].records(Stream.OBJECTS)) > 110
