"""The team and its map in 3D."""

from collections.abc import Collection, Sequence
from typing import get_args

import numpy as np
import viser

from covey.console.scene.clouds import Clouds, corners_of
from covey.console.scene.framing import Framing
from covey.console.scene.markers import Layer, markers
from covey.console.scene.painting import Colouring
from covey.console.scene.palette import BACKGROUND, Palette
from covey.console.scene.shapes import Canvas, Label
from covey.core.geometry import Point2
from covey.team.snapshot import Snapshot, TeamMap

LAYERS: tuple[Layer, ...] = get_args(Layer)

_GROUND_SLACK_M = 0.3  # by which the ground may change before the map is cut anew


class Scene:
    """Settings take effect when it is next shown. Show it from one thread."""

    def __init__(self, server: viser.ViserServer) -> None:
        self.colouring: Colouring = "robot"
        self.layers: Collection[Layer] = set(LAYERS) - {"names"}
        self.cut_m = 1.3  # how far above the floor the map is cut away
        self.palette = Palette()
        self.labels: dict[str, Label] = {}  # as last shown
        self._server = server
        self._canvas = Canvas(server.scene)
        self._clouds = Clouds(server.scene, self.palette)
        self._framing = Framing(server)
        self._ground_m = np.zeros(2)  # the lowest and the highest that robots stand on
        self._robots_at: list[Point2] = []
        server.scene.set_background_image(np.array([[BACKGROUND]], np.uint8), format="png")
        server.scene.configure_environment_map(None)
        server.scene.configure_default_lights(cast_shadow=False)
        server.scene.add_light_hemisphere("/sky", ground_color=(90, 90, 90), intensity=2.2)

    def show(self, snapshot: Snapshot) -> None:
        self._robots_at = [robot.pose.xy for robot in snapshot.robots if robot.pose]
        if grounds_m := [robot.ground_m for robot in snapshot.robots if robot.pose]:
            ground_m = np.array([min(grounds_m), max(grounds_m)])
            if abs(ground_m - self._ground_m).max() > _GROUND_SLACK_M:
                self._ground_m = ground_m
        marked = markers(snapshot, self.layers, self.palette).items()
        self.labels = {key: each for key, each in marked if isinstance(each, Label)}
        with self._server.atomic():
            self._canvas.show({key: each for key, each in marked if not isinstance(each, Label)})

    def show_map(self, team_map: TeamMap) -> bool:
        """A large change takes several calls. True once all of it is drawn."""
        floor_m, top_m = float(self._ground_m[0]), float(self._ground_m[1]) + self.cut_m
        corners = [corners_of(each)[:, :2] for each in team_map.pieces.values() if len(each.points)]
        if len(places := np.concatenate([*corners, np.reshape(self._robots_at, (-1, 2))])):
            low, high = np.floor(2 * places.min(axis=0)) / 2, np.ceil(2 * places.max(axis=0)) / 2
            self._framing.follow(np.append(low, floor_m), np.append(high, top_m))
        shown = team_map if "map" in self.layers else TeamMap(team_map.voxel_m, {})
        return self._clouds.show(shown, self.colouring, floor_m, top_m)

    def frame_all(self, client: viser.ClientHandle | None = None) -> None:
        """Bring the whole map into one browser's view, or every browser's, and keep it there."""
        for each in [client] if client else self._server.get_clients().values():
            self._framing.reset(each)

    def floor_point(self, origin: Sequence[float], direction: Sequence[float]) -> Point2 | None:
        """Where a click's ray meets the floor. None if it points at the sky."""
        drop_m = self._ground_m.mean() - origin[2]
        if drop_m * direction[2] <= 0:
            return None
        x, y, _ = np.add(origin, np.multiply(direction, drop_m / direction[2]))
        return float(x), float(y)
