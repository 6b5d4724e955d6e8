import math
from dataclasses import replace

import numpy as np
import pytest

from covey.bench.search import match
from covey.bench.search.contenders import read_contenders
from covey.bench.search.imported import imported_selection
from covey.core.camera import Intrinsics, base_from_camera
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.core.goals import decode_jpeg
from covey.deploy.provenance import was_modelled
from covey.sim.episodes import draw_episode
from covey.sim.floor import single_room
from covey.sim.furnish import furnish
from covey.sim.habitat.fitting import Skip
from covey.sim.habitat.tasks import camera_of, start_of
from covey.sim.props import prop_library
from covey.sim.referee import Referee
from covey.sim.render import Renderer
from tests.scripted import BlindWorker
from tests.sim.exporting import Exporter, block, room, surfaces, whole, write_episodes, write_glb

SCENE_ID = "hm3d/val//00801-home/home.basis.glb"
HALF = math.sqrt(0.5)


@pytest.mark.parametrize(
    ("rotation", "yaw_deg"),
    [
        ((0, 0, 0, 1), 90),  # along Habitat's -z
        ((0, HALF, 0, HALF), 180),  # a quarter turn to the left, along its -x
        ((0, -HALF, 0, HALF), 0),
        ((0, 1, 0, 0), -90),
    ],
)
def test_a_start_comes_into_our_axes(rotation, yaw_deg):
    position, yaw = start_of((1, 2, 3), rotation)
    assert position == (1, -3, 2)
    assert math.remainder(yaw - math.radians(yaw_deg), math.tau) == pytest.approx(0, abs=1e-9)


def test_a_camera_comes_into_our_axes():
    """Turned about its x by -90°, it looks down, and the top of its picture is our +y."""
    expected = [[1, 0, 0, 1], [0, -1, 0, -3], [0, 0, -1, 2], [0, 0, 0, 1]]
    assert camera_of((1, 2, 3), (-HALF, 0, 0, HALF)) == pytest.approx(np.array(expected))


@pytest.fixture(scope="module")
def hm3d(tmp_path_factory):
    """Two storeys with z up, as HM3D's are. Upstairs is 8 m by 4 m, and split by a low wall."""
    folder = tmp_path_factory.mktemp("hm3d")
    upstairs = *room(8, 4, z=3), block(6, 0, 3, 6.1, 4, 3.3), block(4.8, 2.8, 3, 5.2, 3.2, 3.8)
    write_glb(folder / "00801-home" / "home.glb", *room(8, 4), *upstairs)
    (folder / "00801-home" / "home.basis.glb").write_bytes(b"")
    return folder


def m3_goal(**fields):
    """The block upstairs, in Habitat's axes."""
    return {
        "modality": "ON",
        "object_category": "tv_monitor",
        "position": [5, 3.4, -3],
        "reach_points": [[4, 3.1, -3], [5, 3.1, -2]],
        **fields,
    }


def m3_episode(name="e0", starts=((1, 3.1, -3),), scene_id=SCENE_ID, **goal):
    agents = [{"start_position": start, "start_rotation": [0, 0, 0, 1]} for start in starts]
    return {
        "episode_id": name,
        "scene_id": scene_id,
        "agents": agents,
        "goals_set": [m3_goal(**goal)],
    }


def goat_file(*tasks):
    def instance(category, object_id, position, viewpoints, **fields):
        points = [{"agent_state": {"position": each}} for each in viewpoints]
        names = {"object_category": category, "object_id": object_id}
        return {**names, "position": position, "view_points": points, **fields}

    children = {"children_object_categories": ["stool", "pew"]}
    below = instance(
        "seat", "seat_1", [1, 0.4, -2], [[1, 0.1, -3]], lang_desc="a " * 60, **children
    )
    above = instance("stool", "stool_2", [5, 3.4, -3], [[5, 3.1, -2], [4, 3.1, -3]])
    start = {"start_position": [1, 3.1, -3], "start_rotation": [0, 0, 0, 1]}
    return {
        "episodes": [{"episode_id": 7, "scene_id": SCENE_ID, "tasks": tasks, **start}],
        "goals": {"home.basis.glb_seat": [below], "home.basis.glb_stool": [above]},
    }


