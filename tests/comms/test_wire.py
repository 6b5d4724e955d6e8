import random
import tracemalloc

import msgpack
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.comms import wire
from covey.comms.ranges import Ranges
from covey.comms.records import MAX_PAYLOAD_BYTES, Origin, Stream, compress
from covey.comms.replica import Replica
from tests.mutants import mutants

ORIGIN = Origin("a", 7, Stream.BOARD)
GOOD = (0, "goal", compress(b"sofa"))
MESSAGES = [
    wire.Heartbeat(3, 2**64 - 1, ("b", "c")),
    wire.Intent("c", 9, 4, 0.5, 2.0, b"kitchen"),
    wire.Vector((wire.Holding(ORIGIN, (0, 3, 7, 8), 12345),)),
    wire.Pull(ORIGIN, (0, 7)),
    wire.Batch(ORIGIN, (0, 5), (GOOD, (4, "claim", compress(b"here" * 40)))),
]


def sent(message):
    return wire.encode(wire.Envelope("a", 7, message))


def batch_ending_in(*blobs):
    rest = tuple((1 + index, f"key{index}", blob) for index, blob in enumerate(blobs))
    return sent(wire.Batch(ORIGIN, (0, 100), (GOOD, *rest)))


MALFORMED = {
    "empty": b"",
    "text": b"hello, robots",
    "truncated": sent(MESSAGES[4])[:-1],
    "trailing bytes": sent(MESSAGES[4]) + b"\0",
    "oversized": batch_ending_in(*[compress(random.Random(0).randbytes(400_000))] * 2),
    "deeply nested": b"\x91" * 100_000,
    "huge declared array": b"\xdd\xff\xff\xff\xff",
    "wide and deep": b"\xdc\x02\x00" * 100_000,
    "too many records": sent(
        wire.Batch(ORIGIN, (0, 300), tuple((n, str(n), GOOD[2]) for n in range(257)))
    ),
    "too many runs": sent(wire.Vector((wire.Holding(ORIGIN, tuple(range(66)), 0),))),
    "another version": msgpack.packb((1, "a", 7, 0, MESSAGES[0])),
    "unknown kind": msgpack.packb((2, "a", 7, 5, ())),
    "nameless sender": msgpack.packb((2, "", 7, 0, MESSAGES[0])),
    "unknown stream": sent(wire.Pull(("a", 7, 4), (0, 1))),
    "falling range": sent(wire.Pull(ORIGIN, (5, 2))),
    "open range": sent(wire.Pull(ORIGIN, (5,))),
    "immortal intent": sent(wire.Intent("a", 7, 0, 0.0, float("inf"), b"")),
    "intent of no age": sent(wire.Intent("a", 7, 0, float("nan"), 1.0, b"")),
    "record outside its range": sent(wire.Batch(ORIGIN, (1, 2), (GOOD,))),
    "record twice": sent(wire.Batch(ORIGIN, (0, 2), (GOOD, GOOD))),
    "not zstd": batch_ending_in(b"plain"),
    "damaged payload": batch_ending_in(compress(b"chair").replace(b"chair", b"chain")),
    "two frames": batch_ending_in(compress(b"one") + compress(b"two")),
    "one bomb": batch_ending_in(zstandard.compress(bytes(MAX_PAYLOAD_BYTES + 1))),
    "many small bombs": batch_ending_in(*[compress(bytes(MAX_PAYLOAD_BYTES))] * 9),
    "undeclared size": batch_ending_in(
        zstandard.ZstdCompressor(write_content_size=False).compress(b"chair")
    ),
}


@pytest.mark.parametrize("message", MESSAGES, ids=lambda message: type(message).__name__)
def test_a_message_survives_the_wire(message):
    decoded = wire.decode(sent(message))
    assert decoded == ("a", 7, message)
    assert type(decoded.message) is type(message)


def test_the_bytes_are_as_documented():
    assert (
        sent(wire.Pull(ORIGIN, (0, 7))).hex(" ") == "95 02 a1 61 07 03 92 93 a1 61 07 00 92 00 07"
    )


