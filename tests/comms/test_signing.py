"""What a team with keys takes from strangers, brokers and members that misbehave."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.comms import wire
from covey.comms.authority import make_team
from covey.comms.keys import load_keys
from covey.comms.notary import Notary
from covey.comms.ranges import Ranges
from covey.comms.records import Stream, compress
from covey.comms.replica import Replica
from tests.comms.network import Faults, Network
from tests.mutants import mutants, spliced


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    make_team(folder, "lab", "abcm")
    return folder


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    """Another team, which chose all the same names."""
    folder = tmp_path_factory.mktemp("theirs")
    make_team(folder, "lab", "abcm")
    return folder


def member(folder, name, incarnation=1):
    return Replica(name, incarnation, keys=folder and load_keys(folder / name, name))


def relayed(folder, message, sender="m"):
    """As any member can send it, under whatever name."""
    secret = load_keys(folder / "m").membership.secret
    return wire.encode(wire.Envelope(sender, 1, message), secret)


def batch_of(record):
    return wire.Batch.of(record.origin, Ranges.of([record.sequence]), [record])


def intent_of(folder, name):
    intent = wire.Intent(name, 1, 5, 0.0, 3.0, b"hall")
    return Notary(load_keys(folder / name)).seal_intent(intent)


def speech(replica):
    replica.write(Stream.BOARD, "goal", b"sofa")
    replica.announce(b"hall", 3.0, 0.0)
    return [packet.data for packet in replica.poll(0.0)]


def test_signed_records_and_intents_cross_a_lossy_chain_and_a_restart(ours):
    network = Network("abc", Faults(loss=0.3, repeats=0.1, max_delay_s=1), keys=ours)
    network.sever("a", "c")
    for step in range(40):
        if step == 20:
            network.start("a")
        for name in "abc":
            network[name].write(Stream(step % 3), f"key{step % 4}", network.random.randbytes(50))
            network[name].announce(name.encode(), 30.0, network.clock(name))
        network.step()
    network.settle(limit_s=60)
    assert network["a"].records() == network["c"].records()
    assert network["c"].intents(network.clock("c"))["a"].payload == b"a"


@pytest.mark.parametrize(
    "change",
    [
        {"compressed": compress(b"bed")},
        {"key": "cancellation"},
        {"sequence": 9},
        {"stream": Stream.OBJECTS},
        {"incarnation": 2},
        {"author": "m"},
        {"seal": b""},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_relay_can_change_nothing_in_a_record(ours, change):
    record, hearer = member(ours, "a").write(Stream.BOARD, "goal", b"sofa"), member(ours, "b")
    assert hearer.receive(relayed(ours, batch_of(replace(record, **change))), 0.0) == []
    assert "did not sign" in hearer.last_malformed
    assert hearer.receive(relayed(ours, batch_of(record)), 0.0) == [record]


@pytest.mark.parametrize(
    "change",
    [{"payload": b"cellar"}, {"life_s": 600.0}, {"serial": 2**60}, {"author": "c"}, {"seal": b""}],
    ids=lambda change: next(iter(change)),
)
def test_a_relay_can_change_nothing_in_an_intent_but_its_age(ours, change):
    intent, hearer = intent_of(ours, "a"), member(ours, "b")
    hearer.receive(relayed(ours, intent._replace(**change)), 0.0)
    assert hearer.intents(0.0) == {}
    hearer.receive(relayed(ours, intent._replace(age_s=1.0)), 0.0)
    assert hearer.intents(0.0) == {"a": (b"hall", 1.0)}


def test_neither_a_members_own_key_nor_another_teams_signs_for_a_teammate(ours, theirs):
    foreign = member(theirs, "a").write(Stream.BOARD, "goal", b"sofa")
    notary, hearer = Notary(load_keys(ours / "m")), member(ours, "b")
    forged = batch_of(notary.seal_record(foreign))
    attempts = [batch_of(foreign), forged, intent_of(theirs, "a")]
    attempts += [wire.Heartbeat(0, 0, (), notary.credential), forged._replace(credential=b"")]
    for message in attempts:
        hearer.receive(relayed(ours, message, sender="a"), 0.0)
    assert (hearer.records(), hearer.intents(0.0), hearer.neighbours(0.0)) == ([], {}, [])


def test_a_relay_that_passes_records_off_as_superseded_only_delays_them(ours):
    network = Network("ab", keys=ours)
    network.sever("a", "b")
    written = [network["a"].write(Stream.BOARD, key, b"goal") for key in "xyz"]
    lie = wire.Batch.of(written[1].origin, Ranges((0, 2**62)), [written[1]])
    network["b"].receive(relayed(ours, lie), network.clock("b"))
    assert network["b"].coverage() == {lie.origin: Ranges((0, 2))}
    network.run(1)
    network.cut = set()
    network.settle(limit_s=10)
    assert network["b"].records() == written


def test_strangers_are_refused_and_each_is_logged_once(ours, theirs, caplog):
    for speaker, hearer, cause in [
        (None, ours, "not signed, and this team has keys"),
        (theirs, ours, "another team's keys"),
        (ours, None, "this robot has no keys"),
    ]:
        caplog.clear()
        replica = member(hearer, "b")
        for data in speech(member(speaker, "a")):
            replica.receive(data, 0.0)
        assert (replica.records(), replica.intents(0.0), replica.neighbours(0.0)) == ([], {}, [])
        assert replica.malformed == 3
        (message,) = caplog.messages
        assert "from 'a'" in message
        assert cause in message


def test_a_robot_with_keys_that_hears_nobody_gives_a_hint_once(ours, caplog):
    Network("ab", keys=ours).run(40)
    assert caplog.messages == []
    Network("a", keys=ours).run(40)
    (message,) = caplog.messages
    assert "same `covey keys init`" in message


def test_only_what_the_team_signed_is_restored(ours, theirs):
    saved = []
    for incarnation, folder in enumerate((ours, theirs, None)):
        earlier = member(folder, "a", incarnation)
        earlier.write(Stream.BOARD, "goal", b"sofa")
        saved += earlier.take_unsaved()
    keyed, keyless = member(ours, "a", 9), Network("ab")
    keyed.restore(saved)
    assert list(keyed.coverage()) == [saved[0].origin]
    keyless["a"].restore(saved)
    keyless.settle(limit_s=5)
    assert len(keyless["b"].records()) == 3


def test_keys_cost_under_a_kilobyte_a_second_for_each_neighbour(ours):
    def bytes_per_s(keys):
        network = Network("abc", keys=keys)
        for step in range(60):
            for name in "abc":
                network[name].announce(bytes(200), 3.0, network.clock(name))
                for index in range(3):
                    network[name].write(Stream.VOXELS, f"{step},{index}", b"tile")
            network.step()
        return network["a"].bytes_sent / 30

    assert 0 < bytes_per_s(ours) - bytes_per_s(None) < 2 * 1000


@settings(derandomize=True, database=None, deadline=None)
@given(st.data())
def test_whatever_is_changed_on_the_way_only_what_was_signed_gets_in(ours, data):
    author, hearer = member(ours, "a"), member(ours, "b")
    messages = speech(author)
    original = data.draw(st.sampled_from(messages))
    if (by_a_broker := data.draw(spliced(original))) != original:
        hearer.receive(by_a_broker, 0.0)
        assert hearer.malformed == 1
    hearer.receive(messages[0], 0.0)
    try:
        by_a_member = wire.decode(data.draw(mutants(original))).message
    except wire.MalformedError:
        return
    assert set(hearer.receive(relayed(ours, by_a_member, "a"), 0.0)) <= set(author.records())
    assert {intent.payload for intent in hearer.intents(0.0).values()} <= {b"hall"}
    hearer.poll(0.0)
