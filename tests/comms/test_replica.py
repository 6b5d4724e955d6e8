from collections import Counter

import pytest

from covey.comms import wire
from covey.comms.ranges import Ranges
from covey.comms.records import MAX_PAYLOAD_BYTES, Stream
from covey.comms.replica import Replica
from tests.comms.network import Faults, Network


def payloads(replica, stream=None):
    return {(record.author, record.key): record.payload for record in replica.records(stream)}


def write_map(network, name, tiles, tile_bytes):
    for index in range(tiles):
        network[name].write(Stream.VOXELS, f"tile{index}", network.random.randbytes(tile_bytes))


def met(names, **options):
    network = Network(names, **options)
    network.run(2)
    return network


def chain(names, **options):
    network = Network(names, **options)
    for place, name in enumerate(names):
        for distant in names[place + 2 :]:
            network.sever(name, distant)
    network.run(2)
    return network


def test_a_write_supersedes_only_its_own_authors_record():
    network = met("ab")
    network["a"].write(Stream.OBJECTS, "chair", b"old")
    network["b"].write(Stream.OBJECTS, "chair", b"b's")
    network.run(1)
    network["a"].write(Stream.OBJECTS, "chair", b"new")
    network.run(1)
    for name in "ab":
        assert payloads(network[name]) == {("a", "chair"): b"new", ("b", "chair"): b"b's"}


def test_a_digest_covers_the_streams_asked_for():
    one, other = Replica("a", 1), Replica("a", 1)
    for replica, tile in ((one, b"free"), (other, b"wall")):
        replica.write(Stream.BOARD, "goal", b"sofa")
        replica.write(Stream.VOXELS, "tile", tile)
    assert one.digest(Stream.BOARD, Stream.OBJECTS) == other.digest(Stream.BOARD)
    assert one.digest(Stream.VOXELS) != other.digest(Stream.VOXELS)
    assert one.digest() != other.digest()


@pytest.mark.parametrize("tick_s", [0.5, 0.1])
def test_a_busy_team_on_a_sound_link_sends_each_record_once(tick_s):
    network = met("abc", tick_s=tick_s, faults=Faults(max_delay_s=0.4))
    for step in range(60):
        for name in "abc":
            network[name].announce(bytes(200), 2.0, network.clock(name))
            for stream in Stream:
                network[name].write(stream, f"key{step % 7}", network.random.randbytes(300))
        network.step()
    network.settle(limit_s=3)
    assert network.messages(wire.Pull) == []
    assert all(source == intent.author for source, _, intent in network.messages(wire.Intent))
    assert set(network.copies_sent_to("c").values()) == {1}


def test_a_quiet_team_sends_only_heartbeats():
    network = met("abc")
    network["a"].write(Stream.BOARD, "goal", b"sofa")
    network.run(10)
    assert {type(message) for _, _, message in network.sent} == {wire.Heartbeat, wire.Batch}


@pytest.mark.parametrize("seed", range(6))
def test_any_faults_heal_to_every_authors_last_word(seed):
    network = Network("abcd", Faults(loss=0.3, repeats=0.2, max_delay_s=2.5), seed)
    chance, expected = network.random, {}
    for _ in range(80):
        if chance.random() < 0.1:
            network.cut = {(a, b) for a in "abcd" for b in "abcd" if chance.random() < 0.4}
        for name in "abcd":
            payload = chance.randbytes(chance.randrange(200))
            record = network[name].write(chance.choice([*Stream]), chance.choice("uvwxyz"), payload)
            expected[record.origin, record.key] = payload
        network.step()
    network.cut = set()
    network.settle(limit_s=90)
    for name in "abcd":
        held = {(record.origin, record.key): record for record in network[name].records()}
        assert {slot: record.payload for slot, record in held.items()} == expected
        assert network.applied[name] == {k: v for k, v in held.items() if v.author != name}


@pytest.mark.parametrize("seed", range(6))
def test_survivors_agree_whoever_crashes(seed):
    network = Network("abcd", Faults(loss=0.4, repeats=0.1, max_delay_s=1.5), seed)
    chance = network.random
    for _ in range(80):
        if chance.random() < 0.1:
            network.start(chance.choice("abcd"))
        for name in "abcd":
            network[name].write(chance.choice([*Stream]), chance.choice("xyz"), chance.randbytes(9))
        network.step()
    network.kill("d")
    network.faults = Faults()
    network.settle(limit_s=30)
    assert network["a"].records() == network["b"].records() == network["c"].records()


