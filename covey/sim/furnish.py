"""What goes in each kind of room."""

from collections.abc import Callable

import numpy as np

from covey.core.errors import InputError
from covey.sim.decorator import Decorator
from covey.sim.floor import Plan, RoomKind
from covey.sim.layout import Layout
from covey.sim.library import Library
from covey.sim.scene import Scene

_FEWEST_OBJECTS = 45
_MOST_ROOMS = 16
_ESSENTIALS: dict[str, RoomKind] = {"toilet": "bathroom", "refrigerator": "kitchen"}
_ORNAMENTS = "vase|lamp|flowers|candle|clock|radio|picture frame|cactus|camera|stereo|gift box"
_TABLEWARE = "fruit bowl|bottle|wine bottle|teapot|cup|flowers|cake|bowl|vase|bread"
_KITCHENWARE = (
    "coffee machine|toaster|kettle|blender|knife block|stand mixer|pot|kitchen scale|paper towel"
    "|milk carton"
)
_TOYS = "teddy bear|toy car|toy train|doll|toy plane|soccer ball|basketball"
_SURFACES = ("dresser", "desk", "dining table", "coffee table", "tv stand", "kitchen cabinet")


def furnish(plan: Plan, library: Library, seed: int) -> Scene:
    rng = np.random.default_rng([seed, *b"furnish"])
    layout = Layout(plan)
    # Spare rooms are the ones left bare in a building too large to furnish whole.
    chosen = sorted(plan.rooms, key=lambda room: (room.kind == "room", rng.random()))[:_MOST_ROOMS]
    largest_first = sorted(chosen, key=lambda room: -room.outline.area)
    rooms = [Decorator(layout, room, library, rng) for room in largest_first]

    for category, kind in _ESSENTIALS.items():
        fitting_first = sorted(rooms, key=lambda each: each.room.kind != kind)
        if not any(room.against_wall(category) for room in fitting_first):
            raise InputError(
                f"The plan {plan.name} has no room for a {category} with a way to it. Check that "
                "it is in metres, or give a larger one."
            )
    has_living_room = any(room.kind.startswith("living") for room in plan.rooms)
    for room in rooms:
        stands_in = not has_living_room and room is rooms[0] and room.room.kind == "room"
        _RECIPES["living_dining" if stands_in else room.room.kind](room)
    _top_up(layout, rooms, rng)
    return Scene(plan, (piece.thing for piece in layout.pieces))


def _bathroom(room: Decorator) -> None:
    if not room.has("toilet"):
        room.against_wall("toilet")
    room.against_wall("sink")
    if room.count("bathtub") == 0:
        room.against_wall("bathtub")
    if room.count("washing machine") == 0:
        room.against_wall("washing machine")
    room.hang("towel", 0.7)
    room.against_wall("laundry basket|trash can")


def _bedroom(room: Decorator) -> None:
    bed = room.against_wall("bed")
    for category in ("lamp", "clock|book|picture frame|telephone"):
        room.put_on(room.beside(bed, "nightstand"), category)
    room.against_wall("wardrobe")
    room.put_on(room.against_wall("dresser"), _ORNAMENTS, "handbag|hat|fan|teddy bear|vase")
    room.against_wall("armchair|chair|suitcase|plant|floor lamp")
    if room.maybe(0.4):
        room.hang("radiator", 0.12)


def _childs_room(room: Decorator) -> None:
    room.against_wall("crib|bunk bed|bed")
    room.put_on(room.against_wall("dresser|desk"), _TOYS, _TOYS, "lamp")
    room.against_wall("rocking horse|dollhouse|tricycle")
    room.against_wall("wardrobe|bookcase")
    room.against_wall("chair|backpack|guitar|bean bag")


def _study(room: Decorator) -> None:
    desk = room.against_wall("desk") or room.against_wall("dining table")
    _ = room.before(desk, "office chair", -0.1, 0.05) or room.before(desk, "chair", -0.1)
    room.put_on(desk, "laptop|computer", "lamp", "telephone|cup|book|cactus")
    room.beside(desk, "trash can")
    room.put_on(room.against_wall("filing cabinet|dresser"), "printer", _ORNAMENTS)
    room.against_wall("bookcase")
    room.against_wall("exercise bike|treadmill|piano|guitar|armchair|sofa|whiteboard")
    room.against_wall("plant|floor lamp|briefcase")
    if room.maybe(0.4):
        room.hang("dartboard", 1.2)


