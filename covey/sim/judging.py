"""The referee's word on each goal of a run, from the records that its robots left."""

from collections.abc import Collection, Mapping

from covey.comms.records import Record
from covey.coordination.notes import Claim
from covey.coordination.search import GoalStatus
from covey.sim.added_goals import resolve, why_unjudged
from covey.sim.crowds import with_people
from covey.sim.debrief import Debrief
from covey.sim.episodes import Episode, EpisodeGoal
from covey.sim.meanings import meaning_of
from covey.sim.moving import as_it_stands
from covey.sim.plan_outcomes import judge_plans
from covey.sim.referee import Referee, is_on_target
from covey.sim.run import GoalOutcome, Outcome, Run


def judge(run: Run, records: Mapping[str, Collection[Record]]) -> Outcome:
    """From each survivor's records.

    A goal that is cancelled, or that the referee cannot judge, is left out of the score. So is a
    mission's step, since the best route takes no account of order.
    """
    world, debrief = run.world, Debrief(set().union(*records.values()), run.world)
    board = debrief.knowledge.board
    referee = Referee(world.scene, world.renderer, [one.chassis for one in world.robots.values()])
    trial = debrief.knowledge.mission.trial
    first = {} if trial else {wanted.goal.id: wanted for wanted in run.episode.goals}
    heard = {goal.id: goal for goal in debrief.goals()}
    added = [
        resolve(heard[goal_id], world.scene, run.album) for goal_id in heard if goal_id not in first
    ]

    def was_right(wanted: EpisodeGoal, rejected: Claim) -> bool:
        if wanted.place:
            return referee.is_right(wanted, rejected)
        return is_on_target(rejected.box, wanted.targets)

    def outcome_of(wanted: EpisodeGoal) -> GoalOutcome:
        goal_id = wanted.goal.id
        claim = debrief.claim(goal_id)
        if wanted.goal.command:
            vantage = debrief.vantage(wanted.goal) or run.episode.starts[0]
            wanted = meaning_of(wanted.goal, world.scene, vantage)
        # People are where they were at the claim's time, or without one where they began.
        time_s = world.time_of(claim.robot, claim.time_s) if claim else 0.0
        wanted = with_people(
            as_it_stands(wanted, world.scene), world.people_at(time_s), referee.places
        )
        unjudged = wanted.unjudged or (
            None if goal_id in first else why_unjudged(wanted, run.album)
        )
        if not run.is_judged:
            unjudged = "cannot judge a building without labels"
        return GoalOutcome(
            wanted,
            GoalStatus.FOUND if board.is_done_step(goal_id) else run.goal_status(goal_id),
            claim,
            board.crop(claim) if claim else None,
            None if unjudged else referee.is_right(wanted, claim),
            unjudged,
            rejected=[(each, was_right(wanted, each)) for each in debrief.rejected(goal_id)],
            is_cancelled=goal_id in heard and heard[goal_id] not in board.goals,
            off_m=referee.path_to_view_m(claim.made_at, wanted) if claim and wanted.place else None,
            opinions=board.opinions(goal_id),
        )

    goals = [outcome_of(wanted) for wanted in (*first.values(), *added)]
    counted = [each for each in goals if not (each.unjudged or each.is_cancelled)]
    steps = (goal for goal in board.all_goals if goal.id not in heard)
    goals += (outcome_of(EpisodeGoal(goal, ())) for goal in steps)
    plans = list(judge_plans(run, debrief, records))
    courses = {name: debrief.course(name) for name in world.robots}
    paths_m = {name: course.path_m for name, course in courses.items()}
    if not counted:
        return Outcome(run, debrief.knowledge, goals, paths_m, None, plans)
    verdict = referee.judge(
        Episode(tuple(each.start for each in courses.values()), tuple(e.wanted for e in counted)),
        {each.wanted.goal.id: each.claim.made_at for each in counted if each.claim and each.found},
        list(paths_m.values()),
    )
    return Outcome(run, debrief.knowledge, goals, paths_m, verdict, plans)
