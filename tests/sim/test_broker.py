import socket
from contextlib import suppress

import psutil
import pytest

from covey.core.errors import CoveyError
from covey.sim.broker import running_broker
from covey.sim.processes import LOOPBACK


def test_the_broker_listens_only_on_loopback_and_is_gone_after_an_error(mosquitto):
    before = set(psutil.Process().children())
    with suppress(ArithmeticError), running_broker() as address:
        started = set(psutil.Process().children()) - before
        (broker,) = [each for each in started if each.name() == "mosquitto"]
        assert [f"{each.laddr.ip}:{each.laddr.port}" for each in broker.net_connections()] == [
            address
        ]
        assert address.startswith(LOOPBACK)
        raise ArithmeticError
    assert not any(each.is_running() for each in started)


def test_a_port_in_use_is_not_mistaken_for_the_broker(mosquitto):
    with (
        socket.create_server((LOOPBACK, 0)) as taken,
        pytest.raises(CoveyError, match="already in use"),
        running_broker(taken.getsockname()[1]),
    ):
        pass


def test_a_missing_mosquitto_is_named_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(CoveyError, match="apt-get install mosquitto"), running_broker():
        pass