@pytest.fixture
def select(tmp_path, hm3d):
    def select(content, scenes=hm3d, **options):
        content = {"meta": {}, "episodes": content} if isinstance(content, list) else content
        path = write_episodes(tmp_path / "val.json.gz", content)
        return imported_selection([path], scenes, "owlvit", **options)

    return select


def judge(staged, *claim_xy):
    claims = {f"g{number}": Pose(*xy, 0) for number, xy in enumerate(claim_xy)}
    return Referee(staged.scene, staged.renderer).judge(staged.episode, claims, [6.0])


def test_an_hm3d_m3_episode_is_scored_as_worked_by_hand(select):
    staged = select([m3_episode(starts=[(1, 3.1, -3), (0.9, 3.1, -3)])]).sources[0].stage()
    first, second = staged.episode.starts
    assert first == pytest.approx((1, 3, math.pi / 2))
    assert 0.45 < math.dist(first.xy, second.xy) < 0.55, "robots that overlap are parted"
    assert staged.episode.goals[0].goal.text == "tv monitor"
    assert staged.episode.goals[0].targets[0].box.center == pytest.approx((5, 3, 0.4))
    near, far = judge(staged, (5, 1.1)), judge(staged, (5, 0.9))
    assert (near.sr, near.d_star_m, near.spl) == pytest.approx((1, 3, 0.5))
    assert far.sr == 0


def test_a_goat_episode_takes_narrower_categories_and_the_nearest_viewpoint(select):
    content = goat_file(["seat", "object", None], ["seat", "description", "seat_1"])
    staged = select(content).sources[0].stage()
    assert staged.episode.in_sequence
    (wanted,) = staged.episode.goals  # the description is too long for the benchmark
    assert [thing.id for thing in wanted.targets] == ["stool_2"]
    assert judge(staged, (3.8, 3)).spl == pytest.approx(0.5)
    assert judge(staged, (3.7, 3)).sr == 0
    assert judge(staged, (1, 3)).sr == 0, "that viewpoint is downstairs"


def test_episodes_that_cannot_be_played_are_counted_by_reason(select):
    selection = select(
        [
            m3_episode("up"),
            m3_episode("down", [(1, 0.1, -3)], reach_points=[[2, 0.1, -2]]),
            m3_episode("stairs", [(1, 0.1, -3)]),
            m3_episode("apart", [(1, 3.1, -3), (1, 0.1, -3)]),
            m3_episode("walled", reach_points=[[7, 3.1, -2]]),
            m3_episode("outside", [(30, 3.1, -3)]),
            m3_episode("mute", modality="TN", tn_text=None),
            m3_episode("elsewhere", scene_id="hm3d/val/00802-shop/shop.basis.glb"),
        ]
    )
    assert sorted(source.name for source in selection.sources) == ["down", "up"]
    assert selection.skipped == dict.fromkeys(Skip, 1)
    assert "1 because a goal is on another level" in selection.caption


def test_a_larger_sample_holds_the_smaller(select):
    episodes = [m3_episode(f"e{number}") for number in range(12)]
    few, more = ([s.name for s in select(episodes, episodes=n).sources] for n in (3, 6))
    assert more[:3] == few != ["e0", "e1", "e2"]


def test_goats_empty_top_file_stands_for_its_content_folder(select, tmp_path):
    write_episodes(tmp_path / "content" / "home.json.gz", goat_file(["stool", "object", None]))
    assert [source.name for source in select({"episodes": []}).sources] == ["home_0"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"episodes": []}, "holds no episodes"),
        ({"episodes": [{"goals": []}]}, 'no "episodes" with a "goals_set" or "tasks"'),
        ([m3_episode(modality="OV")], r"episodes\.0\.goals_set\.0\.modality"),
        ([m3_episode(position=[1, math.nan, 2])], "finite"),
        ([m3_episode(), m3_episode()], "two episodes named e0"),
        ([m3_episode(scene_id="shop.basis.glb")], r"such as shop\.glb"),
        ([m3_episode(starts=[(1, 0.1, -3)])], "None of the 1 episodes.*another level"),
        (goat_file(["sofa", "object", None]), "hold no sofa"),
        (goat_file(["stool", "image", "stool_2", 3]), "no image goal number 3"),
    ],
)
def test_a_bad_episode_file_names_the_cause(select, content, message):
    with pytest.raises(InputError, match=message):
        select(content)


