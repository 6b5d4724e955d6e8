"""A mission drawn from a seed: a sentence over things that are in the house, and its fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from covey.bench.search.drawn import Drawn
from covey.bench.search.sources import Staged, library_of
from covey.core.goals import GoalKind
from covey.language.automata.plan import Flow, Group, Order, Step
from covey.sim.episodes import Episode, draw_goals
from covey.sim.furnish import furnish
from covey.sim.houses import generate_house
from covey.sim.render import Renderer
from covey.sim.starts import draw_starts

Leaf = Literal["thing", "home", "bell"]
Shape = Leaf | tuple[Order, tuple["Shape", ...]]

_STEP_COUNTS = (3, 4, 5, 6)
_TICKS_A_STEP = 250
_DESCRIBED_SHARE = 1 / 3  # "a red chair", where the rest are "the printer"
_HOME_SHARE, _BELL_SHARE = 0.5, 0.2
_MOVED_EVERY = 5  # episodes
_STRIKES_S = 5, 20
_PARTED_S = 40, 90


class _Stage(NamedTuple):
    words: str  # with a place for each thing
    shape: Shape
    share: float = 0.0


_ONE = _Stage("find {}", "thing", 0.3)
_STAGES = (
    _ONE,
    _Stage("go to {}", "thing", 0.15),
    _Stage("find {} and {} in any order", ("any_order", ("thing",) * 2), 0.2),
    _Stage("find {}, {} and {} in any order", ("any_order", ("thing",) * 3), 0.1),
    _Stage("find either {} or {}", ("either", ("thing",) * 2), 0.15),
    _Stage("stay by {} until you find {}", ("until", ("thing",) * 2), 0.05),
    _Stage("stay by {} until the bell rings", ("until", ("thing", "bell")), 0.05),
)
_WAIT = _Stage("wait for the bell", "bell")
_HOME = _Stage("everyone go home", "home")


@dataclass(frozen=True)
class DrawnMission:
    staged: Staged  # whose goals are the things, in the order in which they are named
    sentence: str
    shape: Shape  # what the sentence means
    steps: int
    fault: str
    moves_first: bool  # the first thing is carried elsewhere, while the team waits for the bell


def draw_mission(drawn: Drawn) -> DrawnMission:
    """Kills and partitions alternate, and every 24 in a row pair each with every K and length."""
    scene = furnish(
        drawn.plan or generate_house(drawn.seed), library_of(drawn.rules.furniture), drawn.seed
    )
    renderer, number = Renderer(scene), drawn.number
    streams = np.random.default_rng([drawn.seed, *b"mission"]).spawn(4)
    for_starts, for_stages, for_things, for_fault = streams
    starts = draw_starts(scene, renderer, drawn.robots, drawn.spacing_m, for_starts)
    steps, moves_first = _STEP_COUNTS[number // 2 % 4], number % _MOVED_EVERY == _MOVED_EVERY - 1
    stages = list(_stages(steps, moves_first, for_stages))
    words = ", then ".join(stage.words for stage in stages)
    kinds: list[GoalKind] = [
        "description" if for_things.random() < _DESCRIBED_SHARE else "category"
        for _ in range(words.count("{}"))
    ]
    things = draw_goals(scene, renderer, kinds, for_things, seek_distractors=True)
    names = (f"the {each.goal.text.removeprefix('the ')}" for each in things)
    shapes = tuple(stage.shape for stage in stages)
    return DrawnMission(
        Staged(scene, renderer, Episode(starts, things), drawn.seed, steps * _TICKS_A_STEP),
        words.format(*names),
        ("sequence", shapes) if len(shapes) > 1 else shapes[0],
        steps,
        _partition(drawn.robots, for_fault) if number % 2 else _kill(for_fault),
        moves_first,
    )


def shape_of(flow: Flow) -> Shape:
    if isinstance(flow, Group):
        return flow.order, tuple(map(shape_of, flow.parts))
    return ("thing" if flow.query else "home") if isinstance(flow, Step) else "bell"


def _stages(steps: int, moves_first: bool, rng: np.random.Generator) -> Iterator[_Stage]:
    goes_home = rng.random() < _HOME_SHARE
    things, has_bell = steps - goes_home, moves_first
    if moves_first:
        yield from (_ONE, _WAIT)
        things -= 1
    while things:
        fitting = [
            s for s in _STAGES if _count(s) <= things and not (has_bell and "bell" in s.words)
        ]
        yield (stage := _one_of(fitting, rng))
        things, has_bell = things - _count(stage), has_bell or "bell" in stage.words
        if things and not has_bell and rng.random() < _BELL_SHARE:
            has_bell = True
            yield _WAIT
    if goes_home:
        yield _HOME


def _count(stage: _Stage) -> int:
    return stage.words.count("{}")


def _one_of(stages: Sequence[_Stage], rng: np.random.Generator) -> _Stage:
    shares = np.array([stage.share for stage in stages])
    return stages[rng.choice(len(stages), p=shares / shares.sum())]


def _kill(rng: np.random.Generator) -> str:
    """Of the robot that is then on its way to a step's thing."""
    return f"kill:pursuer@{rng.integers(*_STRIKES_S)}"


def _partition(robots: int, rng: np.random.Generator) -> str:
    names = [f"r{number}" for number in rng.permutation(robots)]
    cut, start_s = rng.integers(1, robots), rng.integers(*_STRIKES_S)
    sides = "/".join(",".join(sorted(side)) for side in (names[:cut], names[cut:]))
    return f"partition:{sides}@{start_s}-{start_s + rng.integers(*_PARTED_S)}"
