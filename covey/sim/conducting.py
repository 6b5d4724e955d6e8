"""The life of a simulated team's processes, from their configs to the written result."""

import logging
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from signal import SIGINT
from typing import TypeVar

from covey.agent.config import RobotConfig
from covey.sim.broker import running_broker
from covey.sim.configs import make_keys, write_configs
from covey.sim.launch import Launch
from covey.sim.processes import AgentProcess, agents_running
from covey.team.whereabouts import running

_log = logging.getLogger(__name__)

_Launch = TypeVar("_Launch", bound=Launch)
_Outcome = TypeVar("_Outcome")


def conduct(
    run: _Launch,
    configs: Sequence[RobotConfig],
    play_out: Callable[[Mapping[str, AgentProcess]], None],
    write_up: Callable[[_Launch], _Outcome],
    json_logs: bool = False,
) -> _Outcome:
    """If it is interrupted once the robots run, it still writes and returns what they had done."""
    options = run.options
    broker_keys = make_keys(run) if options.secure else None
    radio = running_broker(keys=broker_keys) if options.transport == "mqtt" else nullcontext()
    with running(run.folder), ExitStack() as until_written:
        with (
            radio as broker,
            closing(run.cues),
            agents_running(write_configs(run, configs, broker), json_logs) as agents,
        ):
            run.pids = {name: agent.process.pid for name, agent in agents.items()}
            with suppress(KeyboardInterrupt):
                play_out(agents)
            # What is left takes seconds, and a further Ctrl-C would lose the run.
            until_written.callback(signal.signal, SIGINT, signal.signal(SIGINT, signal.SIG_IGN))
            if not run.ended:
                run.ended = "interrupted"
                _log.info("Stopping the robots and writing what they have done.")
        return write_up(run)
