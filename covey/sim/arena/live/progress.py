"""A line on standard error for each fault, deed and change in what the robots say they do."""

import logging

from covey.sim.arena.live.run import ArenaRun

_log = logging.getLogger(__name__)


class Progress:
    def __init__(self, run: ArenaRun) -> None:
        self._run = run
        self._told: set[str] = set()
        self._doing = ""

    def refresh(self) -> None:
        run = self._run
        blows = (f"{blow.time_s:6.2f} s  {blow.fault.text}" for blow in run.schedule.blows)
        for line in (*blows, *run.account):
            if line not in self._told:
                self._told.add(line)
                _log.info("%s", line)
        doing = ", ".join(f"{name} {run.doing(name)}" for name in run.world.robots)
        if doing != self._doing:
            self._doing = doing
            _log.info("%6.2f s  %s", run.schedule.now_s, doing)
