"""The mapping benchmark's yardsticks: OctoMap's voxels, the rivals' maps, and the bytes."""

import numpy as np
import pytest

from covey.bench.mapping.agreement import Agreement, read_octree
from covey.bench.mapping.mappers import Covey, OctoMap, Open3D
from covey.bench.mapping.race import Entrant, race
from covey.bench.mapping.traffic import sent_at_once
from covey.comms.records import compress
from covey.core.camera import Frame, Intrinsics
from covey.core.geometry import Pose
from covey.core.sensors import Camera
from covey.deploy.recordings import open_recording
from covey.mapping.blocks import FREE, OCCUPIED, voxel_of

LENS = Intrinsics(160, 120, 100.0, 100.0, 79.9, 59.9)


def wall(away_m):
    depth_m = np.full((LENS.height, LENS.width), away_m, np.float32)
    rgb = np.zeros((*depth_m.shape, 3), np.uint8)
    return Frame(rgb, depth_m, LENS, Camera().world_from_camera(Pose(-0.987, 0.013, 0.0)))


def fed(mapper, *frames):
    for frame in frames:
        mapper.step(frame)()
    return mapper


def growing(*frames):
    mapper = Covey(5.0)
    return (fed(mapper, frame).voxels for frame in frames)


def test_an_octree_is_read_as_octomap_itself_looks_voxels_up(tmp_path):
    pyoctomap = pytest.importorskip("pyoctomap")
    (tmp_path / "map.bt").write_bytes(file := fed(OctoMap(5.0), wall(2.0)).file())
    tree, voxels = pyoctomap.OcTree(0.05), read_octree(file)
    tree.readBinary(str(tmp_path / "map.bt"))
    hit = np.unique(voxel_of(wall(2.0).points().reshape(-1, 3)), axis=0)
    np.testing.assert_array_equal(np.unique(voxels[OCCUPIED], axis=0), hit)
    assert len(np.unique(voxels[FREE], axis=0)) == pytest.approx(40 * len(hit) / 3, rel=0.1)
    for state in (FREE, OCCUPIED):
        for centre in (voxels[state][::97] + 0.5) * 0.05:
            assert tree.isNodeOccupied(tree.search(centre)) == (state == OCCUPIED)


@pytest.mark.parametrize(("ours_m", "recall", "nearby"), [(2.0, 1, 1), (2.05, 0, 1), (2.1, 0, 0)])
def test_only_the_very_same_voxel_agrees(ours_m, recall, nearby):
    pytest.importorskip("pyoctomap")
    ours, theirs = fed(Covey(5.0), wall(ours_m)), fed(OctoMap(5.0), wall(2.0))
    found = Agreement.of(ours.voxels, theirs.file())
    assert found.occupied_recall == found.occupied_precision == pytest.approx(recall, abs=0.02)
    assert found.occupied_recall_within_a_voxel == pytest.approx(nearby, abs=0.02)
    assert 0.85 < found.free_recall <= 1


def test_open3d_is_given_the_pose_and_units_that_put_its_surface_on_the_wall():
    grid = fed(Open3D(5.0), wall(2.0))._grid
    points = grid.extract_point_cloud(weight_threshold=0.5).point.positions.numpy()
    assert len(points) > 2000
    np.testing.assert_allclose(points[:, 0], 1.013, atol=0.01)


def test_traffic_counts_each_changed_voxel_once_and_the_framing_too():
    (voxels,) = growing(wall(2.0))
    known = np.count_nonzero(voxels.codes(np.full(3, -100), np.full(3, 100)))
    tiles_bytes = sum(len(compress(payload)) for _, payload in voxels.take_changes())
    once, twice = sent_at_once(growing(wall(2.0))), sent_at_once(growing(wall(2.0), wall(2.0)))
    assert once.changed_voxels == twice.changed_voxels == known
    assert tiles_bytes < once.sent_bytes == twice.sent_bytes < 2 * tiles_bytes


def test_the_race_goes_on_without_rivals():
    results = race([wall(2.0)], 5.0, absent=(Entrant.OCTOMAP, Entrant.OPEN3D))
    assert [*results] == ["covey"]
    assert all(each.agreement is None and each.size_bytes > 0 for each in results.values())


def test_real_frames_agree_with_octomap_and_are_cheap_to_share(public_data):
    pytest.importorskip("pyoctomap")
    frames = [*open_recording(public_data / "home-rgbd", (518, 519, 325.5, 253.5), 1000)]
    ours, theirs = fed(Covey(5.0), *frames), fed(OctoMap(5.0), *frames)
    found, traffic = Agreement.of(ours.voxels, theirs.file()), sent_at_once(growing(*frames))
    assert found.occupied_recall >= 0.99
    assert found.occupied_precision >= 0.9
    assert found.free_recall >= 0.8
    assert traffic.sent_bytes <= traffic.listed_bytes / 5
