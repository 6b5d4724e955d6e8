"""Our own scenes in other people's forms: GLB files, and HM3D-M3 and GOAT-Bench episodes.

It uses none of the readers' code, so that their mistakes cannot cancel out.
"""

import gzip
import json
import math

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from covey.core.geometry import Pose
from covey.sim.geodesics import geodesics_of
from covey.sim.meshes import Mesh
from covey.sim.viewpoints import Views


def y_up(points):
    x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)
    return np.stack([x, z, -y], axis=-1)


def block(x0, y0, z0, x1, y1, z1):
    return trimesh.creation.box(bounds=[(x0, y0, z0), (x1, y1, z1)])


def walls(x, y, z=0.0):
    sides = ((-0.1, 0, 0, y), (x, 0, x + 0.1, y), (0, -0.1, x, 0), (0, y, x, y + 0.1))
    return [block(x0, y0, z - 0.2, x1, y1, z + 2.6) for x0, y0, x1, y1 in sides]


def room(x, y, z=0.0):
    return [block(0, 0, z - 0.2, x, y, z), *walls(x, y, z), block(0, 0, z + 2.5, x, y, z + 2.6)]


def whole(scene):
    return Mesh.joined([scene.shell, *(thing.mesh for thing in scene.objects)])


def surfaces(mesh, up="y", height_m=0.0):
    """A trimesh for each material."""
    corners = mesh.corners + np.array([0, 0, height_m])
    corners = y_up(corners) if up == "y" else corners
    for index in np.unique(mesh.material_index):
        own, material = mesh.material_index == index, mesh.materials[index]
        paint = PBRMaterial(
            baseColorFactor=[*np.power(material.colour, 2.2), 1.0],
            baseColorTexture=None
            if material.texture is None
            else Image.fromarray(material.texture),
        )
        yield trimesh.Trimesh(
            corners[own].reshape(-1, 3),
            np.arange(3 * own.sum()).reshape(-1, 3),
            visual=TextureVisuals(mesh.uvs[own].reshape(-1, 2), paint),
            process=False,
        )


def write_glb(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(trimesh.Scene(list(parts)).export(file_type="glb"))
    return path


def turned(yaw, pitch_rad=0.0):
    """As Habitat's quaternion, x, y, z, w. Its zero faces our +y, and our pitch is downward."""
    turn, tilt = (yaw - math.pi / 2) / 2, -pitch_rad / 2
    cos, sin = math.cos, math.sin
    return [
        cos(turn) * sin(tilt),
        sin(turn) * cos(tilt),
        -sin(turn) * sin(tilt),
        cos(turn) * cos(tilt),
    ]


class Exporter:
    """Of a scene whose floor is put at `height_m`."""

    def __init__(self, scene, renderer, scene_id, height_m):
        self._scene, self._scene_id, self._height_m = scene, scene_id, height_m
        self._views, self._places = Views(scene, renderer), geodesics_of(scene)

    def hm3d_m3(self, episode, episode_id):
        return {
            "episode_id": episode_id,
            "scene_id": self._scene_id,
            "agents": [self._start(pose) for pose in episode.starts],
            "goals_set": [self._m3_goal(each) for each in episode.goals],
            "success_distance": 1.0,
        }

    def goat(self, episode):
        goals, tasks = {}, []
        for each in episode.goals:
            thing = each.targets[0]
            key = f"{self._scene_id.split('/')[-1]}_{thing.category}"
            goals[key] = [self._goat_goal(other, each.goal.text) for other in self._kin(thing)]
            tasks.append(
                {
                    "category": [thing.category, "object", None],
                    "description": [thing.category, "description", thing.id],
                    "photo": [thing.category, "image", thing.id, 0],
                }[each.goal.kind]
            )
        fields = {"episode_id": 0, "scene_id": self._scene_id, "tasks": tasks}
        return {"episodes": [fields | self._start(episode.starts[0])], "goals": goals}

    def _m3_goal(self, wanted):
        thing, goal = wanted.targets[0], wanted.goal
        reach = [point for target in wanted.targets for point in self._viewpoints(target)]
        return {
            "modality": {"category": "ON", "photo": "IIN", "description": "TN"}[goal.kind],
            "object_category": thing.category.replace(" ", "_"),
            **self._instance(thing),
            "rep_point": reach[0],
            "reach_points": reach,
            "iin_viewpoint": {"position": reach[0], "rotation": turned(0)},
            "tn_text": goal.text if goal.kind == "description" else None,
            "distractors": [self._instance(each) for each in self._kin(thing) if each != thing],
        }

    def _goat_goal(self, thing, text):
        x, y = self._places.xy[self._views.viewpoints(thing)[0]]
        pitch_rad = math.atan2(1.2 - thing.box.center[2], math.dist((x, y), thing.box.xy))
        picture = {
            "position": self._point(x, y, 1.2),
            "rotation": turned(Pose(x, y, 0).bearing_to(thing.box.xy), pitch_rad),
            "hfov": 90,
            "image_dimensions": [240, 320],
        }
        return {
            "object_category": thing.category,
            **self._instance(thing),
            "view_points": [{"agent_state": {"position": p}} for p in self._viewpoints(thing)],
            "children_object_categories": [],
            "lang_desc": text,
            "image_goals": [picture],
        }

    def _kin(self, thing):
        return [other for other in self._scene.objects if other.category == thing.category]

    def _instance(self, thing):
        return {"object_id": thing.id, "position": self._point(*thing.box.center)}

    def _viewpoints(self, thing):
        return [self._point(*xy) for xy in self._places.xy[self._views.viewpoints(thing)]]

    def _start(self, pose):
        return {"start_position": self._point(*pose.xy), "start_rotation": turned(pose.yaw)}

    def _point(self, x, y, z=0.15):
        """By default on Habitat's navigation mesh, which floats over the floor."""
        return y_up((x, y, z + self._height_m)).tolist()


def write_episodes(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path
