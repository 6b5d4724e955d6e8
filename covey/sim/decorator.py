"""The moves that a room is furnished with. Each does nothing where the thing does not fit."""

import math
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from covey.sim import spots
from covey.sim.floor import CEILING_M, Room
from covey.sim.layout import Layout, Piece, Spot, rectangle
from covey.sim.library import Library, Model

_MODELS_TRIED = 3


class Decorator:
    """Furnishes one room. Wherever it takes a category, "desk|dresser" means either."""

    def __init__(
        self, layout: Layout, room: Room, library: Library, rng: np.random.Generator
    ) -> None:
        self.room, self.rng = room, rng
        self._layout, self._library = layout, library

    def maybe(self, chance: float) -> bool:
        return self.rng.random() < chance

    def count(self, category: str) -> int:
        """How many the whole flat has so far."""
        return sum(piece.model.category == category for piece in self._layout.pieces)

    def has(self, category: str) -> list[Piece]:
        """Those that this room has so far."""
        here = (piece for piece in self._layout.pieces if piece.room is self.room)
        return [piece for piece in here if piece.model.category == category]

    def against_wall(self, category: str, facing: Piece | None = None) -> Piece | None:
        def candidates(model: Model) -> list[Spot]:
            found = self._along_walls(model)
            if facing is not None:
                across = facing.offset(3.0)
                found.sort(key=lambda spot: math.dist(spot.pose.xy, across.xy))
            return found

        return self._place(category, candidates)

    def in_a_row(self, categories: Iterable[str], after: str) -> list[Piece]:
        """Shoulder to shoulder along the walls, going on elsewhere when a wall runs out."""
        row = self.has(after)

        def candidates(model: Model) -> list[Spot]:
            next_to_row = [spot for piece in row[::-1] for spot in spots.beside(piece, model)]
            return next_to_row + self._along_walls(model)

        for category in categories:
            if piece := self._place(category, candidates):
                row.append(piece)
        return row

    def beside(self, neighbour: Piece | None, category: str) -> Piece | None:
        if neighbour is None:
            return None
        return self._place(category, lambda model: spots.beside(neighbour, model), False)

    def before(self, host: Piece | None, category: str, *gaps_m: float) -> Piece | None:
        """Facing `host`. A negative gap tucks it under."""
        if host is None:
            return None
        return self._place(
            category, lambda model: spots.before(host, model, gaps_m, math.pi), False, host
        )

    def table_with_chairs(self, category: str, chairs: int) -> Piece | None:
        def candidates(model: Model) -> list[Spot]:
            half_m = model.depth_m / 2 + 0.5
            roomy = (
                spot
                for spot in spots.in_the_open(self._layout.plan, self.room, self.rng)
                for outline in [rectangle(spot.pose, -half_m, half_m, model.width_m + 0.1)]
                if self.room.outline.contains(outline)
                and not self._layout.collides(model, spot, outline, None)
            )
            return [*roomy, *self._along_walls(model)]

        table = self._place(category, candidates, needs_access=False)
        if table is not None:
            for chair in self._models("chair")[:1]:
                seats = iter(spots.around(table, chair, self.rng))
                for _ in range(chairs):
                    self._layout.place(chair, self.room, seats, False, table)
        return table

    def hang(self, category: str, elevation_m: float, over: Piece | None = None) -> Piece | None:
        def candidates(model: Model) -> list[Spot]:
            lowered_m = min(elevation_m, CEILING_M - 0.1 - model.height_m)
            if over is not None:
                return spots.above(over, model, lowered_m)
            return self._along_walls(model, lowered_m)

        return self._place(category, candidates, needs_access=False)

    def put_on(self, host: Piece | None, *categories: str) -> None:
        if host is not None:
            for category in categories:
                any(self._put_on(host, model) for model in self._models(category))

    def _put_on(self, host: Piece, model: Model) -> bool:
        top = host.outline.buffer(0.03, join_style="mitre").intersection(self._layout.plan.floor)
        relief = host.thing.relief
        for spot in spots.on_top(host, model, self.rng):
            outline = rectangle(spot.pose, -model.depth_m / 2, model.depth_m / 2, model.width_m)
            if (
                top.contains(outline)
                and not self._layout.collides(model, spot, outline, host)
                and not relief.rises_within(outline, spot.elevation_m + 0.03)
            ):
                self._layout.add(model, self.room, spot)
                return True
        return False

    def _along_walls(self, model: Model, elevation_m: float = 0.0) -> list[Spot]:
        return spots.along_walls(self._layout.plan, self.room, model, self.rng, elevation_m)

    def _models(self, category: str) -> list[Model]:
        """A few at random, those that the flat has least of first, and last the smallest."""
        models = [model for name in category.split("|") for model in self._library.of(name)]
        if not models:
            return []
        used = Counter(piece.model for piece in self._layout.pieces)
        variants = Counter(model.category for model in models)
        # Dividing by an exponential's rate gives each category the same chance of coming first.
        drawn = sorted(
            models, key=lambda model: (used[model], self.rng.exponential(variants[model.category]))
        )
        smallest = min(models, key=lambda model: model.depth_m * model.width_m)
        return list(dict.fromkeys([*drawn[:_MODELS_TRIED], smallest]))

    def _place(
        self,
        category: str,
        candidates: Callable[[Model], list[Spot]],
        needs_access: bool = True,
        under: Piece | None = None,
    ) -> Piece | None:
        for model in self._models(category):
            if piece := self._layout.place(
                model, self.room, candidates(model), needs_access, under
            ):
                return piece
        return None