def test_a_cut_off_download_and_modelled_perception_are_refused(tmp_path, hm3d):
    path = write_episodes(tmp_path / "val.json.gz", {"episodes": [m3_episode()]})
    with pytest.raises(InputError, match="needs labels"):
        imported_selection([path], hm3d, "modelled")
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"val\.json\.gz cannot be read"):
        imported_selection([path], hm3d, "owlvit")


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """A furnished room and an episode in it, and the room as a GLB with y up."""
    scene = furnish(single_room(7, 6), prop_library(), 2)
    renderer, folder = Renderer(scene), tmp_path_factory.mktemp("ours")
    write_glb(folder / "home.glb", *surfaces(whole(scene), "y", -2.5))
    episode = draw_episode(scene, renderer, 2, robots=2)
    return scene, renderer, episode, Exporter(scene, renderer, SCENE_ID, -2.5), folder


def test_our_episode_comes_back_from_hm3d_m3s_form(select, ours):
    scene, renderer, episode, exporter, folder = ours
    staged = select([exporter.hm3d_m3(episode, "a")], folder).sources[0].stage()
    assert np.array(staged.episode.starts) == pytest.approx(np.array(episode.starts))
    for before, after in zip(episode.goals, staged.episode.goals, strict=True):
        category = None if before.goal.kind == "category" else before.targets[0].category
        assert after.goal == replace(before.goal, photo=after.goal.photo, category=category)
        assert after.targets[0].box.center == pytest.approx(before.targets[0].box.center, abs=0.01)
    assert decode_jpeg(staged.episode.goals[1].goal.photo).shape == (512, 512, 3)

    claims = [wanted.viewpoints[0][-1] for wanted in staged.episode.goals]
    original = replace(staged, scene=scene, renderer=renderer, episode=episode)
    assert judge(staged, *claims).sr == judge(original, *claims).sr == 1


def test_a_goat_photo_is_what_its_camera_saw_in_our_scene(select, ours):
    _, renderer, episode, exporter, folder = ours
    content = exporter.goat(episode)
    photo = select(content, folder).sources[0].stage().episode.goals[1].goal
    assert photo.category is None

    thing = episode.goals[1].targets[0]
    instances = (each for group in content["goals"].values() for each in group)
    x, _, z = next(i for i in instances if i["object_id"] == thing.id)["image_goals"][0]["position"]
    pose = Pose(x, -z, Pose(x, -z, 0).bearing_to(thing.box.xy))
    pitch_rad = math.atan2(1.2 - thing.box.center[2], math.dist(pose.xy, thing.box.xy))
    camera = pose.matrix() @ base_from_camera(1.2, pitch_rad)
    expected = renderer.render(Intrinsics.from_fov(320, 240, math.pi / 2), camera).rgb
    assert np.corrcoef(decode_jpeg(photo.photo).ravel(), expected.ravel())[0, 1] > 0.9


def test_a_team_drives_in_an_imported_episode(select, monkeypatch):
    def blind(perception, world, episode, seed):
        return dict.fromkeys(world.robots, BlindWorker().run)

    monkeypatch.setattr(match, "workers_for", blind)
    staged = select([m3_episode()], ticks=25).sources[0].stage()
    referee = Referee(staged.scene, staged.renderer)
    played = match.Match(staged, referee, read_contenders("covey")[0], "owlvit")
    run = played.play("e0", 0.0)
    assert not was_modelled(played.archive().records)
    assert run.robots[0].path_m > 1
    assert run.robots[0].collisions == 0
    assert (run.d_star_m, run.goals[0].cause) == (pytest.approx(3), "seen but not matched")
