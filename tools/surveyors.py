"""Stand-ins for a team that has been all over a building, which a simulation takes hours to do.

They are real peers on Zenoh, with the usual budget. Their tiles and objects are made from the
scene's own surfaces. They drive in circles, and acknowledge stops.
"""

import asyncio
import math
import socket
import time
from collections import defaultdict
from contextlib import AsyncExitStack

import numpy as np
import shapely
import trimesh
from scipy.cluster.vq import kmeans2

from covey.agent.config import Team
from covey.agent.knowledge import Address, Knowledge
from covey.agent.radio import Radio
from covey.agent.team_link import connect_team
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.intents import Intent
from covey.coordination.notes import STOPPED, encode
from covey.coordination.reports import Report
from covey.coordination.tactics import Tactics
from covey.core.sensors import Camera
from covey.mapping import blocks
from covey.mapping.tiles import encode_tile, name_of
from covey.models.catalogue import MODELS
from covey.perception import records as objects
from covey.sim.floor import CEILING_M

FRAME = "map"
TILE_M = blocks.TILE * blocks.VOXEL_M
SAMPLES_PER_M2, NOISE_M = 1500, 0.012  # which makes surfaces about two voxels thick
OVERLAP_M = 3.0
STEP_S = 0.1
OFFSETS = blocks.BLOCK_CORNERS[:, None] + blocks.VOXEL_OFFSETS


def tiles_of(scene, rng):
    """Each tile's payload by its key, and the number of occupied voxels."""
    tiles = defaultdict(lambda: np.zeros((blocks.TILE,) * 3, bool))
    near_floor = scene.plan.floor.buffer(0.1)
    shapely.prepare([near_floor, scene.plan.floor])
    for mesh in (scene.shell, *(thing.mesh for thing in scene.objects)):
        surface = trimesh.Trimesh(**trimesh.triangles.to_kwargs(mesh.corners), process=False)
        count = math.ceil(surface.area * SAMPLES_PER_M2)
        points, _ = trimesh.sample.sample_surface(surface, count, seed=0)
        points = points[shapely.contains_xy(near_floor, *points[:, :2].T)]
        keys, within = np.divmod(blocks.voxel_of(rng.normal(points, NOISE_M)), blocks.TILE)
        for rows in trimesh.grouping.group_rows(keys):
            tiles[tuple(keys[rows[0]].tolist())][tuple(within[rows].T)] = True
    payloads = {}
    for key, occupied in tiles.items():
        x, y, z = np.moveaxis((OFFSETS + np.multiply(key, blocks.TILE) + 0.5), -1, 0)
        is_free = shapely.contains_xy(scene.plan.floor, x * blocks.VOXEL_M, y * blocks.VOXEL_M)
        is_free &= (z > 0) & (z * blocks.VOXEL_M < CEILING_M)
        codes = np.where(occupied[*np.moveaxis(OFFSETS, -1, 0)], blocks.OCCUPIED, is_free)
        payloads[key] = encode_tile(codes.astype(np.uint16))
    return payloads, sum(int(each.sum()) for each in tiles.values())


def instance_of(thing, rng):
    embeddings = {m.name: objects.pack_embedding(rng.normal(size=m.dimensions)) for m in MODELS}
    record = objects.InstanceRecord(
        embeddings=embeddings,
        center=tuple(map(float, thing.box.center)),
        size=tuple(map(float, thing.box.size)),
        seen_from=(thing.box.center[0] + 1.0, thing.box.center[1] + 1.0),
        label=thing.category,
        gain=1.0,
        bias=0.0,
        score=0.6,
        hits=5.0,
        misses=0.0,
        check_quality=0.8,
    )
    return objects.encode(record)


