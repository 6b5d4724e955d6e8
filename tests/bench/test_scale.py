"""`covey bench scale`: what it makes of traces, and a short run of its parts."""

import json

import pytest

from covey.bench.scale.figures import rows_of, targets_of
from covey.bench.scale.office import office_plan
from covey.bench.scale.traces import Part, Tick, Trace
from covey.sim.plans import load_plan


def trace(part, robots=2, ticks=1000, mapping=100, ms=lambda n: 10, kb=1, mb=lambda n: 300):
    """It maps 1 m² a tick for a while, and receives `kb` on each."""
    course = [
        Tick(
            decisions_ms=(ms(n),) * robots,
            mapped_m2=min(n, mapping),
            received_kb=kb * n,
            memory_mb=mb(n),
        )
        for n in range(1, ticks + 1)
    ]
    facts = {"floor_m2": mapping, "objects": 9, "goals": 4, "hardware": "h", "code": "c"}
    run = {"seed": 0, "width_px": 160, "ended": "finished", "wall_s": 1}
    return Trace(part=part, robots=robots, ticks=course, **facts, **run)


def verdicts(*traces):
    return [target.is_met for target in targets_of(traces)]


def test_many_quick_steps_on_a_small_map_do_not_hide_slow_ones_on_a_large_one():
    slow_at_last = trace(Part.TEAMS, mapping=1000, ms=lambda n: 150 if n > 995 else 10)
    (row,) = rows_of([slow_at_last])
    assert (row.median_ms, row.p99_ms, row.large_map_p99_ms, row.worst_ms) == (10, 10, 150, 150)
    assert verdicts(slow_at_last) == [None, False, None, None, None]
    assert verdicts(trace(Part.FLATS, ms=lambda n: 60), trace(Part.TEAMS))[:2] == [False, True]


@pytest.mark.parametrize(("kb", "is_met"), [(7, True), (9, False)])
def test_traffic_is_held_to_the_growth_of_the_team(kb, is_met):
    small, large = trace(Part.TEAMS, 4), trace(Part.TEAMS, 32, ticks=200, kb=kb)
    assert [row.received_kb_per_s for row in rows_of([large, small])] == [2, 2 * kb]
    assert verdicts(small, large)[2] is is_met


def test_memory_is_level_only_if_it_stays_so_for_long_after_the_map_is_complete():
    assert verdicts(trace(Part.SOAK, mb=lambda n: 300 + min(n, 100)))[3:] == [True, True]
    assert verdicts(trace(Part.SOAK, mb=lambda n: 300 + n / 10))[3:] == [True, False]
    assert verdicts(trace(Part.SOAK, mapping=900, mb=lambda n: 501))[3:] == [False, None]


def test_the_generated_office_is_one_floor_of_ten_flats(tmp_path):
    drawn = office_plan()
    (tmp_path / "office.json").write_text(json.dumps(drawn))
    plan = load_plan(tmp_path / "office.json")
    assert plan.floor.area > 1000
    assert len(plan.rooms) == len(drawn["areas"])
    assert len(plan.doorways) == len(drawn["doors"])