def test_a_record_whose_successor_died_with_its_author_still_spreads():
    network = Network("bc")
    author = Replica("a", 1)
    first = author.write(Stream.VOXELS, "tile", b"first")
    for packet in author.poll(0.0):
        network["b"].receive(packet.data, network.clock("b"))
    # All that c ever hears from the author is number 1, and that number 0 has been superseded.
    second = author.write(Stream.VOXELS, "other", b"second")
    skipped = wire.Envelope("a", 1, wire.Batch.of(first.origin, Ranges((0, 2)), [second]))
    network["c"].receive(wire.encode(skipped), network.clock("c"))
    network.settle(limit_s=10)
    assert network["c"].records() == [first, second]


def test_a_late_joiner_gets_10_mb_in_pieces_while_claims_pass_it():
    network = met("ab", budget_bytes_per_s=500_000)
    write_map(network, "a", tiles=1000, tile_bytes=10_000)
    network.settle(limit_s=60)
    network.start("c")
    network.faults = Faults(loss=0.2)
    network.run(8)
    network["a"].write(Stream.BOARD, "claim", b"sofa")
    network.run(5)
    assert payloads(network["c"], Stream.BOARD) == {("a", "claim"): b"sofa"}
    assert 0 < len(network["c"].records(Stream.VOXELS)) < 1000
    network.settle(limit_s=60)
    assert network["c"].records() == network["a"].records()
    assert network.copies_sent_to("c").total() < 1400  # 1250 is the least that this loss allows


def test_a_missing_record_is_fetched_from_one_neighbour():
    network = met("abc")
    write_map(network, "a", tiles=200, tile_bytes=5000)
    network.settle(limit_s=20)
    network.start("d")
    network.settle(limit_s=15)
    assert set(network.copies_sent_to("d").values()) == {1}


def test_a_neighbour_that_cannot_hear_us_is_not_asked():
    network = met("ab")
    write_map(network, "a", tiles=3, tile_bytes=100)
    network.settle(limit_s=5)
    network.start("c")
    network.cut = {("c", "a")}
    network.run(6)
    assert network["c"].records() == network["a"].records()


def test_the_board_the_journal_and_intents_cross_a_hop_each_tick_and_the_rest_follows():
    network = chain("abcd")
    for stream in Stream:
        network["a"].write(stream, stream.name, b"news")
    network["a"].announce(b"kitchen", 5.0, network.clock("a"))
    network.run(2)
    assert payloads(network["d"]) == {("a", "BOARD"): b"news", ("a", "JOURNAL"): b"news"}
    assert network["d"].intents(network.clock("d"))["a"].payload == b"kitchen"
    assert network["d"].neighbours(network.clock("d")) == ["c"]
    network.settle(limit_s=12)
    assert network["d"].records() == network["a"].records()


def test_a_robot_carries_records_between_two_that_never_meet():
    network = met("ab")
    write_map(network, "a", tiles=5, tile_bytes=100)
    written = network["a"].records()
    network.run(1)
    network.kill("a")
    network.start("c")
    network.settle(limit_s=6)
    assert network["c"].records() == written


@pytest.mark.parametrize(("tiles", "limit_s"), [(10, 2.5), (320, 5)])
def test_a_partition_of_a_minute_heals_within_five_seconds(tiles, limit_s):
    network = met("abc")
    network.sever("a", "b")
    network.sever("a", "c")
    for name in "abc":
        write_map(network, name, tiles, tile_bytes=1000)
    network.run(60)
    assert network["a"].neighbours(network.clock("a")) == []
    network.cut = set()
    network.run(limit_s)
    assert len({network[name].digest() for name in "abc"}) == 1
    assert set(network.copies_sent_to("a").values()) == {1}


def test_repair_keeps_up_with_a_busy_team_at_30_percent_loss():
    network = met("abc", faults=Faults(loss=0.3))
    for step in range(200):
        for name in "abc":
            network[name].write(Stream.VOXELS, str(step), network.random.randbytes(1000))
        network.step()
    for name in "abc":
        old = [record for record in network[name].records() if int(record.key) < 160]
        assert len(old) == 3 * 160