def survey(scene, robots):
    """For each robot its base and its records, nearest first. And the number of voxels."""
    rng = np.random.default_rng(0)
    tiles, voxels = tiles_of(scene, rng)
    finds = [
        *(((np.add(key[:2], 0.5) * TILE_M), Stream.VOXELS, name_of(key), payload)
          for key, payload in tiles.items()),
        *((thing.box.xy, Stream.OBJECTS, f"object/{n}", instance_of(thing, rng))
          for n, thing in enumerate(scene.objects)),
    ]  # fmt: skip
    places = np.array([place for place, *_ in finds])
    bases, _ = kmeans2(places, robots, minit="++", seed=0)
    away_m = np.linalg.norm(places - bases[:, None], axis=2)
    is_theirs = away_m < away_m.min(axis=0) + OVERLAP_M
    shares = [
        (base.tolist(), [finds[n][1:] for n in np.argsort(metres) if is_its[n]])
        for base, metres, is_its in zip(bases, away_m, is_theirs, strict=True)
    ]
    return shares, voxels


class Surveyor:
    def __init__(self, name, team, base, finds):
        self.name, self.team, self.base, self.unshared = name, team, base, list(finds)
        self.replica = Replica(name, 1, team.budget_bytes_per_s)
        self.known = Knowledge(name, team, FRAME, Camera().range_m, Tactics(shared_map=False))
        self.radio = Radio(self.replica, self.known)
        self.stopped_s = {}  # the time of day at which it heard each stop
        self.records_per_s = 0.0
        self.driven_m = self._due = self._reported_s = 0.0

    def share(self, count):
        for stream, name, payload in self.unshared[:count]:
            self._write(stream, name, payload)
        del self.unshared[:count]

    def step(self, transport, now_s):
        self.radio.listen(transport.drain(), now_s)
        stops = self.known.board.orders.holding(self.name)
        for stop in stops:
            self.stopped_s.setdefault(stop.id, time.time())
        self.driven_m += 0 if stops else 0.5 * STEP_S
        count, self._due = divmod(self._due + self.records_per_s * STEP_S, 1)
        self.share(int(count))
        if now_s > self._reported_s + 1:
            self._reported_s = now_s
            self._write(Stream.JOURNAL, "report", encode(self._report(now_s)))
        intent = Intent(
            frame=FRAME,
            at=self._ahead(0),
            heading_for=self._ahead(0.1),
            radius_m=0.2,
            height_m=0.6,
            speed_mps=0.5,
            state="exploring",
            path=[self._ahead(0.3 * n) for n in range(12)],
            driven_m=self.driven_m,
            paused=STOPPED if stops else None,
            heeds=self.known.board.latest_orders,
            time_s=now_s,
        )
        for packet in self.radio.speak(intent, now_s):
            transport.send(packet)

    def _ahead(self, metres, radius_m=2.0):
        angle = (self.driven_m + metres) / radius_m
        return self.base[0] + radius_m * math.cos(angle), self.base[1] + radius_m * math.sin(angle)

    def _report(self, now_s):
        return Report(
            time_s=now_s,
            why="a stand-in, which drives in circles",
            goals={},
            frontiers=[(*self._ahead(5.0 * n, radius_m=9.0), 1 / n) for n in range(1, 11)],
            battery=None,
            sent_bytes_per_s=0.0,
            neighbours=(),
            troubles=(),
        )

    def _write(self, stream, name, payload):
        self.replica.write(stream, Address(self.team.mission, FRAME, name).key, payload)


def team_of(shares, mapped):
    """Robots that all hold the first `mapped` share of each one's records."""
    endpoints = [f"tcp/127.0.0.1:{_free_port()}" for _ in shares]
    robots = [
        Surveyor(f"r{n}", Team(name="survey", listen=[endpoints[n]], connect=endpoints[:n]), *share)
        for n, share in enumerate(shares)
    ]
    for robot in robots:
        robot.share(round(mapped * len(robot.unshared)))
    for author, saved in [(robot, robot.replica.take_unsaved()) for robot in robots]:
        for robot in robots:
            if robot is not author:
                robot.replica.restore(saved)
    return robots, endpoints


async def run(robots, is_over):
    async with AsyncExitStack() as stack:
        links = [await stack.enter_async_context(connect_team(r.team, r.name)) for r in robots]
        while not is_over():
            began_s = time.monotonic()
            for robot, link in zip(robots, links, strict=True):
                robot.step(link, time.monotonic())
            await asyncio.sleep(began_s + STEP_S - time.monotonic())


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
