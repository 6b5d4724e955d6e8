"""What a robot, a team, a mission or a frame may be called."""

NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,31}"
PRIVATE_MARK = "~"  # is in the name of a frame that began wherever its robot was switched on
NO_FRAME = PRIVATE_MARK  # which neither a config nor a robot can name
SIM_MISSION = "sim"  # that the simulator gives its robots