def test_saved_records_come_back_without_being_saved_or_pushed_again():
    network, disk = met("ab"), []
    for payload in (b"first", b"second", b"third"):
        network["a"].write(Stream.OBJECTS, "chair", payload)
        network["b"].write(Stream.VOXELS, payload.decode(), payload)
        network.run(1)
        if payload != b"second":
            disk += network["a"].take_unsaved()
    assert sum(len(saved.records) for saved in disk) == 5  # the second chair was never saved
    assert network["a"].take_unsaved() == []
    network.start("a").restore(disk)
    assert network["a"].coverage() == network["b"].coverage()
    network.sent.clear()
    network.settle(limit_s=3)
    assert network.messages(wire.Batch) == network["a"].take_unsaved() == []


def test_a_passing_peer_can_tell_when_it_has_the_board_and_when_it_was_heard():
    network = met("a")
    network["a"].write(Stream.BOARD, "goal", b"sofa")
    network.step()
    peer, states = network.start("p"), []
    ruling = peer.write(Stream.BOARD, "ruling", b"apart")
    for step in range(12):
        network["a"].write(Stream.VOXELS, "tile", bytes(step))  # so digests never stay equal
        now_s = network.clock("p")
        states.append((peer.has_caught_up(Stream.BOARD, now_s, "a"), peer.holders(ruling, now_s)))
        assert not states[-1][0] or len(peer.records(Stream.BOARD)) == 2
        network.step()
    assert (states[0], states[-1]) == ((False, []), (True, ["a"]))


def test_a_restart_under_the_old_name_is_heard_and_gets_its_old_records_back():
    network = met("ab")
    for _ in range(5):
        network["a"].write(Stream.BOARD, "claim", b"before")
        network["a"].announce(b"before", 60.0, network.clock("a"))
        network.step()
    network.start("a").write(Stream.BOARD, "claim", b"after")
    network["a"].announce(b"after", 60.0, network.clock("a"))
    network.settle(limit_s=6)
    for name in "ab":
        assert {record.payload for record in network[name].records()} == {b"before", b"after"}
    assert network["b"].intents(network.clock("b"))["a"].payload == b"after"


def test_an_intent_is_forwarded_with_its_age_and_a_repeat_does_not_revive_it():
    a, b, c = Replica("a", 1), Replica("b", 2), Replica("c", 3)
    b.receive(c.poll(0.0)[0].data, 500.0)
    a.announce(b"hall", 3.0, 1e9)
    for packet in a.poll(1e9 + 0.5):
        b.receive(packet.data, 500.0)
    forwarded = b.poll(501.0)
    for now_s, expected in ((0.0, 1.5), (1.25, 2.75), (1.5, None), (9.0, None)):
        for packet in forwarded:
            c.receive(packet.data, now_s)
        assert c.intents(now_s) == ({"a": (b"hall", expected)} if expected else {})
    assert a.intents(1e9 + 0.5) == {}
    assert a.digest() == Replica("d", 4).digest()


def test_only_a_few_of_many_relays_pass_on_an_intent_and_all_pass_on_the_board():
    relays = [f"m{number}" for number in range(8)]
    network = Network(["a", *relays, "z"])
    network.sever("a", "z")
    network.run(2)
    for alive in (relays, relays[3:]):  # others take over from those that die
        for name in set(network.replicas) - {"a", "z", *alive}:
            network.kill(name)
        network.run(5)
        network.sent.clear()
        network["a"].announce(b"hall", 3.0, network.clock("a"))
        network["a"].write(Stream.BOARD, "stop", b"now")
        network.run(1.5)
        assert network["z"].intents(network.clock("z"))["a"].payload == b"hall"
        for kind, expected in ((wire.Intent, alive[:3]), (wire.Batch, alive)):
            assert [source for source, to, _ in network.messages(kind) if to == "z"] == expected


def test_a_large_team_that_starts_together_does_not_all_relay_to_all():
    network = Network([f"r{number:02}" for number in range(16)])
    for name, replica in network.replicas.items():
        replica.announce(b"here", 3.0, network.clock(name))
    network.run(2)
    heard = Counter(to for _, to, _ in network.messages(wire.Intent))
    assert max(heard.values()) <= 7 * 15  # and not 14 * 15


def test_an_overtaken_intent_is_ignored():
    a, b = Replica("a", 1), Replica("b", 2)
    packets = []
    for now_s, place in enumerate((b"hall", b"kitchen")):
        a.announce(place, 5.0, now_s)
        packets += a.poll(now_s)
    for packet in reversed(packets):
        b.receive(packet.data, 0.0)
    assert b.intents(0.0)["a"].payload == b"kitchen"


