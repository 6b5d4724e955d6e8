"""Judging a run from the records that its robots left, and writing its folder."""

import time
from dataclasses import asdict

from covey.agent.config import Team
from covey.agent.logbook import Summary, load_logbook
from covey.comms.records import Record
from covey.coordination.notes import Claim
from covey.coordination.places import short_m
from covey.core.files import write_json
from covey.deploy.run_folder import FORMAT, box_fields, if_known, rounded, write_objects, write_ply
from covey.language.understanding import understood
from covey.sim.debrief import Debrief
from covey.sim.judging import judge
from covey.sim.launch import FRAME
from covey.sim.overview import draw_overview
from covey.sim.run import GoalOutcome, Outcome, Run
from covey.sim.world import Robot
from covey.team.archive import write_archive


def write_results(run: Run) -> Outcome:
    robots = list(run.world.robots.values())
    logbooks = {robot.name: load_logbook(run.folder / robot.name) for robot in robots}
    # What only a dead robot knew, its team could tell nobody.
    outcome = judge(run, {name: logbooks[name][1] for name in run.schedule.living})
    knowledge, verdict, mission = outcome.knowledge, outcome.verdict, outcome.knowledge.mission

    everything = (record for _, records in logbooks.values() for record in records)
    rulings = knowledge.board.frames.rulings.values()  # which place the map in the scene
    team = Team(mission=mission.name, builds_on=mission.builds_on)
    write_archive(run.folder, team, everything, FRAME, rulings)
    write_ply(run.folder / "map.ply", knowledge.voxels.occupied_points())
    objects = [(known.label, known.box) for known in knowledge.perceiver.objects()]
    write_objects(run.folder / "objects.json", robots[0].pose, objects)
    result = {
        "format": FORMAT,
        "strategy": run.options.strategy,
        "perception": run.options.perception,
        "transport": run.options.transport,
        "seed": run.options.seed,
        "ended": run.ended,
        "trial": mission.trial
        and {
            "name": mission.name,
            "paths_m": {name: round(m, 3) for name, m in outcome.paths_m.items()},
        },
        "sr": verdict and round(verdict.sr, 4),
        "spl": verdict and if_known(verdict.spl, 4),
        "d_star_m": verdict and if_known(verdict.d_star_m, 3),
        "ticks": run.world.ticks,
        "wall_s": round(time.monotonic() - run.began, 1),
        "vlm": run.meters.vlm and asdict(run.meters.vlm),
        "unknown_starts": run.options.unknown_starts,
        "faults": [asdict(aftermath) for aftermath in run.meters.aftermaths],
        "robots": [_robot_fields(run, robot, *logbooks[robot.name]) for robot in robots],
        "people": [
            {"trajectory": [rounded(pose) for pose in person.trajectory]}
            for person in run.world.people
        ],
        "goals": [_goal_fields(goal) for goal in outcome.goals],
        "missions": [plan.fields for plan in outcome.plans],
    }
    write_json(run.folder / "result.json", result)
    draw_overview(outcome, run.folder / "overview.png")
    return outcome


def _robot_fields(
    run: Run, robot: Robot, summary: Summary, records: list[Record]
) -> dict[str, object]:
    traffic, nearest_m = run.meters.traffic[robot.name], robot.nearest_person_m
    fields: dict[str, object] = {
        "id": robot.name,
        "pid": run.pids.get(robot.name),
        "path_m": round(robot.path_m, 3),
        "collisions": robot.collisions,
        "teammate_collisions": robot.teammate_collisions,
        "fell": robot.has_fallen,
        "nearest_person_m": if_known(nearest_m, 3),
        "battery": round(robot.battery, 3) if robot.battery_s else None,
        "bytes_sent": max(summary.bytes_sent, traffic.bytes_sent),  # a kill cuts the summary short
        "kb_per_s": round(traffic.kb_per_s, 2) if traffic.awake_s else None,
        "exploring_kb_per_s": round(traffic.exploring_kb_per_s, 2) if traffic.awake_s else None,
        "alive": robot.name not in run.schedule.dead,
        "messages_dropped": traffic.messages_dropped,
        "messages_malformed": summary.messages_malformed,
        "map_digest": summary.map_digest,
        "board_digest": summary.board_digest,
        "trajectory": [rounded(pose) for pose in robot.trajectory],
    }
    if run.options.unknown_starts:
        fields["alignments"] = [
            {"peer": peer, "error_m": round(error_m, 3), "error_rad": round(error_rad, 4)}
            for peer, error_m, error_rad in Debrief(records, run.world).alignment_errors(robot.name)
        ]
    return fields


def _goal_fields(outcome: GoalOutcome) -> dict[str, object]:
    goal, claim = outcome.wanted.goal, outcome.claim
    return {
        "id": goal.id,
        "kind": goal.kind,
        "text": goal.text,
        "understood": understood(goal),
        "status": "cancelled" if outcome.is_cancelled else outcome.status,
        "found": outcome.found,
        "unjudged": outcome.unjudged and f"The referee {outcome.unjudged}.",
        "claim": claim and _claim_fields(claim),
        "rejected": [
            _claim_fields(each) | {"on_target": None if outcome.unjudged else is_on_target}
            for each, is_on_target in outcome.rejected
        ],
        "last_checks": [
            {"robot": asked.robot, "is_goal": opinion.is_goal, "seen": opinion.seen}
            for asked, opinion in outcome.opinions
        ],
        "targets": None
        if outcome.found is None
        else [
            {**box_fields(target.box), "category": target.category}
            for target in outcome.wanted.targets
        ],
    } | (_place_fields(outcome) if goal.kind == "place" else {})


def _place_fields(outcome: GoalOutcome) -> dict[str, object]:
    claim, off_m = outcome.claim, outcome.off_m
    return {
        "places": None if outcome.found is None else [rounded(p) for p in outcome.true_points],
        "short_m": claim and round(short_m(claim), 3),
        "off_m": None if off_m is None else if_known(off_m, 3),
    }


def _claim_fields(claim: Claim) -> dict[str, object]:
    return {
        "robot": claim.robot,
        "pose": rounded(claim.pose),
        "object": rounded(claim.center),
        "probability": round(claim.probability, 3),
    }
