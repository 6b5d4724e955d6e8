"""Episode files. One holds its plan, starts and goals, and the seed that furnishes the plan."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import shapely
from pydantic import (
    AfterValidator,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from covey.bench.search.sources import Furniture, Selection, Staged, library_of
from covey.bench.stored import Stored
from covey.core.errors import InputError
from covey.core.geometry import Box, Point2, Point3, Pose
from covey.core.goals import Goal
from covey.core.paths import files_in
from covey.sim.episodes import Episode, EpisodeGoal, Pictured
from covey.sim.floor import Plan, Room, RoomKind, Span
from covey.sim.furnish import furnish
from covey.sim.render import Renderer
from covey.sim.scene import Scene
from covey.sim.terrain import Feature, Glass, Kind, Patch, Terrain

_REMEDY = "Give one from a benchmark's episodes/. For HM3D-M3 or GOAT-Bench, add --scenes."


def _checked_shape(wkb: str) -> str:
    if shapely.from_wkb(wkb, on_invalid="ignore") is None:
        raise ValueError("not a shape")
    return wkb


Shape = Annotated[str, AfterValidator(_checked_shape)]  # hexadecimal WKB, which loses no digit


class SavedFeature(Stored):
    kind: Kind
    outline: Shape
    patches: tuple[tuple[Shape, Point3, float], ...]

    @classmethod
    def of(cls, feature: Feature) -> Self:
        patches = tuple((outline.wkb_hex, plane, rad) for outline, plane, rad in feature.patches)
        return cls(kind=feature.kind, outline=feature.outline.wkb_hex, patches=patches)

    def restored(self) -> Feature:
        patches = (Patch(shapely.from_wkb(wkb), plane, rad) for wkb, plane, rad in self.patches)
        return Feature(self.kind, shapely.from_wkb(self.outline), tuple(patches))


class SavedPlan(Stored):
    name: str
    floor: Shape
    rooms: tuple[tuple[RoomKind, Shape], ...]
    doorways: tuple[Shape, ...]
    shut_doors: tuple[Span, ...]
    windows: tuple[Span, ...]
    features: tuple[SavedFeature, ...] = ()
    glass: tuple[Glass, ...] = ()

    @model_serializer(mode="wrap")
    def _without_empty_terrain(self, dump: SerializerFunctionWrapHandler) -> dict[str, object]:
        """A run is resumed by its files' digest, which a flat plan thus keeps."""
        return {k: v for k, v in dump(self).items() if v or k not in ("features", "glass")}

    @classmethod
    def of(cls, plan: Plan) -> Self:
        return cls(
            name=plan.name,
            floor=plan.floor.wkb_hex,
            rooms=tuple((room.kind, room.outline.wkb_hex) for room in plan.rooms),
            doorways=tuple(doorway.wkb_hex for doorway in plan.doorways),
            shut_doors=plan.shut_doors,
            windows=plan.windows,
            features=tuple(map(SavedFeature.of, plan.terrain.features)),
            glass=plan.terrain.glass,
        )

    def restored(self) -> Plan:
        floor = shapely.from_wkb(self.floor)
        shapely.prepare(floor)
        rooms = tuple(Room(kind, shapely.from_wkb(outline)) for kind, outline in self.rooms)
        doorways = tuple(map(shapely.from_wkb, self.doorways))
        terrain = Terrain([*(feature.restored() for feature in self.features), *self.glass])
        return Plan(self.name, floor, rooms, doorways, self.shut_doors, self.windows, terrain)


class SavedObject(Stored):
    id: str
    category: str
    look: str
    box: Box


class SavedGoal(Stored):
    goal: Goal
    targets: tuple[str, ...]
    viewpoints: tuple[tuple[Point2, ...], ...] | None
    pictured: Pictured | None