@pytest.mark.parametrize("offset_s", [0, 19 * 86400, 2 * 10**9])
def test_a_peers_clock_changes_neither_leases_nor_the_map(offset_s):
    network = Network("ab")
    network.clock_offsets_s = {"a": offset_s, "b": 19 * 86400}
    write_map(network, "a", tiles=3, tile_bytes=100)
    network.run(1)
    network.clock_offsets_s["a"] += 19 * 86400  # as when it first reaches a time server
    network["a"].write(Stream.VOXELS, "tile0", b"newer")
    network.settle(limit_s=5)
    network["a"].announce(b"hall", 3.0, network.clock("a"))
    network.run(3)
    assert network["b"].intents(network.clock("b")) == {"a": (b"hall", 2.5)}
    network.step()
    assert network["b"].intents(network.clock("b")) == {}
    assert payloads(network["b"])["a", "tile0"] == b"newer"


def test_two_robots_under_one_name_are_reported_and_a_restart_is_not(caplog):
    network = met("ab", faults=Faults(max_delay_s=3))
    network.start("a")
    network.run(20)
    assert caplog.messages == []
    network.replicas["twin"] = Replica("a", 1)
    network.clock_offsets_s["twin"], network.applied["twin"] = 0, {}
    network.run(30)
    assert len(caplog.messages) == 3  # once by each
    assert all("Two robots are running as 'a'" in message for message in caplog.messages)


def test_a_clock_that_steps_back_19_days_keeps_the_same_leases():
    network = met("ab")
    network["a"].announce(b"hall", 3.0, network.clock("a"))
    network.run(1)
    network.kill("a")
    network.clock_offsets_s["b"] -= 19 * 86400
    network.run(2)
    assert list(network["b"].intents(network.clock("b"))) == ["a"]
    network.run(3)
    assert network["b"].intents(network.clock("b")) == {}
    assert network["b"].neighbours(network.clock("b")) == []


@pytest.mark.parametrize("tick_s", [0.5, 0.1])
def test_a_tight_budget_holds_and_voxels_keep_a_quarter_of_it(tick_s):
    network = met("abc", budget_bytes_per_s=5000, tick_s=tick_s)
    write_map(network, "a", tiles=300, tile_bytes=1000)
    for index in range(300):
        network["a"].write(Stream.OBJECTS, f"o{index}", network.random.randbytes(1000))
    for _ in range(round(60 / tick_s)):
        network["a"].announce(bytes(200), 2.0, network.clock("a"))
        network.step()
    assert network["a"].bytes_sent == pytest.approx(60 * 5000, rel=0.05)
    voxel_bytes = 2 * 1000 * len(network["b"].records(Stream.VOXELS))
    assert voxel_bytes == pytest.approx(60 * 5000 / 4, rel=0.1)
    assert len(network["b"].records(Stream.OBJECTS)) > 50
    assert network["b"].intents(network.clock("b"))["a"].age_s <= 0.5


@pytest.mark.parametrize(
    "busy", [(Stream.JOURNAL,), (Stream.VOXELS, Stream.JOURNAL), tuple(Stream)[1:], tuple(Stream)]
)
def test_the_journal_keeps_a_tenth_of_a_tight_budget_and_takes_what_others_leave(busy):
    network = met("ab", budget_bytes_per_s=10_000, tick_s=0.1)
    for step in range(600):
        for stream in busy:
            size_bytes = 200 if stream is Stream.BOARD else 1000
            network["a"].write(stream, str(step), network.random.randbytes(size_bytes))
        network.step()
    held = {each: sum(len(r.payload) for r in network["b"].records(each)) for each in busy}
    shares = {stream: size_bytes / (60 * 10_000) for stream, size_bytes in held.items()}
    assert network["a"].bytes_sent == pytest.approx(60 * 10_000, rel=0.05)
    assert shares[Stream.JOURNAL] == pytest.approx(0.1 if len(busy) > 1 else 0.92, rel=0.1)
    assert shares.get(Stream.VOXELS, 1) > 0.23
    assert shares.get(Stream.OBJECTS, 1) > 0.3
    assert shares.get(Stream.BOARD, 0.2) == pytest.approx(0.2, rel=0.01)


def test_a_robot_that_steps_fast_does_not_starve_its_journal_with_intents():
    network = met("ab", budget_bytes_per_s=4000, tick_s=0.1)
    for key in "vwxyz":
        network["a"].write(Stream.JOURNAL, key, network.random.randbytes(8000))
    for step in range(200):
        network["a"].announce(network.random.randbytes(400), 3, network.clock("a"))
        network.step()
        assert step < 10 or network["b"].intents(network.clock("b"))["a"].age_s <= 0.6
    assert len(network["b"].records(Stream.JOURNAL)) == 5


