"""overview.png for a replay: the map in its own colours, from above, and each goal's crop."""

import io
import itertools
import math
import textwrap
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from scipy.spatial import KDTree

from covey.core.arrays import Floats
from covey.core.files import write_bytes
from covey.core.geometry import Box, transform
from covey.core.goals import decode_jpeg
from covey.deploy.recordings.recording import spread
from covey.deploy.replay import Finding, Survey
from covey.deploy.voxel_drawing import draw_voxels, view_toward
from covey.mapping.blocks import VOXEL_M

_INK, _FAINT = "#1d2733", "#66727f"
_GOAL_COLOURS = ("#e8590c", "#1c7ed6", "#2f9e44", "#ae3ec9", "#0c8599", "#d6336c")
_HALO = [withStroke(linewidth=2.5, foreground="white")]
_ELEVATION_RAD = math.radians(38)
_HIGHEST_M = 2.2  # any higher, and the ceiling would hide the room
_CARDS_IN_A_ROW = 4
_MAP_HEIGHT_IN, _CARD_HEIGHT_IN = 6.4, 1.7


def draw_overview(path: Path, survey: Survey, name: str) -> None:
    rows = math.ceil(len(survey.findings) / _CARDS_IN_A_ROW)
    heights_in = [_MAP_HEIGHT_IN, *[_CARD_HEIGHT_IN] * rows]
    # Goals and folder names are the user's words, in which $ is not mathematics.
    with rc_context({"text.parse_math": False, "text.color": _INK, "axes.titlecolor": _FAINT}):
        figure = Figure(figsize=(14, sum(heights_in)), dpi=110, layout="constrained")
        figure.suptitle(
            f"{name}: {len(survey.recording):,} frames, {len(survey.voxels):,} voxels, "
            f"{len(survey.objects)} objects",
            x=0.005,
            ha="left",
            size=15,
            weight="bold",
        )
        maps, *card_rows = figure.subfigures(1 + rows, squeeze=False, height_ratios=heights_in).flat
        scene, plan = maps.subplots(1, 2, width_ratios=(8, 6))
        points = transform(survey.upright_from_world, survey.voxels)
        shown = points[:, 2] < _HIGHEST_M
        cameras = survey.upright_from_world @ survey.world_from_cameras
        _draw_scene(scene, survey, points[shown], _colours(survey)[shown], cameras)
        _draw_plan(plan, survey, points[shown], cameras)
        cards = [card for row in card_rows for card in row.subfigures(1, _CARDS_IN_A_ROW)]
        for card, (finding, colour) in zip(cards, _coloured(survey), strict=False):
            _draw_card(card, finding, colour)
        encoded = io.BytesIO()
        figure.savefig(encoded, format="png")
    write_bytes(path, encoded.getvalue())


def _draw_scene(
    axes: Axes, survey: Survey, points: Floats, colours: Floats, cameras: Floats
) -> None:
    """From behind and above the camera, where the surfaces that it saw face us."""
    heading = math.atan2(*cameras[:, 1::-1, 2].mean(axis=0))
    view = view_toward(heading, _ELEVATION_RAD)
    draw_voxels(axes, points, colours, VOXEL_M, view)
    to_page = view[:, :2]
    axes.plot(*(cameras[:, :3, 3] @ to_page).T, color=_INK, lw=1.2, path_effects=_HALO)
    for finding, colour in _coloured(survey):
        if finding.claim:
            edges = _edges(finding.claim.box) @ to_page
            outline = [withStroke(linewidth=3.2, foreground="white")]
            axes.add_collection(LineCollection(list(edges), color=colour, path_effects=outline))
            _tag(axes, finding, colour, edges[..., 0].mean(), edges[..., 1].max())
    axes.set_title("The voxel map, in the recording's colours", loc="left")