def _spare_room(room: Decorator) -> None:
    """Plans often say only "room", so give the flat first what it lacks."""
    if room.count("bed") == 0:
        _bedroom(room)
    elif room.count("desk") == 0 and room.maybe(0.8):
        _study(room)
    else:
        (_bedroom, _childs_room, _childs_room, _study)[room.rng.integers(4)](room)


def _corridor(room: Decorator) -> None:
    room.put_on(room.against_wall("dresser|bench"), _ORNAMENTS, "handbag|hat|helmet|telephone")
    room.against_wall("plant|suitcase|backpack|umbrella|stroller|wheelchair")


def _kitchen(room: Decorator) -> None:
    units = ("kitchen cabinet", "kitchen sink", "stove", "kitchen cabinet", "kitchen cabinet")
    loads = [("microwave|toaster oven",), (_KITCHENWARE, _KITCHENWARE), (_KITCHENWARE, _TABLEWARE)]
    for unit in room.in_a_row(units, after="refrigerator"):
        if unit.model.category == "stove":
            room.hang("range hood", 1.55, over=unit)
        else:
            room.hang("wall cabinet", 1.45, over=unit)
        if unit.model.category == "kitchen cabinet":
            room.put_on(unit, *loads.pop(0))
    if room.room.outline.area > 9:
        room.put_on(room.table_with_chairs("dining table", 2), _TABLEWARE)
    room.against_wall("trash can")
    room.against_wall("stool|high chair")


def _living_room(room: Decorator) -> None:
    sofa = room.against_wall("sofa")
    stand = room.against_wall("tv stand", facing=sofa) or room.against_wall("dresser", facing=sofa)
    room.put_on(stand, "television")
    room.put_on(
        room.before(sofa, "coffee table", 0.7, 0.3), _TABLEWARE, "book|laptop|candle|chessboard"
    )
    room.before(sofa, "rug", 0.05)
    room.beside(sofa, "floor lamp|plant")
    if room.room.kind != "living_room" or room.count("dining table") == 0:
        table = room.table_with_chairs("dining table", int(room.rng.integers(3, 6)))
        room.put_on(table, _TABLEWARE, _TABLEWARE)
    room.against_wall("armchair")
    room.against_wall("bookcase")
    room.against_wall("piano|fireplace|guitar|christmas tree|bean bag")
    room.put_on(room.against_wall("dresser"), _ORNAMENTS, _ORNAMENTS)
    room.against_wall("plant")
    room.hang("radiator", 0.12)


def _storeroom(room: Decorator) -> None:
    room.against_wall("washing machine|bookcase")
    room.put_on(room.against_wall("cardboard box|crate|barrel"), "spray bottle")
    for _ in range(2):
        room.against_wall("ladder|broom|suitcase|bicycle|basket|fire extinguisher")


def _top_up(layout: Layout, rooms: list[Decorator], rng: np.random.Generator) -> None:
    """A small flat, or a small library, falls short: add odds and ends until it does not."""
    lived_in = [room for room in rooms if room.room.kind != "bathroom"] or rooms
    for attempt in range(3 * _FEWEST_OBJECTS):
        if len(layout.pieces) >= _FEWEST_OBJECTS:
            return
        room = lived_in[attempt % len(lived_in)]
        surfaces = [
            piece
            for piece in layout.pieces
            if piece.room is room.room and piece.model.category in _SURFACES
        ]
        if surfaces and room.maybe(0.6):
            room.put_on(surfaces[rng.integers(len(surfaces))], _ORNAMENTS)
        else:
            room.against_wall("chair|plant|dresser|stool|bookcase")


_RECIPES: dict[RoomKind, Callable[[Decorator], None]] = {
    "bathroom": _bathroom,
    "bedroom": _bedroom,
    "corridor": _corridor,
    "kitchen": _kitchen,
    "living_dining": _living_room,
    "living_room": _living_room,
    "room": _spare_room,
    "storeroom": _storeroom,
}