@pytest.mark.parametrize("stream", [Stream.OBJECTS, Stream.VOXELS, Stream.JOURNAL])
def test_a_claim_does_not_wait_for_a_record_that_overdrew_the_budget(stream):
    network = met("ab", budget_bytes_per_s=5000)
    for key in "xyz":
        network["a"].write(stream, key, network.random.randbytes(60_000))
    network.run(1)
    network["a"].write(Stream.BOARD, "claim", b"sofa")
    network.run(1)
    assert payloads(network["b"], Stream.BOARD) == {("a", "claim"): b"sofa"}
    assert len(network["b"].records(stream)) == 1


def test_a_goal_passes_voxels_when_intents_take_nearly_all_of_the_boards_share():
    network = met("ab", budget_bytes_per_s=5000)
    write_map(network, "a", tiles=100, tile_bytes=1000)
    network["a"].write(Stream.BOARD, "photo", network.random.randbytes(8000))
    for step in range(20):
        network["a"].announce(bytes(1700), 2.0, network.clock("a"))
        if step == 1:
            network["a"].write(Stream.BOARD, "goal", b"sofa")
        network.step()
    assert ("a", "goal") in payloads(network["b"], Stream.BOARD)


def test_relays_with_room_pass_on_every_intent_although_records_wait():
    network = chain("abcde", budget_bytes_per_s=5000, faults=Faults(loss=0.3), seed=0)
    for name in "abcde":
        write_map(network, name, tiles=100, tile_bytes=1500)
    heard = []
    for _ in range(160):
        for name in "abcde":
            network[name].announce(bytes(250), 3.0, network.clock(name))
        network.step()
        heard.append("a" in network["e"].intents(network.clock("e")))
    assert sum(heard) > 0.6 * len(heard)


def test_a_relay_keeps_room_for_records_and_its_teammates_intents_alive():
    network = met("abc", budget_bytes_per_s=5000)
    network.sever("a", "c")
    write_map(network, "b", tiles=20, tile_bytes=1000)
    for step in range(80):
        for name in "abc":  # to send and pass on all of these would take the whole budget
            network[name].announce(bytes(520), 3.0, network.clock(name))
        network.step()
        assert step < 10 or "a" in network["c"].intents(network.clock("c"))
    assert len(network["c"].records(Stream.VOXELS)) == 20


def test_a_backlog_of_pushes_sets_off_no_repair():
    network = met("abc", budget_bytes_per_s=5000)
    for _ in range(30):
        write_map(network, "a", tiles=8, tile_bytes=1000)
        network.step()
    assert network.messages(wire.Pull) == []


def test_payloads_at_the_limits_arrive():
    network = met("ab")
    network["a"].write(Stream.BOARD, "photo", network.random.randbytes(MAX_PAYLOAD_BYTES))
    network["a"].write(Stream.OBJECTS, "", b"")
    for index in range(300):  # so compressible that a full batch of them would pass for a bomb
        network["a"].write(Stream.VOXELS, f"empty{index}", bytes(64 * 1024))
    network.settle(limit_s=10)
    assert payloads(network["b"]) == payloads(network["a"])


def test_in_sync_waits_for_both_sides_to_show_the_digest():
    network = met("ab")
    network["a"].write(Stream.OBJECTS, "chair", b"red")
    states = []
    for _ in range(4):
        states.append([network[name].in_sync(network.clock(name)) for name in "ab"])
        network.step()
    assert states == [[False, True], [False, True], [False, True], [True, True]]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Replica("", 1),
        lambda: Replica("a", -1),
        lambda: Replica("a", 1, budget_bytes_per_s=0),
        lambda: Replica("a", 1).write(Stream.BOARD, "k" * 201, b""),
        lambda: Replica("a", 1).write(Stream.BOARD, "k", bytes(MAX_PAYLOAD_BYTES + 1)),
        lambda: Replica("a", 1).announce(bytes(5000), 1.0, 0.0),
        lambda: Replica("a", 1).announce(b"", float("nan"), 0.0),
    ],
)
def test_what_a_peer_would_refuse_is_refused_at_its_source(mistake):
    with pytest.raises(ValueError, match=r"\w"):
        mistake()
