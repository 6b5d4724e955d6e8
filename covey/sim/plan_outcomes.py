"""What came of the missions of a simulated run."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial

from covey.agent.config import Team
from covey.agent.knowledge import Knowledge
from covey.comms.records import Record, Stream
from covey.coordination.notes import Claim, GoalNote
from covey.coordination.plans import PlanRun, PlanStatus
from covey.coordination.search import GoalStatus
from covey.core.names import SIM_MISSION
from covey.core.sensors import Camera
from covey.language.automata.plan import DONE, UNDONE
from covey.sim.added_goals import why_unjudged
from covey.sim.crowds import with_people
from covey.sim.cues import Happening
from covey.sim.debrief import Debrief
from covey.sim.launch import FRAME
from covey.sim.meanings import meaning_of
from covey.sim.plan_referee import PlanReferee, PlanVerdict
from covey.sim.referee import Referee
from covey.sim.render import Renderer
from covey.sim.run import Run
from covey.sim.scene import Scene


@dataclass(frozen=True)
class PlanOutcome:
    plan: PlanRun
    status: PlanStatus
    verdict: PlanVerdict

    @property
    def summary(self) -> str:
        plan, verdict = self.plan, self.verdict
        match self.status:
            case PlanStatus.WAITING:
                first = plan.awaited[0]
                return f"waits for {' or '.join(plan.awaited)}. Give --event {first}@SECONDS."
            case PlanStatus.BLOCKED:
                return f"blocked, as {' and '.join(plan.active)} could not be found"
            case PlanStatus.RUNNING:
                return f"not complete, and at work on {', '.join(plan.active)}"
            case PlanStatus.CANCELLED:
                return "cancelled"
        faults = {
            "not on every robot": not (verdict.is_complete and verdict.is_agreed),
            "not in a valid order": not verdict.is_in_order,
            "not at the right things": verdict.is_right is False and verdict.is_in_order,
        }
        if found := [fault for fault, is_so in faults.items() if is_so]:
            return f"complete, but {' and '.join(found)}"
        return "complete, in a valid order" + " and at the right things" * bool(verdict.is_right)

    @property
    def fields(self) -> dict[str, object]:
        plan, verdict = self.plan, self.verdict
        return {
            "id": plan.id,
            "text": plan.note.text,
            "status": self.status,
            "state": plan.state.name,
            "events": [record.event for record in plan.history],
            "active": plan.active,
            "awaited": plan.awaited,
            "complete": verdict.is_complete,
            "valid_order": verdict.is_in_order,
            "right_objects": verdict.is_right,
            "agreed": verdict.is_agreed,
            "arrivals": [
                {
                    "step": visit.step,
                    "goal": visit.claim.goal_id,
                    "robot": visit.claim.robot,
                    "time_s": round(visit.time_s, 1),
                    "right": visit.is_right,
                    "stands": visit.stands,
                }
                for visit in verdict.visits
            ],
        }


def judge_plans(
    run: Run, debrief: Debrief, records: Mapping[str, Collection[Record]]
) -> Iterator[PlanOutcome]:
    """`records` are each survivor's."""
    world, board = run.world, debrief.knowledge.board
    bodies = [robot.chassis for robot in world.robots.values()]
    referee_of = cache(lambda scene: Referee(scene, Renderer(scene), bodies))

    def is_right(plan: PlanRun, step: str, claim: Claim, scene: Scene) -> bool | None:
        if not run.is_judged:
            return None
        goal, referee = plan.goal(step, claim.goal_id), referee_of(scene)
        wanted = meaning_of(goal, scene, debrief.vantage(goal) or run.episode.starts[0])
        people = world.people_at(world.time_of(claim.robot, claim.time_s))
        wanted = with_people(wanted, people, referee.places)
        is_judged = not (wanted.unjudged or why_unjudged(wanted, run.album))
        return bool(referee.is_right(wanted, claim)) if is_judged else None

    accounts = [_plans_in(each) for each in records.values()] if board.plans else []
    has_other_work = len(board.plans) > 1 or bool(board.notes(GoalNote))
    for plan in board.plans:
        homes = {name: debrief.course(name).start.xy for name in records}
        outside = _happenings(plan, run.cues.raised)
        referee = PlanReferee(world, homes, outside, partial(is_right, plan), has_other_work)
        verdict = referee.judge(board, plan, [each.get(plan.id) for each in accounts])
        ids = (goal.id for goal in plan.goals.values())
        hopeless = [each for each in ids if run.goal_status(each) is GoalStatus.NOT_FOUND]
        yield PlanOutcome(plan, plan.status(hopeless), verdict)


def _plans_in(records: Collection[Record]) -> dict[str, PlanRun]:
    known = Knowledge("referee", Team(mission=SIM_MISSION), FRAME, Camera().range_m)
    known.learn(record for record in records if record.stream is Stream.BOARD)
    return {plan.id: plan for plan in known.board.plans}


def _happenings(plan: PlanRun, raised: list[Happening]) -> list[Happening]:
    """The simulator cannot tell when a user raised an event, or passed a step by hand."""
    by_hand = (record.event for record in plan.history if not record.evidence)
    homes = {DONE + name for name in plan.automaton.steps if plan.is_home(name)}
    counts = Counter(each for each in by_hand if each not in homes and not each.startswith(UNDONE))
    untimed = counts - Counter(each.event for each in raised)
    return [*raised, *(Happening(0.0, event) for event in untimed.elements())]
