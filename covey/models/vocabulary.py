"""Words for what is found in homes and offices.

A box that fits one of them is an object, the best one is its label, and a goal has to beat the
others. Goals themselves may use any words.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from covey.core.arrays import Floats
from covey.core.files import cache_folder
from covey.models.catalogue import MODELS

# Commas part things, and slashes part other names for one thing. Only the first name is embedded.
_THINGS = """
chair, armchair/easy chair, office chair/desk chair/swivel chair, stool/bar stool, bench,
sofa/couch/settee, ottoman/footstool/pouf, high chair, table, dining table/kitchen table,
coffee table, desk, nightstand/bedside table, bed, bunk bed, crib/cot/baby bed, pillow/cushion,
blanket, wardrobe/closet, cabinet/cupboard, kitchen cabinet, chest of drawers/dresser,
sideboard, bookcase/bookshelf, shelf/shelves, tv stand, filing cabinet, kitchen counter,
coat rack/coat stand, chest/trunk, safe, fireplace, radiator/heater, air conditioner, fan,
lamp, floor lamp, table lamp/desk lamp, ceiling light/chandelier, candle, mirror,
picture/painting/picture frame, clock, curtain, rug/carpet, vase, statue/sculpture/figurine,
potted plant/plant/houseplant, flowers, christmas tree, aquarium/fish tank, globe,
refrigerator/fridge, stove/cooker, oven, range hood/extractor hood, microwave/microwave oven,
dishwasher, sink/washbasin, faucet/tap, toaster, kettle, coffee machine/coffee maker, blender,
rice cooker, cooking pot/saucepan, frying pan, teapot, cup/mug, drinking glass/wine glass, bottle,
jar, bowl, plate, cutting board, knife, fruit, bread, cake, water dispenser/water cooler,
toilet, bidet, bathtub/bath, shower, towel, toilet paper, soap dispenser, hair dryer,
bathroom scale, washing machine/washer, clothes dryer/tumble dryer, iron, ironing board,
vacuum cleaner, broom, bucket, basket, trash can/bin/wastebasket/garbage can, water heater/boiler,
television/tv, computer monitor/monitor, laptop, desktop computer/computer, keyboard,
computer mouse, printer, telephone/phone, speaker/loudspeaker, radio/stereo, game console,
remote control, camera, projector, headphones, whiteboard, book, box, sewing machine,
piano, guitar, drum, violin, toy, teddy bear/stuffed animal, doll, ball, rocking horse, stroller,
bicycle/bike, exercise bike, treadmill, dumbbell, skateboard, pool table/billiard table, easel,
backpack, handbag/bag, suitcase, shoes, hat, clothes, umbrella, ladder, toolbox, watering can,
fire extinguisher, wheelchair, barrel, person, dog, cat
"""
# Parts of the building are not listed as objects, and its surfaces are not even remembered.
BACKGROUND = ("wall", "floor")
STRUCTURE = ("door", "window", "stairs", *BACKGROUND)

NAMES = tuple(tuple(thing.strip().split("/")) for thing in [*_THINGS.split(","), *STRUCTURE])
WORDS = tuple(names[0] for names in NAMES)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A unit embedding of each of `WORDS`, by each model: (words, dimensions)."""

    detector: Floats
    checker: Floats

    @classmethod
    def load(cls) -> Self:
        return cls(*(np.load(vocabulary_folder() / f"{model.name}.npy") for model in MODELS))


def vocabulary_folder() -> Path:
    source = repr([WORDS, [(model.folder.name, model.prompt) for model in MODELS]])
    digest = hashlib.sha256(source.encode()).hexdigest()[:12]
    return cache_folder() / "models" / f"vocabulary-{digest}"