class SavedEpisode(Stored):
    """It is a `Source`."""

    format: Literal[1] = 1
    name: Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
    seed: Annotated[int, Field(ge=0, lt=2**55)]
    max_ticks: Annotated[int, Field(ge=1)]
    furniture: Furniture | None
    fingerprint: str
    in_sequence: bool
    starts: Annotated[tuple[Pose, ...], Field(min_length=1)]
    goals: Annotated[tuple[SavedGoal, ...], Field(min_length=1)]
    objects: tuple[SavedObject, ...]
    plan: SavedPlan

    @classmethod
    def of(cls, name: str, staged: Staged) -> Self:
        scene, episode = staged.scene, staged.episode
        return cls(
            name=name,
            seed=staged.seed,
            max_ticks=staged.max_ticks,
            furniture=staged.furniture,
            fingerprint=fingerprint(scene),
            in_sequence=episode.in_sequence,
            starts=episode.starts,
            goals=tuple(
                SavedGoal(
                    goal=each.goal,
                    targets=tuple(thing.id for thing in each.targets),
                    viewpoints=each.viewpoints,
                    pictured=each.pictured,
                )
                for each in episode.goals
            ),
            objects=tuple(SavedObject.model_validate(vars(thing)) for thing in scene.objects),
            plan=SavedPlan.of(scene.plan),
        )

    @model_validator(mode="after")
    def _targets_exist(self) -> Self:
        if {id_ for each in self.goals for id_ in each.targets} - {o.id for o in self.objects}:
            raise ValueError("a goal's target is not among the objects")
        return self

    def stage(self) -> Staged:
        assert self.furniture
        scene = furnish(self.plan.restored(), library_of(self.furniture), self.seed)
        if fingerprint(scene) != self.fingerprint:
            raise InputError(
                f"The scene of episode {self.name} is not what it was when the episode was saved: "
                "the furniture, or the way that covey places it, has changed. Use the covey that "
                "saved it, or draw new episodes into a new folder."
            )
        things = {thing.id: thing for thing in scene.objects}
        goals = tuple(
            EpisodeGoal(
                each.goal,
                tuple(things[id_] for id_ in each.targets),
                each.viewpoints,
                each.pictured,
            )
            for each in self.goals
        )
        episode = Episode(self.starts, goals, self.in_sequence)
        return Staged(scene, Renderer(scene), episode, self.seed, self.max_ticks, self.furniture)


def fingerprint(scene: Scene) -> str:
    """Of the floor, and of each object's model, labels and place to the millimetre."""
    digest = hashlib.sha256(scene.plan.floor.wkb)
    for thing in scene.objects:
        place = [round(1000 * value) for value in (*thing.box.center, *thing.box.size, thing.yaw)]
        facts = thing.id, thing.model_id, thing.category, thing.look, len(thing.mesh), place
        digest.update(repr(facts).encode())
    return digest.hexdigest()[:16]


def saved_selection(given: Sequence[Path]) -> Selection:
    """From episode files, and folders of them."""
    episodes: dict[str, SavedEpisode] = {}
    for path in (path for each in given for path in _files_in(each)):
        saved = SavedEpisode.read(path, "episode file", _REMEDY)
        if saved.furniture is None:
            raise InputError(
                f"The episode file {path} does not hold its building. Run the file that the "
                "episode first came from."
            )
        if episodes.setdefault(saved.name, saved) != saved:
            raise InputError(
                f"--episode-file {path} is a second episode named {saved.name}. Run it apart."
            )
    content = "".join(episodes[name].model_dump_json() for name in sorted(episodes))
    digest = f"{len(episodes)} files, {hashlib.sha256(content.encode()).hexdigest()[:8]}"
    seeds = sorted(saved.seed for saved in episodes.values())
    terms = " or ".join(sorted({_terms(saved) for saved in episodes.values()}))
    caption = f"saved episode files (scene seeds {seeds[0]} to {seeds[-1]}); {terms}"
    sources = list(episodes.values())
    return Selection(
        sources,
        {"--episode-file": digest},
        caption,
        min(len(saved.starts) for saved in sources),
        most_robots=max(len(saved.starts) for saved in sources),
        most_ticks=max(s.max_ticks * (len(s.goals) if s.in_sequence else 1) for s in sources),
    )


def _terms(saved: SavedEpisode) -> str:
    """What makes an episode easier or harder, so that a rerun's report owns up to it too."""
    given = "given" if any(each.goal.category for each in saved.goals) else "not given"
    each_goal = " a goal, in sequence" if saved.in_sequence else ""
    return f"furniture: {saved.furniture}, category {given}, {saved.max_ticks} ticks{each_goal}"


def _files_in(path: Path) -> list[Path]:
    if (path / "episodes").is_dir():  # a benchmark's whole folder
        path /= "episodes"
    if not (paths := files_in(path, ".json") if path.is_dir() else [path]):
        raise InputError(f"--episode-file {path} holds no .json files. Check the path.")
    return paths
