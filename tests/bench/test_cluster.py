import os
import sys

import pytest

from covey.bench import cluster, dask_cluster
from covey.core.errors import InputError
from covey.sim.processes import free_ports


@pytest.mark.parametrize("scheme", ["tcp", "pigeon"])
def test_a_scheduler_that_is_not_there_is_bad_input(scheme, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_S", 0.2)
    (port,) = free_ports(1)
    with (
        pytest.raises(InputError, match="cannot be reached"),
        cluster.connected(1, f"{scheme}://127.0.0.1:{port}"),
    ):
        pass


def test_local_workers_have_one_thread_and_keep_freed_memory(monkeypatch):
    names = "OPENBLAS_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_"
    for name in names:
        monkeypatch.delenv(name, raising=False)
    with cluster.connected(2, None) as client:
        assert [client.submit(os.getenv, name).result() for name in names] == ["1", None]


def test_without_dask_the_default_is_one_worker_and_the_remedy_is_named(monkeypatch, caplog):
    monkeypatch.setattr(cluster, "cores", lambda: 4)
    assert cluster.worker_count(None, tasks=3, each_gb=0.01) == 3
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cluster.worker_count(None, tasks=3, each_gb=0.01) == 1
    assert "pip install" in caplog.text
