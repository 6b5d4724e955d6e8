"""Photos of things in the scene, for an operator to ask for, and knowing one when it comes back.

The simulator cannot tell what any other photo shows.
"""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from covey.core.arrays import Floats
from covey.core.files import write_bytes, write_json
from covey.core.goals import Goal, encode_jpeg
from covey.deploy.run_folder import FORMAT, box_fields
from covey.sim.episodes import EpisodeGoal
from covey.sim.geodesics import ablest
from covey.sim.scene import SceneObject
from covey.sim.viewpoints import Views
from covey.sim.world import World

FOLDER = "things"

_PHOTOS = 4
_THUMBNAIL_PX = 24, 24
_SAME_PICTURE = 4.0  # the mean difference, of 255, that scaling or another format may make


@dataclass(frozen=True)
class Photo:
    thing_id: str
    jpeg: bytes


@dataclass(frozen=True)
class Album:
    photos: tuple[Photo, ...] = ()

    def subject(self, goal: Goal, objects: Sequence[SceneObject]) -> SceneObject | None:
        """Which of `objects` a goal's photo shows, if it is known and still there."""
        thing_id = self.thing_id(goal)
        return next((thing for thing in objects if thing.id == thing_id), None)

    def thing_id(self, goal: Goal) -> str | None:
        try:
            given = _thumbnail(goal.photo or b"")
        except (OSError, ValueError, Pillow.DecompressionBombError):
            return None
        gaps = ((np.abs(given - _thumbnail(one.jpeg)).mean(), one.thing_id) for one in self.photos)
        gap, thing_id = min(gaps, default=(np.inf, None))
        return thing_id if gap <= _SAME_PICTURE else None


def album_of(goals: Iterable[EpisodeGoal]) -> Album:
    """The photos that were drawn as goals."""
    return Album(
        tuple(
            Photo(each.targets[0].id, each.goal.photo)
            for each in goals
            if each.goal.photo and each.targets
        )
    )


def show_things(world: World, album: Album, folder: Path) -> Album:
    """List what is in view in the scene, and add photos of the largest things that have no twin."""
    scene = world.scene
    views = Views(scene, world.renderer, ablest([one.chassis for one in world.robots.values()]))
    in_view = [thing for thing in scene.objects if views.is_visible(thing)]
    copies = Counter(thing.model_id for thing in scene.objects)
    by_size = sorted(in_view, key=lambda thing: -min(thing.box.size))
    taken = (
        Photo(thing.id, encode_jpeg(image, len(image)))
        for thing in by_size
        if copies[thing.model_id] == 1 and (image := views.photograph(thing)) is not None
    )
    photos = {photo.thing_id: photo for photo in islice(taken, _PHOTOS)}

    folder.mkdir()
    listed = []
    for thing in in_view:
        fields = {"id": thing.id, "label": thing.category, "attributes": thing.look.split()}
        listed.append({**fields, **box_fields(thing.box), "photo": None})
        if thing.id in photos:
            listed[-1]["photo"] = name = f"{thing.category.replace(' ', '-')}-{thing.id}.jpg"
            write_bytes(folder / name, photos[thing.id].jpeg)
    write_json(folder / "things.json", {"format": FORMAT, "objects": listed})
    return Album((*album.photos, *photos.values()))


def _thumbnail(jpeg: bytes) -> Floats:
    with Pillow.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:
        return np.asarray(
            picture.convert("RGB").resize(_THUMBNAIL_PX, Pillow.Resampling.BOX), float
        )
