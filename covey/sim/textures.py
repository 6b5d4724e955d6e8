"""Textures for floors, walls, doors and windows, drawn from a seed."""

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw
from scipy import ndimage

from covey.core.arrays import Floats, Image

_SIDE_PX = 512
_FRAME = (240, 240, 236)


def planks(rng: np.random.Generator) -> Image:
    """Sixteen grey boards with staggered joints, to be tinted."""
    board_px = _SIDE_PX // 16
    shade = 0.88 + 0.035 * _noise(rng, (0.8, 22))
    for top in range(0, _SIDE_PX, board_px):
        joints = np.repeat(rng.uniform(0.88, 1.08, 2), _SIDE_PX // 2)
        joints[:: _SIDE_PX // 2] = 0.7
        shade[top : top + board_px] *= np.roll(joints, rng.integers(_SIDE_PX))
    shade[::board_px] *= 0.72
    return _grey(shade)


def tiles(rng: np.random.Generator, count: int) -> Image:
    """`count` by `count` grey tiles, to be tinted."""
    tile_px = _SIDE_PX // count
    shade = np.kron(rng.uniform(0.92, 0.98, (count, count)), np.ones((tile_px, tile_px)))
    shade += 0.01 * _noise(rng, (6, 6))
    is_grout = np.arange(_SIDE_PX) % tile_px < 2
    shade[is_grout] = shade[:, is_grout] = 0.72
    return _grey(shade)


def door() -> Image:
    """A white panelled door in its frame."""
    picture = Pillow.new("RGB", (128, 256), _FRAME)
    draw = ImageDraw.Draw(picture)
    draw.rectangle((7, 7, 120, 256), fill=(228, 226, 218), outline=(120, 118, 112))
    for top, bottom in ((24, 130), (156, 236)):
        draw.rectangle((28, top, 99, bottom), outline=(178, 176, 168), width=2)
        draw.rectangle((35, top + 7, 92, bottom - 7), outline=(205, 203, 195))
    draw.rectangle((13, 122, 19, 146), fill=(150, 150, 152))
    draw.rounded_rectangle((14, 127, 36, 131), radius=2, fill=(80, 80, 84))
    return np.array(picture)


def window(rng: np.random.Generator) -> Image:
    """One framed pane, with sky and treetops beyond it."""
    down = np.linspace(0, 1, _SIDE_PX)[:, None]
    sky = np.array([160, 196, 240]) + down[..., None] * np.array([110, 75, 20])
    trees = np.array([128, 158, 112]) + 12 * _noise(rng, (4, 8))[..., None]
    is_tree = down > 0.72 + 0.04 * _noise(rng, (14, 28))
    picture = Pillow.fromarray(np.where(is_tree[..., None], trees, sky).clip(0, 255).astype("u1"))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((30, 18, _SIDE_PX - 31, _SIDE_PX - 19), outline=(130, 130, 128), width=10)
    for left, right in ((0, 36), (_SIDE_PX - 37, _SIDE_PX)):
        draw.rectangle((left, 0, right, _SIDE_PX), fill=_FRAME)
    draw.rectangle((0, 0, _SIDE_PX - 1, _SIDE_PX - 1), outline=_FRAME, width=24)
    draw.rectangle((0, 0, _SIDE_PX - 1, _SIDE_PX - 1), outline=(175, 175, 172), width=3)
    return np.array(picture)


def _noise(rng: np.random.Generator, blur_px: tuple[float, float]) -> Floats:
    """Smooth noise of unit deviation that tiles."""
    noise = ndimage.gaussian_filter(rng.normal(size=(_SIDE_PX, _SIDE_PX)), blur_px, mode="wrap")
    return np.asarray(noise / noise.std())


def _grey(shade: Floats) -> Image:
    return np.repeat((shade.clip(0, 1) * 255).astype(np.uint8)[..., None], 3, axis=-1)
