"""A team has many lefts, so each command gets one: that of a robot as it heard the command."""

from covey.agent.knowledge import Knowledge
from covey.coordination.notes import Vantage
from covey.core.geometry import Pose
from covey.language.command import command_of


def share_vantages(robot: str, pose: Pose, now_s: float, known: Knowledge) -> None:
    """The robot that a command names outranks the rest, and then the first by name does."""
    board, poses = known.board, {}
    for goal in (*board.goals, *board.finished_goals):
        if not (command := command_of(goal)):
            continue
        heard = {note.robot: note for note in board.notes(Vantage) if note.id == goal.id}
        if not heard or (robot == command.robot and robot not in heard):
            heard[robot] = Vantage(id=goal.id, robot=robot, pose=pose, time_s=now_s)
            board.post(heard[robot])
        poses[goal.id] = Pose(*heard.get(command.robot or "", heard[min(heard)]).pose)
    known.perceiver.vantages = poses
