from collections import Counter
from itertools import combinations

import pytest

from covey.bench.search.drawn import Drawn, Rules, drawn_selection
from covey.bench.search.saved import SavedEpisode, saved_selection
from covey.core.errors import InputError
from covey.sim.floor import single_room
from covey.sim.naming import objects_meant

PROPS = Rules(props=True, split="tuning")


@pytest.fixture(scope="module")
def staged():
    return Drawn(PROPS.model_copy(update={"robots": 4, "goals": 4}), 1).stage()


def test_nine_episodes_pair_each_team_size_goal_count_and_spacing_once():
    nine = [Drawn(Rules(), number) for number in range(9, 18)]
    assert {(each.robots, each.goals) for each in nine} == {
        (k, m) for k in (2, 3, 4) for m in (3, 4, 5)
    }
    for one, other in combinations(("robots", "goals", "spacing_m"), 2):
        assert len({(getattr(each, one), getattr(each, other)) for each in nine}) == 9


def test_no_two_splits_or_seeds_share_a_scene_seed():
    seeds = [
        Drawn(Rules(split=split, seed=seed), number).seed
        for split in ("tuning", "reporting")
        for seed in (0, 1, 2**32 - 1)
        for number in (0, 1, 10**5 - 1)
    ]
    assert len(set(seeds)) == len(seeds)
    assert max(seeds[:9]) < min(seeds[9:])


def test_every_plan_has_its_turn(public_data):
    sources = drawn_selection(Rules(), 26, public_data / "plans").sources
    assert set(Counter(source.plan.name for source in sources).values()) == {2}


def test_an_episode_has_every_kind_distinct_categories_and_distractors(staged):
    goals, objects = staged.episode.goals, staged.scene.objects
    assert {each.goal.kind for each in goals} == {"category", "photo", "description"}
    assert len({each.targets[0].category for each in goals}) == 4
    assert {each.goal.category for each in goals} == {None}
    for each in goals:
        if each.goal.kind != "category":
            (target,) = each.targets
            assert len(objects_meant(target.category, objects)) > 1
        if each.goal.kind != "photo":
            assert objects_meant(each.goal.text, objects) == each.targets


def test_a_smaller_team_told_the_categories_has_the_same_task_and_the_first_starts(staged):
    rules = PROPS.model_copy(update={"robots": 1, "goals": 4, "category_given": True})
    alone = Drawn(rules, 1).stage().episode
    assert alone.starts == staged.episode.starts[:1]
    for told, untold in zip(alone.goals, staged.episode.goals, strict=True):
        assert (told.goal.text, told.targets) == (untold.goal.text, untold.targets)
        is_instance = told.goal.kind != "category"
        assert told.goal.category == (told.targets[0].category if is_instance else None)


def test_absent_goals_of_every_kind_fit_nothing_here():
    rules = PROPS.model_copy(update={"variant": "absent", "goals": 4})
    staged = Drawn(rules, 0, single_room(4, 4, "bathroom")).stage()
    absent = {each.goal.kind: each for each in staged.episode.goals if not each.targets}
    assert (len(staged.episode.goals), len(absent)) == (4, 3)
    assert absent["photo"].goal.photo
    assert absent["photo"].pictured.model_id not in {o.model_id for o in staged.scene.objects}
    for kind in ("category", "description"):
        assert objects_meant(absent[kind].goal.text, staged.scene.objects) == ()


def test_a_saved_episode_comes_back_the_same_or_says_that_its_scene_has_changed(staged, tmp_path):
    SavedEpisode.of("e0001", staged).write(tmp_path / "e0001.json")
    (saved,) = saved_selection([tmp_path]).sources
    assert saved.stage().episode == staged.episode
    with pytest.raises(InputError, match="is not what it was"):
        saved.model_copy(update={"seed": saved.seed + 1}).stage()