@pytest.mark.parametrize("case", MALFORMED)
def test_a_malformed_message_is_counted_and_dropped_whole(case):
    replica = Replica("b", 1)
    assert replica.receive(MALFORMED[case], 0.0) == []
    assert (replica.malformed, replica.records(), replica.neighbours(0.0)) == (1, [], [])


@pytest.mark.parametrize("body", [MESSAGES[0], {"a later": {"layout": 1}}])
def test_another_version_is_logged_once_with_the_remedy(body, caplog):
    replica = Replica("b", 1)
    for _ in range(3):
        replica.receive(msgpack.packb((3, "a", 7, 0, body)), 0.0)
    assert caplog.messages == [
        "Refused a message from 'a': it has wire version 3, and ours is 2. Install the same "
        "version of covey on every robot."
    ]


def test_a_bomb_is_refused_without_being_unpacked():
    bomb = batch_ending_in(*[zstandard.compress(bytes(32 * 2**20))] * 200)
    tracemalloc.start()
    for data in (bomb, *MALFORMED.values()):
        with pytest.raises(wire.MalformedError):
            wire.decode(data)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 8 * 2**20


def survives(messages):
    """Whatever a replica is told, it raises nothing, and passes on nothing malformed."""
    replica, onlooker = Replica("b", 1), Replica("z", 2)
    for step, data in enumerate(messages):
        now_s = step * 0.05
        assert all(isinstance(each.payload, bytes) for each in replica.receive(data, now_s))
        for source, target in ((replica, onlooker), (onlooker, replica)):
            for packet in source.poll(now_s):
                target.receive(packet.data, now_s)
    assert onlooker.malformed == 0, onlooker.last_malformed
    return replica.malformed


def test_fuzzed_bytes():
    chance = random.Random(0)

    def mutant():
        data = bytearray(sent(chance.choice(MESSAGES)))
        for _ in range(chance.randint(1, 3)):
            place = chance.randrange(len(data))
            data[place : place + chance.choice([0, 1, 1, 1, 4])] = chance.randbytes(1)
        return bytes(data)

    assert 3000 < survives(mutant() for _ in range(5000)) < 5000


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([sent(each) for each in MESSAGES]).flatmap(mutants), max_size=6))
def test_any_bytes_or_fields(messages):
    survives(messages)


def test_fuzzed_fields():
    chance = random.Random(0)
    odd = [None, True, -1, 0, 1, 2, 2**63 - 1, 2**64 - 1, 0.5, 1e300, "", "b", b"", [], [[]], {}]

    def mutant(value):
        if isinstance(value, list) and value and chance.random() < 0.9:
            place = chance.randrange(len(value))
            return [*value[:place], mutant(value[place]), *value[place + 1 :]]
        return chance.choice(odd)

    fields = [msgpack.unpackb(sent(message)) for message in MESSAGES]
    assert survives(msgpack.packb(mutant(chance.choice(fields))) for _ in range(5000)) > 3000


def test_more_origins_than_one_vector_holds_all_arrive():
    robots = range(1100)
    flood = [sent(wire.Batch((f"r{index}", 0, 2), (0, 1), (GOOD,))) for index in robots]
    replica, onlooker = Replica("b", 1), Replica("z", 2)
    for data in flood:
        replica.receive(data, 0.0)
    for step in range(20):
        for source, target in ((replica, onlooker), (onlooker, replica)):
            for packet in source.poll(step / 2):
                target.receive(packet.data, step / 2)
    assert len(onlooker.records()) == 1100


@settings(derandomize=True, database=None, deadline=None)
@given(st.sets(st.integers(0, 30)), st.sets(st.integers(0, 30)))
def test_ranges_behave_as_sets(left, right):
    one, other = Ranges.of(left), Ranges.of(right)
    assert {number for number in range(-1, 33) if number in one} == left
    assert one | other == Ranges.of(left | right)
    assert one & other == Ranges.of(left & right)
    assert one - other == Ranges.of(left - right)
    assert not one.first_runs(2) - one
    assert not one - one.bridged(2)
    assert len(one.bridged(2).runs()) <= 2
