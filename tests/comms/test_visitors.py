"""A replica that only visits: an operator's console."""

import pytest

from covey.comms import wire
from covey.comms.authority import make_team
from covey.comms.keys import load_keys, seat_of
from covey.comms.records import Stream
from covey.comms.replica import Replica
from tests.comms.network import Network


def keys_of(replica):
    return {record.key for record in replica.records()}


def test_a_visitor_is_sent_only_the_streams_that_it_wants():
    network = Network("a")
    network["a"].write(Stream.BOARD, "goal", b"sofa")
    network["a"].write(Stream.VOXELS, "tile", b"wall")
    network.run(2)
    visitor = network.start("v", visiting=[Stream.BOARD])
    network.run(10)
    assert keys_of(visitor) == {"goal"}
    assert [record.key for record in network.copies_sent_to("v")] == ["goal"]


def test_a_visitor_is_no_bridge_between_robots_but_its_own_notes_reach_both():
    network = Network("ab")
    network.sever("a", "b")
    visitor = network.start("v", visiting=Stream)
    visitor.write(Stream.BOARD, "stop", b"")
    network.run(2)
    network["a"].write(Stream.BOARD, "claim", b"sofa")
    network["a"].announce(b"hall", 60, network.clock("a"))
    network.run(10)
    assert keys_of(visitor) == keys_of(network["a"]) == {"stop", "claim"}
    assert keys_of(network["b"]) == {"stop"}
    assert network["b"].intents(network.clock("b")) == {}
    assert not [pull for source, _, pull in network.messages(wire.Pull) if source == "b"]


def test_one_members_keys_sign_for_each_of_its_consoles_and_no_other_members(tmp_path):
    make_team(tmp_path, "lab", "am")
    network, seats = Network("a", keys=tmp_path), [seat_of("m"), seat_of("m")]
    for seat in seats:
        network.start(seat, visiting=Stream).write(Stream.BOARD, seat, b"sofa")
    network.settle(limit_s=10)
    assert keys_of(network["a"]) == {*seats} == {*network["a"].neighbours(network.clock("a"))}
    with pytest.raises(ValueError, match="not the keys"):
        Replica(seat_of("a"), 1, keys=load_keys(tmp_path / "m"))


def test_a_visitor_fetches_each_robots_map_from_that_robot_though_another_answers_first():
    robots = {name: Replica(name, 1) for name in ("r0", "r1")}
    for name, robot in robots.items():
        robot.write(Stream.VOXELS, "tile", name.encode())
    for tick in range(40):
        for robot, other in (robots.values(), reversed(robots.values())):
            for packet in robot.poll(tick / 10):
                other.receive(packet.data, tick / 10)

    visitor, senders = Replica("operator", 1, visiting=tuple(Stream)), {}
    for tick in range(40, 80):
        now_s, asked = tick / 10, visitor.poll(tick / 10)
        for name in ("r0",) if tick < 46 else robots:
            for packet in asked:
                if packet.to in (None, name):
                    robots[name].receive(packet.data, now_s)
            for packet in robots[name].poll(now_s):
                senders |= {record.author: name for record in visitor.receive(packet.data, now_s)}
    assert senders == {"r0": "r0", "r1": "r1"}
