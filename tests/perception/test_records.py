import contextlib
import math

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covey.core.geometry import Box
from covey.perception.perceiver import Perceiver
from tests.perception.stage import ColourWorker, Prop, goal, photograph

FRAME = photograph([Prop("chair", Box((2.0, 0.0, 0.45), (0.5, 0.5, 0.9)))], 0, 0)


def listener(records=()):
    perceiver = Perceiver("b", 5.0)
    ColourWorker().finish(perceiver, perceiver.want([goal("chair")]))
    for key, payload in dict(records).items():
        perceiver.receive("a", key, payload)
    return perceiver


@pytest.fixture(scope="module")
def records():
    author = listener()
    ColourWorker().finish(author, author.see(FRAME, force=True))
    return dict(author.take_changes())


def altered(payload, **fields):
    return msgpack.packb(msgpack.unpackb(payload) | fields)


def test_an_instance_carries_one_byte_a_dimension_for_each_model(records):
    embeddings = msgpack.unpackb(records["object/0"])["embeddings"]
    assert {model: len(packed) for model, packed in embeddings.items()} == {
        "owlvit-b32": 512,
        "siglip2-b16": 768,
    }
    assert len(surface := msgpack.unpackb(records["object/0"])["surface"]) == 96
    assert len(records["object/0"]) - len(surface) < 1600


@pytest.mark.parametrize(
    ("key", "fields"),
    [
        ("object/0", {"center": [0.0, math.nan, 0.0]}),
        ("object/0", {"center": [0.0, 0.0]}),
        ("object/0", {"size": [1.0, -1.0, 1.0]}),
        ("object/0", {"hits": math.inf}),
        ("object/0", {"score": "0.5"}),
        ("object/0", {"label": "x" * 65}),
        ("object/0", {"embeddings": {"owlvit-b32": b"\1" * 511}}),
        ("object/0", {"embeddings": {"owlvit-b32": bytes(512)}}),
        ("object/0", {"embeddings": {"other": bytes(20_000)}}),
        ("view/0", {"depth": b"short"}),
        ("view/0", {"lens": [0.0, 0.0, 0.5, 0.5]}),
    ],
)
def test_a_malformed_field_is_refused_and_changes_nothing(records, key, fields):
    perceiver = listener(records)
    before = perceiver.candidates(goal("chair"))
    with pytest.raises(ValueError, match=r"validation error|too long"):
        perceiver.receive("a", key, altered(records[key], **fields))
    assert perceiver.candidates(goal("chair")) == before != []


@pytest.mark.parametrize(
    ("key", "payload"),
    [("object/0", b""), ("object/0", b"\x01"), ("view/0", b"\x81\x90\x01"), ("tile/0", b"\xc0")],
)
def test_a_malformed_payload_or_key_is_refused(key, payload):
    with pytest.raises(ValueError, match=r"validation error|is not"):
        listener().receive("a", key, payload)


def test_an_instance_from_another_model_is_listed_and_goes_by_its_label(records):
    perceiver = listener(
        {"object/0": altered(records["object/0"], embeddings={"other": b"\1"}, check_quality=0.0)}
    )
    assert [known.label for known in perceiver.objects()] == ["chair"]
    [chair] = perceiver.candidates(goal("chair"))
    assert 0.1 < chair.probability <= chair.best_case


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.data())
@pytest.mark.filterwarnings("error")
def test_whatever_is_accepted_can_be_used(records, data):
    key = data.draw(st.sampled_from(sorted(records)))
    name = data.draw(st.sampled_from(sorted(msgpack.unpackb(records[key]))))
    number = st.floats() | st.sampled_from([0, 1, 1e-30, 1e3, -1e3, 1e6])
    value = data.draw(number | st.lists(number, min_size=2, max_size=4) | st.binary() | st.none())
    perceiver = listener(records)
    with contextlib.suppress(ValueError):
        perceiver.receive("c", key, altered(records[key], **{name: value}))
    assert all(0 <= each.probability <= 1 for each in perceiver.candidates(goal("chair")))
    assert all(np.isfinite(known.box.center).all() for known in perceiver.objects())
    assert 0 <= perceiver.promise(np.array([[1.0, 0.0]]), [goal("chair")])[0] <= 1
    perceiver.see(FRAME)
