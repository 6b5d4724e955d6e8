"""Episodes drawn from a seed by the HM3D-M3 protocol, and its variants."""

import hashlib
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from covey.bench.search.saved import SavedPlan
from covey.bench.search.sources import MAX_TICKS, Furniture, Selection, Staged, library_of
from covey.core.errors import InputError
from covey.core.goals import Goal, GoalKind
from covey.core.robot import Settings
from covey.sim.descriptions import might_fit
from covey.sim.episodes import KINDS, Episode, EpisodeGoal, Pictured, draw_goals
from covey.sim.floor import Plan
from covey.sim.furnish import furnish
from covey.sim.houses import generate_house
from covey.sim.library import Library
from covey.sim.naming import objects_meant
from covey.sim.plans import load_plan
from covey.sim.render import Renderer
from covey.sim.scene import Scene, SceneObject
from covey.sim.starts import SPACINGS_M, draw_starts

Split = Literal["reporting", "tuning"]
Variant = Literal["standard", "absent", "sequence"]

# Each split, and each --seed in it, owns a block of seeds that nothing else uses.
_EPISODES_A_SEED = 10**5
_FIRST_SEED: dict[Split, int] = {"tuning": 10**15, "reporting": 2 * 10**15}
_TEAM_SIZES = (2, 3, 4)
_GOAL_COUNTS: dict[Variant, tuple[int, ...]] = {
    "standard": (3, 4, 5),
    "absent": (7,),
    "sequence": (5, 6, 7, 8, 9, 10),
}
_NEIGHBOUR_SHARE = 0.5
_OTHER_FLATS = 4
_PLAN_SUFFIXES = (".json", ".yaml", ".yml")


class Rules(Settings):
    """The fields are named for their options."""

    seed: int = 0
    split: Split = "reporting"
    variant: Variant = "standard"
    category_given: bool = False
    robots: int | None = None
    goals: int | None = None
    ticks: int = MAX_TICKS
    props: bool = False

    @property
    def furniture(self) -> Furniture:
        return "props" if self.props else "tuning" if self.split == "tuning" else "all"


