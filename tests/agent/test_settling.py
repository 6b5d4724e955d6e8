"""Robots that have stopped work, syncing under a fake clock until each decides to leave."""

import random

from covey.agent.settling import Settling
from covey.comms.records import Stream
from covey.comms.replica import Replica

STEP_S = 0.1


def pair(budget_bytes_per_s=200_000, tiles=1):
    """They have met. Since then "a" has mapped these tiles, and "b" has heard nothing of them."""
    a, b = (Replica(name, 1, budget_bytes_per_s) for name in "ab")
    for one, other in ((a, b), (b, a)):
        one.write(Stream.BOARD, "mission/frame/start", b"here")
        for packet in one.poll(0):
            other.receive(packet.data, 0)
    dice = random.Random(0)
    for number in range(tiles):
        a.write(Stream.VOXELS, f"mission/frame/{number}", dice.randbytes(1000))
    return a, b


def settle(*replicas, hears=lambda listener, now_s: True):
    """When each one left."""
    staying, left_s = {each: Settling(each, "mission", 100) for each in replicas}, {}
    for step in range(10_000):
        now_s = step * STEP_S
        for replica, settling in list(staying.items()):
            packets = replica.poll(100 + now_s)
            for other in staying:
                for packet in packets if hears(other.name, now_s) else ():
                    other.receive(packet.data, 100 + now_s)
            if settling.is_over(packets, now_s):
                left_s[replica.name] = now_s
                del staying[replica]
    return left_s


def test_a_team_that_agrees_leaves_soon_and_so_does_a_robot_without_one():
    assert max(settle(*pair()).values()) < 3
    assert settle(Replica("a", 1))["a"] < 3


def test_robots_stay_for_as_long_as_a_slow_link_needs():
    a, b = pair(budget_bytes_per_s=5000, tiles=300)
    left_s = settle(a, b)
    assert a.digest() == b.digest()
    assert 55 < min(left_s.values()) <= max(left_s.values()) < 90


def test_robots_wait_for_a_teammate_whose_link_is_just_coming_back():
    a, b = pair()
    settle(a, b, hears=lambda listener, now_s: now_s > 4)
    assert a.digest() == b.digest()


def test_a_dead_teammate_or_a_deaf_one_is_given_up():
    assert settle(pair()[0])["a"] < 8
    assert settle(*pair(), hears=lambda listener, now_s: listener == "a")["a"] < 20


def test_nobody_waits_for_a_console_and_it_gets_the_last_leg():
    a, console = Replica("a", 1), Replica("operator+1", 1, visiting=[Stream.JOURNAL])
    console.write(Stream.BOARD, "mission//send/s", b"there")
    a.write(Stream.VOXELS, "mission/frame/0", b"which the console never takes")
    leg = a.write(Stream.JOURNAL, "mission/frame/leg/0", b"the last")
    assert settle(a, console)["a"] < 3
    assert console.records(Stream.JOURNAL) == [leg]


def test_a_teammate_that_reports_without_end_does_not_hold_a_robot_for_long():
    a, b = pair()
    settling = Settling(a, "mission", 100)
    for step in range(200):
        now_s = step * STEP_S
        b.write(Stream.JOURNAL, "mission/frame/report", bytes(step))
        for packet in b.poll(100 + now_s):
            a.receive(packet.data, 100 + now_s)
        for packet in (sent := a.poll(100 + now_s)):
            b.receive(packet.data, 100 + now_s)
        is_over = settling.is_over(sent, now_s)
    assert is_over
