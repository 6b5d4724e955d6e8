"""A collected trial's overview, with or without its score."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.spatial import KDTree

from covey.core.goals import Goal
from covey.deploy.overview import Card, Colour, draw_path, draw_voxels, robot_colours, save_overview
from covey.deploy.provenance import was_modelled
from covey.deploy.trials.account import Account
from covey.deploy.trials.collecting import Holding

_MARGIN_M = 0.3
_FARTHEST_M = 30.0  # from the paths. A mistyped truth must not make the picture miles wide


def card_of(account: Account, goal: Goal) -> Card:
    board, status = account.board, account.status(goal)
    if (claim := board.standing(goal.id)) is None:
        return Card(goal, status, None, None)
    summary = f"{status}, on a claim by {claim.robot}"
    return Card(goal, summary, claim, board.crop(claim), is_placed=board.is_placed(claim))


def draw_trial(
    path: Path, account: Account, holdings: Mapping[str, Holding], title: str, cards: Sequence[Card]
) -> None:
    def draw_map(axes: Axes) -> list[Line2D | Patch]:
        colours, legend = robot_colours(holdings), list[Line2D | Patch]()
        _draw_ground(axes, account, colours, cards)
        for name, held in holdings.items():
            if held.data == "missing":
                legend.append(Line2D([], [], ls="", label=f"{name}: no data"))
                continue
            poses = np.reshape(account.trajectory(name), (-1, 3))
            label = f"{name}: {account.journeys[name].path_m:.1f} m"
            label += ", partial" * (held.data == "partial") + ", not aligned" * (not len(poses))
            legend += draw_path(axes, poses, colours[name], label, held.data == "partial")
        axes.set_xlabel(f"In metres, in the frame {account.frame}", color="#888", parse_math=False)
        return legend

    caveat = ", with modelled perception" * was_modelled(account.records)
    save_overview(path, title + caveat, cards, draw_map)


def _draw_ground(
    axes: Axes, account: Account, colours: Mapping[str, Colour], cards: Sequence[Card]
) -> None:
    if not len(trodden := account.trodden()):
        return
    voxels, nearest = account.knowledge.voxels, KDTree(trodden[:, :2])
    marks = [box.xy for card in cards for box in card.targets]
    points = np.vstack([voxels.occupied_points()[:, :2], trodden[:, :2], *marks])
    points = points[nearest.query(points)[0] < _FARTHEST_M]
    corners = np.array([points.min(axis=0) - _MARGIN_M, points.max(axis=0) + _MARGIN_M])
    draw_voxels(axes, voxels, colours, corners, lambda xy: trodden[nearest.query(xy)[1], 2])