def _draw_plan(axes: Axes, survey: Survey, points: Floats, cameras: Floats) -> None:
    heights = points[:, 2].clip(0, _HIGHEST_M) / _HIGHEST_M
    draw_voxels(axes, points, colormaps["bone_r"](0.07 + 0.7 * heights), VOXEL_M, np.eye(3))
    places, aims = cameras[:, :2, 3], cameras[:, :2, 2]
    some = spread(len(cameras), 16)
    axes.plot(*places.T, color=_INK, lw=1.2, path_effects=_HALO)
    axes.quiver(*places[some].T, *aims[some].T, color=_INK, scale=22, width=0.005, zorder=3)
    claimed = [finding.claim.box for finding in survey.findings if finding.claim]
    labelled = [box.xy for box in claimed]
    for known in survey.objects:
        if known.box not in claimed:
            _outline(axes, known.box, _FAINT, 0.8)
            if all(
                abs(np.subtract(known.box.xy, other) / (3, 1)).max() > 0.2 for other in labelled
            ):
                labelled.append(known.box.xy)
                axes.text(*known.box.xy, known.label, size=8, ha="center", path_effects=_HALO)
    for finding, colour in _coloured(survey):
        if finding.claim:
            box = finding.claim.box
            _outline(axes, box, colour, 2.2)
            _tag(axes, finding, colour, box.center[0], box.high[1])
    x, y = axes.dataLim.xmin, axes.dataLim.ymin - 0.2
    axes.plot((x, x + 1), (y, y), color=_INK, lw=2.5)
    axes.annotate("1 m", (x + 0.5, y), (0, 4), textcoords="offset points", ha="center", size=9)
    axes.set_title("From above: darker is higher, and arrows are the camera", loc="left")


def _draw_card(card: SubFigure, finding: Finding, colour: str) -> None:
    picture, words = card.subplots(1, 2, width_ratios=(4, 5))
    for axes in (picture, words):
        axes.set_axis_off()
    best, claim = finding.best, finding.claim
    if best and finding.crop:
        picture.imshow(decode_jpeg(finding.crop), alpha=1.0 if claim else 0.45)
        picture.set_anchor("E")
    verdict = "not found"
    if best:
        verdict = (
            f"{'found' if claim else 'not found; this has'}\nprobability {best.probability:.2f}"
        )
    title = textwrap.fill(finding.goal.text, 17, max_lines=3, placeholder="...")
    words.text(
        0, 0.5, title, size=12, weight="bold", color=colour if claim else _FAINT, va="bottom"
    )
    words.text(0, 0.44, verdict, size=10, va="top")


def _colours(survey: Survey) -> Floats:
    """The map holds no colour, so each voxel takes that of the pixels nearest to it."""
    frames = survey.recording.sample(40)
    stride = max(1, round(frames[0].intrinsics.width / 640 * math.sqrt(len(frames))))
    points = np.array([frame.points(stride) for frame in frames])
    pixels = np.array([frame.rgb[::stride, ::stride] for frame in frames])
    valid = np.isfinite(points).all(axis=-1)
    if valid.sum() < 4 or len(survey.voxels) == 0:
        return np.full((len(survey.voxels), 3), 0.6)
    _, nearest = KDTree(points[valid], balanced_tree=False).query(survey.voxels, k=4)
    colours: Floats = pixels[valid][nearest].mean(axis=1) / 255
    # Indoor recordings are dim and tinted, so each channel's median is lifted to a light grey.
    lifted: Floats = colours ** (math.log(0.6) / np.log(np.median(colours, axis=0).clip(0.1, 0.6)))
    return lifted


def _edges(box: Box) -> Floats:
    corners = list(itertools.product(*zip(box.low, box.high, strict=True)))
    pairs = itertools.combinations(range(8), 2)
    return np.array([(corners[a], corners[b]) for a, b in pairs if (a ^ b).bit_count() == 1])


def _outline(axes: Axes, box: Box, colour: str, width_pt: float) -> None:
    corner, (across, along, _) = (box.low[0], box.low[1]), box.size
    axes.add_patch(Rectangle(corner, across, along, fill=False, color=colour, lw=width_pt))


def _tag(axes: Axes, finding: Finding, colour: str, x: float, y: float) -> None:
    axes.annotate(
        textwrap.shorten(finding.goal.text, 30, placeholder="..."),
        (x, y),
        (0, 6),
        textcoords="offset points",
        ha="center",
        color="white",
        weight="bold",
        bbox={"boxstyle": "round,pad=0.25", "color": colour},
        zorder=5,
    )


def _coloured(survey: Survey) -> list[tuple[Finding, str]]:
    return list(zip(survey.findings, itertools.cycle(_GOAL_COLOURS)))
