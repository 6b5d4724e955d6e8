"""overview.png for a replay: the goals in a frame, in the map and from above, with their crops."""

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
from covey.core.camera import Frame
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
_MAP_HEIGHT_IN, _CARD_HEIGHT_IN = 4.9, 1.6


def draw_overview(path: Path, survey: Survey, name: str) -> None:
    rows = math.ceil(len(survey.findings) / _CARDS_IN_A_ROW)
    heights_in = [_MAP_HEIGHT_IN, *[_CARD_HEIGHT_IN] * rows]
    # Goals and folder names are the user's words, in which $ is not mathematics.
    with rc_context({"text.parse_math": False, "text.color": _INK, "axes.titlecolor": _FAINT}):
        figure = Figure(figsize=(16, sum(heights_in)), dpi=100, layout="constrained")
        figure.suptitle(
            f"{name}: {len(survey.recording):,} frames, {len(survey.voxels):,} voxels, "
            f"{len(survey.objects)} objects",
            x=0.005,
            ha="left",
            size=15,
            weight="bold",
        )
        maps, *card_rows = figure.subfigures(1 + rows, squeeze=False, height_ratios=heights_in).flat
        photo, scene, plan = maps.subplots(1, 3, width_ratios=(5.5, 6, 4.5))
        frames = [survey.with_depth(frame) for frame in survey.recording.sample(40)]
        points = transform(survey.upright_from_world, survey.voxels)
        shown = points[:, 2] < _HIGHEST_M
        cameras = survey.upright_from_world @ survey.world_from_cameras
        _draw_photo(photo, survey, frames)
        _draw_scene(scene, survey, points[shown], _colours(survey.voxels[shown], frames), cameras)
        _draw_plan(plan, survey, points[shown], cameras)
        cards = [card for row in card_rows for card in row.subfigures(1, _CARDS_IN_A_ROW)]
        for card, (finding, colour) in zip(cards, _coloured(survey), strict=False):
            _draw_card(card, finding, colour)
        encoded = io.BytesIO()
        figure.savefig(encoded, format="png")
    write_bytes(path, encoded.getvalue())


def _draw_photo(axes: Axes, survey: Survey, frames: list[Frame]) -> None:
    """The frame that shows most of the claimed boxes, which lets the eye check their places."""

    def edges_px(box: Box, frame: Frame) -> Floats:
        """Points along each edge, or NaN where they are out of the frame."""
        lens = frame.intrinsics
        camera_from_upright = np.linalg.inv(survey.upright_from_world @ frame.world_from_camera)
        starts, ends = transform(camera_from_upright, _edges(box)).swapaxes(0, 1)
        points = np.linspace(starts, ends, 40, axis=1)
        ahead_m = np.where(points[..., 2:] > 0.1, points[..., 2:], np.nan)
        pixels = points[..., :2] / ahead_m * (lens.fx, lens.fy) + (lens.cx, lens.cy)
        inside = ((pixels >= 0) & (pixels < (lens.width, lens.height))).all(axis=-1, keepdims=True)
        return np.where(inside, pixels, np.nan)

    claims = [(each, colour, each.claim.box) for each, colour in _coloured(survey) if each.claim]
    frame = max(
        frames, key=lambda one: sum(np.isfinite(edges_px(box, one)).sum() for *_, box in claims)
    )
    axes.imshow(_brightened(frame.rgb / 255))
    for finding, colour, box in claims:
        if np.isfinite(edges := edges_px(box, frame)).any():
            axes.add_collection(_wireframe(edges, colour), autolim=False)
            x, y = np.nanmean(edges[..., 0]), np.nanmin(edges[..., 1])
            _tag(axes, finding, colour, float(x), float(y))
    axes.set_anchor("N")
    axes.set_axis_off()
    axes.set_title("One frame of the recording", loc="left")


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
            axes.add_collection(_wireframe(edges, colour))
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
    axes.set_title("From above, with the camera's path", loc="left")


def _draw_card(card: SubFigure, finding: Finding, colour: str) -> None:
    picture, words = card.subplots(1, 2, width_ratios=(4, 5))
    for axes in (picture, words):
        axes.set_axis_off()
    best, claim = finding.best, finding.claim
    if best and finding.crop:
        picture.imshow(decode_jpeg(finding.crop), alpha=1.0 if claim else 0.45)
        picture.set_anchor("E")
    verdict = "found" if claim else "not found"
    if best:
        verdict += f"\n{'' if claim else 'best '}probability {best.probability:.2f}"
    title = textwrap.fill(finding.goal.text, 17, max_lines=3, placeholder="...")
    words.text(
        0, 0.5, title, size=12, weight="bold", color=colour if claim else _FAINT, va="bottom"
    )
    words.text(0, 0.44, verdict, size=10, va="top")


def _colours(voxels: Floats, frames: list[Frame]) -> Floats:
    """The map holds no colour, so each voxel takes that of the pixels nearest to it."""
    stride = max(1, round(frames[0].intrinsics.width / 640 * math.sqrt(len(frames))))
    points = np.vstack([frame.points(stride).reshape(-1, 3) for frame in frames])
    pixels = np.vstack([frame.rgb[::stride, ::stride].reshape(-1, 3) for frame in frames])
    valid = np.isfinite(points).all(axis=-1)
    if valid.sum() < 4 or len(voxels) == 0:
        return np.full((len(voxels), 3), 0.6)
    _, nearest = KDTree(points[valid], balanced_tree=False).query(voxels, k=4)
    return _brightened(pixels[valid][nearest].mean(axis=1) / 255, median=0.55)


def _brightened(colours: Floats, median: float = 0.35) -> Floats:
    """Indoor recordings are dim and tinted. Lift them, and take out half of the tint."""
    by_channel = np.median(colours.reshape(-1, 3), axis=0)
    typical = ((by_channel + by_channel.mean()) / 2).clip(0.05, median)
    lifted: Floats = colours ** (math.log(median) / np.log(typical))
    return lifted


def _edges(box: Box) -> Floats:
    corners = list(itertools.product(*zip(box.low, box.high, strict=True)))
    pairs = itertools.combinations(range(8), 2)
    return np.array([(corners[a], corners[b]) for a, b in pairs if (a ^ b).bit_count() == 1])


def _wireframe(edges: Floats, colour: str) -> LineCollection:
    return LineCollection(list(edges), color=colour, linewidth=1.6, path_effects=_HALO)


def _outline(axes: Axes, box: Box, colour: str, width_pt: float) -> None:
    corner, (across, along, _) = (box.low[0], box.low[1]), box.size
    axes.add_patch(Rectangle(corner, across, along, fill=False, color=colour, lw=width_pt))


def _tag(axes: Axes, finding: Finding, colour: str, x: float, y: float) -> None:
    if finding.goal.kind == "place":  # its box has no size
        axes.plot(x, y, "o", color=colour, markeredgecolor="white", zorder=6)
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
