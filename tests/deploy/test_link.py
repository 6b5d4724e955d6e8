"""The agent's end of the body link, against a body that speaks the documented format."""

import asyncio
import io
import struct

import msgpack
import numpy as np
import pytest

from covey.agent.config import BodyAddress, RobotConfig
from covey.core.errors import CoveyError
from covey.deploy.link import connect_body
from covey.deploy.smart_camera import pack_array, unpack_array

LENS = {"width": 16, "height": 12, "fx": 10, "fy": 10, "cx": 7.5, "cy": 5.5}
WELCOME = {"version": 1, "intrinsics": LENS, "period_s": 0.1, "clock_waits": False}


def sensed(depth, depth_type):
    raw = np.full((12, 16), depth, depth_type).tobytes()
    frame = {"rgb": bytes(16 * 12 * 3), "depth": raw, "depth_type": depth_type}
    return {"time_s": 3.0, "pose": [1.0, 2.0, 0.0], **frame}


def embedded(embedding):
    """A frame that brings this as a job's result."""
    encoded = io.BytesIO()
    np.save(encoded, embedding)
    result = {"id": 0, "embedding": msgpack.ExtType(1, encoded.getvalue())}
    return sensed(2.0, "<f4") | {"results": {"embedded": [result]}}


def observe(*messages, smart_camera=False):
    """Everything that the agent observes from a body that sends these and then closes."""

    async def speak(reader, writer):
        await reader.read(100)
        for encoded in map(msgpack.packb, messages):
            writer.write(struct.pack("<I", len(encoded)) + encoded)
        writer.close()

    async def listen():
        async with await asyncio.start_server(speak, "127.0.0.1", 0) as server:
            address = BodyAddress(port=server.sockets[0].getsockname()[1])
            async with connect_body(RobotConfig(name="r0", frame="lab", body=address)) as body:
                if smart_camera:
                    body.smart_camera()
                return [await body.observe() for _ in messages]

    return asyncio.run(listen())


def test_frames_arrive_in_metres_and_posed_until_the_body_closes():
    *frames, end = observe(WELCOME, sensed(2000, "<u2"), sensed(2.0, "<f4"))
    assert end is None
    for observation in frames:
        np.testing.assert_allclose(observation.frame.points().mean(axis=(0, 1)), (3, 2, 0.88))


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "No body for r0 answers"),
        ([WELCOME | {"version": 3}], "a welcome .*version"),
        ([WELCOME | {"intrinsics": LENS | {"fx": 0}}], "focal lengths must be positive"),
        ([WELCOME, sensed(2.0, "<f4") | {"rgb": b""}], "a frame that cannot be read"),
        ([WELCOME, sensed(2000.0, "<f4")], "units that its depth_type says"),
        ([WELCOME, embedded(np.ones(5))], "siglip2-b16 is 768 numbers"),
        ([WELCOME, embedded(np.full(768, np.nan))], "finite numbers"),
    ],
)
def test_a_body_that_breaks_the_format_is_told_how(messages, cause):
    with pytest.raises(CoveyError, match=cause):
        observe(*messages)


def test_a_robot_that_expects_a_smart_camera_is_told_when_there_is_none():
    assert observe(WELCOME | {"smart_camera": True}, embedded(np.ones(768)), smart_camera=True)[0]
    with pytest.raises(CoveyError, match=r"no smart camera\. Set it to 'auto'"):
        observe(WELCOME, smart_camera=True)


def test_a_vocabulary_that_comes_with_every_goal_is_held_once():
    vocabulary = np.random.default_rng(0).normal(size=(100, 512)).astype(np.float32)
    first, again, other = (
        unpack_array(*pack_array(each)) for each in (vocabulary, vocabulary.copy(), -vocabulary)
    )
    assert again is first
    np.testing.assert_array_equal(first, vocabulary)
    np.testing.assert_array_equal(other, -vocabulary)