@dataclass(frozen=True)
class Drawn:
    """Episode `number`. Every nine in a row pair each K with each M and each spacing once."""

    rules: Rules
    number: int
    plan: Plan | None = None  # or else a house is generated

    @property
    def name(self) -> str:
        return f"e{self.number:04}"

    @property
    def seed(self) -> int:
        return _FIRST_SEED[self.rules.split] + self.rules.seed * _EPISODES_A_SEED + self.number

    @property
    def robots(self) -> int:
        return self.rules.robots or _TEAM_SIZES[self.number % 3]

    @property
    def goals(self) -> int:
        counts = _GOAL_COUNTS[self.rules.variant]
        return self.rules.goals or counts[(self.number + self.number // len(counts)) % len(counts)]

    @property
    def spacing_m(self) -> tuple[float, float]:
        return SPACINGS_M[(self.number + 2 * (self.number // 3) + self.number // 9) % 3]

    def stage(self) -> Staged:
        rules, library = self.rules, library_of(self.rules.furniture)
        scene = furnish(self.plan or generate_house(self.seed), library, self.seed)
        renderer = Renderer(scene)
        # Separate streams, so that the goals are the same whatever the size of the team.
        for_starts, for_goals = np.random.default_rng([self.seed, *b"bench"]).spawn(2)
        starts = draw_starts(
            scene, renderer, self.robots, self.spacing_m, for_starts, max(_TEAM_SIZES)
        )
        goals = self._goals(scene, renderer, library, for_goals)
        if rules.category_given:
            goals = [_with_category(each) for each in goals]
        episode = Episode(starts, tuple(goals), in_sequence=rules.variant == "sequence")
        return Staged(scene, renderer, episode, self.seed, rules.ticks, rules.furniture)

    def _goals(
        self, scene: Scene, renderer: Renderer, library: Library, rng: np.random.Generator
    ) -> list[EpisodeGoal]:
        first = int(rng.integers(len(KINDS)))
        kinds = [KINDS[(first + index) % len(KINDS)] for index in range(self.goals)]
        present = 1 if self.rules.variant == "absent" else len(kinds)
        goals = draw_goals(
            scene,
            renderer,
            kinds[:present],
            rng,
            neighbour_share=_NEIGHBOUR_SHARE,
            seek_distractors=True,
        )
        if kinds[present:]:
            goals += _absent_goals(scene, goals[0], kinds[present:], library, rng)
        return [
            replace(goals[index], goal=replace(goals[index].goal, id=f"g{number}"))
            for number, index in enumerate(rng.permutation(len(goals)))
        ]


def drawn_selection(rules: Rules, episodes: int, scenes: Path | None) -> Selection:
    if rules.variant == "absent" and rules.goals == 1:
        raise InputError(
            "--variant absent has one goal that is present, so give --goals 2 or more."
        )
    plans = _read_plans(scenes) if scenes else []
    sources = [Drawn(rules, number, _plan_of(plans, rules, number)) for number in range(episodes)]
    drawings = "".join(SavedPlan.of(plan).model_dump_json() for plan in plans).encode()
    digest = f"{len(plans)} plans, {hashlib.sha256(drawings).hexdigest()[:8]}" if plans else None
    furniture = {"all": "all the furniture", "tuning": "the tuning furniture", "props": "props"}
    caption = (
        f"{len(plans) or 'generated'} {'plans' if plans else 'houses'} with "
        f"{furniture[rules.furniture]}; --seed {rules.seed} of the {rules.split} split "
        f"(scene seeds {sources[0].seed} to {sources[-1].seed}); {rules.variant} goals, category "
        f"{'given' if rules.category_given else 'not given'}; {rules.ticks} ticks"
        + (" a goal" if rules.variant == "sequence" else "")
    )
    settings = {f"--{key.replace('_', '-')}": value for key, value in rules.model_dump().items()}
    return Selection(
        sources,
        settings | {"--scenes": digest},
        caption,
        rules.robots or min(_TEAM_SIZES),
        partial(library_of, rules.furniture),
        most_robots=rules.robots or max(_TEAM_SIZES),
        most_ticks=math.inf if rules.variant == "sequence" else rules.ticks,
    )


def _read_plans(scenes: Path) -> list[Plan]:
    if not scenes.exists():
        raise InputError(f"--scenes {scenes} does not exist. Check the path.")
    listed = sorted(scenes.iterdir()) if scenes.is_dir() else [scenes]
    paths = [p for p in listed if p.suffix.lower() in _PLAN_SUFFIXES and p.name[0] != "."]
    if not paths:
        raise InputError(
            f"--scenes {scenes} holds no plans. Give a folder of .json plans or ROS .yaml maps."
        )
    return [replace(load_plan(path), name=path.name) for path in paths]


def _plan_of(plans: Sequence[Plan], rules: Rules, number: int) -> Plan | None:
    """Each round takes every plan once, in a new order so that no plan keeps one K or M."""
    if not plans:
        return None
    round_number, turn = divmod(number, len(plans))
    order = np.random.default_rng([rules.seed, round_number]).permutation(len(plans))
    return plans[int(order[turn])]


def _absent_goals(
    scene: Scene,
    present: EpisodeGoal,
    kinds: Sequence[GoalKind],
    library: Library,
    rng: np.random.Generator,
) -> tuple[EpisodeGoal, ...]:
    """Goals drawn in another flat, of things that are not in this one."""

    def is_absent(goal: Goal, thing: SceneObject) -> bool:
        if thing.category == present.targets[0].category:
            return False
        if goal.kind == "photo":
            return all(other.model_id != thing.model_id for other in scene.objects)
        if goal.kind == "description":
            return not might_fit(goal.text, thing, scene.objects)
        return not objects_meant(goal.text, scene.objects)

    for seed in rng.integers(2**62, 2**63, _OTHER_FLATS).tolist():
        other = furnish(generate_house(seed), library, seed)
        with suppress(InputError):  # too like this flat
            goals = draw_goals(
                other,
                Renderer(other),
                kinds,
                rng,
                neighbour_share=_NEIGHBOUR_SHARE,
                allowed=is_absent,
            )
            return tuple(EpisodeGoal(each.goal, (), pictured=_pictured(each)) for each in goals)
    raise InputError(
        f"Too few things are missing from {scene.plan.name} to draw {len(kinds)} absent goals. "
        "Give fewer --goals, or leave out --props."
    )


def _pictured(goal: EpisodeGoal) -> Pictured:
    thing = goal.targets[0]
    return Pictured(thing.category, thing.look, thing.model_id)


def _with_category(each: EpisodeGoal) -> EpisodeGoal:
    if each.goal.kind == "category":
        return each
    category = (each.pictured or each.targets[0]).category
    return replace(each, goal=replace(each.goal, category=category))
