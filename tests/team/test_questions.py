"""An operator's questions, put by a real visit to real minds in a loop."""

import asyncio
import io

import numpy as np
import pytest
from PIL import Image

from covey.agent.config import Team as TeamSettings
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.reports import Mark
from covey.core.errors import CoveyError, InputError
from covey.core.geometry import IDENTITY, Pose
from covey.core.goals import encode_jpeg
from covey.core.sensors import Lidar
from covey.team import questions
from covey.team.visit import Visit
from tests.agent.test_claiming import CHAIR, staged
from tests.harness import Team, rooms
from tests.perception.stage import ColourWorker


class Link:
    """A transport to a team that ticks whenever the operator listens."""

    def __init__(self, team):
        self._team, self._heard, deliver = team, [], team._deliver

        def overhear(packet, sender):
            deliver(packet, sender)
            self._heard += [packet.data] * (packet.to not in team.minds)

        team._deliver = overhear

    def send(self, packet):
        for name, process in self._team._processes.items():
            process.inbox += [packet.data] * (packet.to in (None, name))

    def drain(self):
        self._team.tick()
        heard, self._heard = self._heard, []
        return heard


def ask(team, question):
    async def visit():
        replica = Replica(f"operator+{team.world.ticks}", 1, visiting=Stream)
        visit = Visit(TeamSettings(), replica, Link(team), timeout_s=30)
        visit._clock = lambda: team.world.time_s  # so that a slow machine lets no intent lapse
        await visit.catch_up()
        return await question(visit)

    return asyncio.run(visit())


@pytest.fixture(scope="module")
def team():
    team = staged([CHAIR], [Pose(0, 1, 0), Pose(0, -1, 0)], ColourWorker())
    assert team.run(70, until=lambda: team.finished)
    return team


def test_two_robots_words_on_one_thing_are_one_candidate_with_a_crop(team):
    async def in_three_frames(visit):
        placements = {"scene": IDENTITY}, {"scene": Pose(10, 0, 0)}, {}
        return await asyncio.gather(*(questions.why(visit, "chair", each) for each in placements))

    (here,), (shifted,), (unplaced,) = ask(team, in_three_frames)
    assert (here.label, here.verdict, here.checked) == ("chair", "claimed", True)
    assert Image.open(io.BytesIO(here.crop)).format == "JPEG"
    assert here.box.xy == pytest.approx(CHAIR.box.xy, abs=0.3)
    assert shifted.box.xy[0] == pytest.approx(here.box.xy[0] + 10)
    assert (unplaced.box, unplaced.crop) == (None, here.crop)


def test_a_camera_view_comes_with_its_marks_drawn(team):
    claimer = team.minds["r0"].knowledge.board.standing("chair").robot
    picture = np.array(Image.open(io.BytesIO(ask(team, lambda v: questions.camera(v, claimer)))))
    assert picture.shape == (480, 640, 3)
    assert (picture[..., 1].astype(int) - picture[..., 0] > 50).sum() > 500  # the chair is red


def test_an_unknown_goal_or_robot_is_bad_input(team):
    with pytest.raises(InputError, match=r"no goal 'chiar'.*chair"):
        ask(team, lambda visit: questions.why(visit, "chiar", {}))
    with pytest.raises(InputError, match=r"No robot named 'r7'.*r1"):
        ask(team, lambda visit: questions.camera(visit, "r7"))


def test_a_robot_with_no_camera_says_so():
    team = Team(rooms((0, 0, 4, 3)), [Pose(2, 1.5, 0)], builds=[(Lidar(),)])
    with pytest.raises(CoveyError, match="r0 has no picture: it has no camera"):
        ask(team, lambda visit: questions.camera(visit, "r0"))


def test_odd_marks_are_drawn_and_a_broken_picture_is_one_clear_error():
    jpeg = encode_jpeg(np.zeros((60, 80, 3), np.uint8), 80)
    marks = [Mark(label="\x1b[2J\n椅子" * 30, score=1, box=(1, 1, 0, 0))]
    assert np.array(Image.open(io.BytesIO(questions.drawn(jpeg, marks)))).max() > 200
    for broken in (b"no picture", jpeg[:-30], encode_jpeg(np.zeros((999, 1, 3), np.uint8), 999)):
        with pytest.raises(CoveyError, match="picture cannot be read"):
            questions.drawn(broken, marks)
