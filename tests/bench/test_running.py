from types import SimpleNamespace

import pytest

from covey.bench.search.contenders import read_contenders
from covey.bench.search.running import Task, play_episode


def test_ctrl_c_inside_compiled_code_stops_the_benchmark():
    def stage():
        wrapped = SystemError("returned a result with an exception set")
        wrapped.__cause__ = KeyboardInterrupt()
        raise SystemError from wrapped

    task = Task(SimpleNamespace(name="e0", stage=stage), read_contenders("covey"), "modelled")
    with pytest.raises(KeyboardInterrupt):
        list(play_episode(task))
