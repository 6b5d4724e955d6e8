import weakref

import numpy as np
import pytest

from covey.core.geometry import Box
from covey.core.goals import decode_jpeg
from covey.models.catalogue import CHECKER, DETECTOR
from covey.perception.cameras import Cameras, record_view
from covey.perception.crops import Album, Crop
from covey.perception.lifting import Surfaces
from covey.perception.memory import Memory
from covey.perception.records import InstanceRecord, pack_embedding
from tests.perception.stage import Prop, photograph, pixels_of


def instance(label, center, size, looks, score=0.4, hits=3.0, checked_as=None):
    """`looks` is the start of its embedding."""
    embeddings = {DETECTOR.name: pack_embedding(np.pad(looks, (0, 512 - len(looks))))}
    if checked_as is not None:
        embeddings[CHECKER.name] = pack_embedding(np.eye(1, 768, checked_as)[0])
    return InstanceRecord(
        center=center,
        size=size,
        seen_from=(0.0, 0.0),
        label=label,
        gain=6.0,
        bias=-5.0,
        score=score,
        hits=hits,
        misses=0.0,
        check_quality=0.0 if checked_as is None else 0.8,
        embeddings=embeddings,
    )


def remember(records):
    memory = Memory("listener")
    for name, record in records:
        memory.store(name, record)
    return memory


def listed(*records):
    things = remember((("a", f"object/{n}"), record) for n, record in enumerate(records)).things
    assert len(things) == len(records)
    return sorted(known.label for known in things.listed())


def test_things_depend_on_the_records_and_not_on_how_they_came():
    rng = np.random.default_rng(0)
    records = [
        (
            (author, f"object/{n}"),
            instance(
                "chair",
                tuple(rng.uniform(0, 1.5, 3).tolist()),
                (0.6, 0.6, 0.9),
                rng.uniform(0, 1, 4),
                hits=float(rng.integers(1, 3)),  # so that many tie
                checked_as=n if n % 5 == 0 else None,
            ),
        )
        for author in "abc"
        for n in range(30)
    ]
    passing = [(("d", key), record) for (_, key), record in records[:20]]
    outdated = [(name, records[0][1]) for name, _ in records[::3]]
    shuffled = [records[n] for n in rng.permutation(len(records))]
    withdrawn = [(name, None) for name, _ in passing]

    plain = remember(records).things
    roundabout = remember(outdated + passing + shuffled + withdrawn).things
    assert 1 < len(plain) < len(records)
    assert plain.listed() == roundabout.listed()
    assert all(plain.members(row) == roundabout.members(row) for row in range(len(plain)))
    assert np.array_equal(plain.extents.embeddings, roundabout.extents.embeddings)
    assert all(map(np.array_equal, plain.checked, roundabout.checked))
    rows, embeddings = plain.checked
    assert np.array_equal(rows, np.flatnonzero(plain.check_quality))
    assert np.linalg.norm(embeddings, axis=1) == pytest.approx(1.0)


def test_labels_follow_their_records():
    first, second = ("a", "object/0"), ("a", "object/1")
    cup, person, dog = (
        instance(label, (0.0, 0.0, 0.5), (0.5, 0.5, 1.0), [1.0])
        for label in ("cup", "person", "dog")
    )
    memory = remember([(first, cup), (second, person)])

    def known():
        return list(filter(memory.has_label, ("cup", "person", "dog")))

    assert known() == ["cup", "person"]
    memory.store(first, None)
    assert known() == ["person"]
    memory.store(second, dog)
    assert known() == ["dog"]
    memory.store(second, None)
    assert known() == []


def test_a_part_is_not_listed_beside_its_whole():
    chest = instance("chest of drawers", (0.0, 0.0, 0.4), (1.4, 0.5, 0.8), [1.0])
    drawer = instance("box", (0.3, 0.2, 0.6), (0.6, 0.05, 0.2), [0.6, 0.8], score=0.12)
    assert listed(drawer) == ["box"]
    assert listed(chest, drawer) == ["chest of drawers"]


def test_a_mug_and_the_chairs_of_a_set_are_listed_beside_their_table():
    table = instance("table", (0.0, 0.0, 0.42), (1.6, 0.9, 0.84), [1.0])
    mug = instance("cup", (0.2, 0.1, 0.8), (0.1, 0.1, 0.1), [0.2, 1.0], score=0.12)
    chairs = [
        instance("chair", (x, 0.5, 0.45), (0.5, 0.5, 0.9), [0.6, 0.0, 0.8], score=0.2)
        for x in (-0.5, 0.0, 0.5)
    ]
    assert listed(table, mug, *chairs) == ["chair", "chair", "chair", "cup", "table"]


def test_cameras_keep_the_order_of_learning_and_follow_their_records():
    views = [record_view(photograph([], x, 0), 5.0) for x in (0.0, 1.0, 2.0)]
    memory = remember([(("b", "view/7"), views[0])])

    def xs(cameras: Cameras):
        return cameras.positions[:, 0].tolist()

    assert xs(memory.cameras) == [0]
    memory.store(("a", "view/0"), views[1])
    assert (xs(memory.cameras), xs(memory.vistas[0])) == ([0, 1], [])
    scored = views[0].model_copy(update={"embeddings": {CHECKER.name: b"\1" * 768}})
    memory.store(("b", "view/7"), scored)
    assert (xs(memory.cameras), xs(memory.vistas[0])) == ([0, 1], [0])
    memory.store(("b", "view/7"), views[2])  # its author started again
    assert (xs(memory.cameras), xs(memory.vistas[0])) == ([2, 1], [])
    memory.store(("b", "view/7"), None)
    assert xs(memory.cameras) == [1]


def test_crops_let_go_of_old_images_and_still_show_them():
    images = [np.full((120, 160, 3), 40 * n, np.uint8) for n in range(5)]
    album, held = Album(max_bytes=2 * images[0].nbytes), list(map(weakref.ref, images))
    crops = [Crop(images.pop(0), (10, 10, 50, 50)) for _ in range(5)]
    for crop in crops:
        album.add([crop])
    assert [image() is not None for image in held] == [False, False, False, True, True]
    assert [decode_jpeg(crop.jpeg).mean() for crop in crops] == [0, 40, 80, 120, 160]


def test_the_wall_is_left_out_of_a_hanging_thing_that_the_top_of_the_image_cuts():
    cupboard = Prop("table", Box((3.92, 0.0, 1.9), (0.16, 0.6, 0.9)))
    frame = photograph([cupboard], 2.0, 0)
    rows, columns = np.nonzero(pixels_of("table", frame.rgb))
    assert rows.min() == 0
    loose_px = columns.min() - 20, 0, columns.max() + 20, rows.max() + 20
    low, high = Surfaces(frame, 5.0, 0.0).lift(loose_px)
    assert (low[1], high[1], low[2]) == pytest.approx((-0.3, 0.3, 1.45), abs=0.04)
