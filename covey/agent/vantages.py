"""A team has many lefts, so each command gets one: that of a robot as it heard the command."""

from covey.agent.knowledge import Knowledge
from covey.coordination.notes import Vantage
from covey.coordination.places import vantage_of
from covey.core.geometry import Pose
from covey.language.command import command_of


def share_vantages(robot: str, pose: Pose, now_s: float, known: Knowledge) -> None:
    board, poses = known.board, {}
    for goal in (*board.goals, *board.finished_goals):
        if not (command := command_of(goal)):
            continue
        vantage = vantage_of(goal, board)
        if not vantage or robot == command.robot != vantage.robot:
            board.post(vantage := Vantage(id=goal.id, robot=robot, pose=pose, time_s=now_s))
        poses[goal.id] = Pose(*vantage.pose)
    known.perceiver.vantages = poses
