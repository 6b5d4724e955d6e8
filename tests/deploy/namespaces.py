"""Hosts on a switch, made of network namespaces. The machine's own network is never touched."""

import ctypes
import os
import secrets
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

_TOOLS = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
_CLONE_NEWNET = 0x40000000


class Lan:
    def __init__(self, hosts):
        self._prefix = f"covey-test-{secrets.token_hex(4)}"
        self.addresses = {host: f"192.0.2.{number}" for number, host in enumerate(hosts, 1)}

    def namespace(self, host):
        return f"{self._prefix}-{host}"

    def on(self, host, *command):
        """A command line that runs `command` there."""
        return [_tool("ip"), "netns", "exec", self.namespace(host), *command]

    def listen(self, host):
        """A server socket on that host's loopback, for this process to serve."""

        def inside():
            with Path("/var/run/netns", self.namespace(host)).open() as namespace:
                assert ctypes.CDLL(None).setns(namespace.fileno(), _CLONE_NEWNET) == 0
            return socket.create_server(("127.0.0.1", 0))

        with ThreadPoolExecutor(1) as thread:  # which alone moves, and then ends
            return thread.submit(inside).result()

    def impair(self, loss=0.0, cut_off=None):
        """Replace the faults. Packets are dropped on arrival, so a sender is told nothing."""
        for host in self.addresses:
            rules = [f"numgen random mod 100 < {round(100 * loss)} drop"] if loss else []
            if cut_off:
                rules += ["drop" if host == cut_off else f"ip saddr {self.addresses[cut_off]} drop"]
            script = [
                "add table ip faults",
                "add chain ip faults arriving { type filter hook input priority 0; }",
                "flush chain ip faults arriving",
                *(f'add rule ip faults arriving iifname "radio" {rule}' for rule in rules),
            ]
            _run(*self.on(host, _tool("nft"), "; ".join(script)))

    def peers(self, host):
        """The hosts that this one has a TCP connection with."""
        table = _run(*self.on(host, _tool("ss"), "-Htn", "state", "established"))
        return {peer for peer, at in self.addresses.items() if peer != host and f"{at}:" in table}

    def ip(self, host, arguments):
        _run(_tool("ip"), "-n", self.namespace(host), *arguments.split())


@contextmanager
def lan_of(hosts):
    """Skips the test where namespaces cannot be made, or their packets cannot be filtered."""
    lan = Lan(hosts)
    with ExitStack() as made:
        try:
            for host in ("switch", *hosts):
                _run(_tool("ip"), "netns", "add", lan.namespace(host))
                made.callback(_run, _tool("ip"), "netns", "delete", lan.namespace(host))
            lan.ip("switch", "link add name switch up type bridge mcast_snooping 0")
            for host, address in lan.addresses.items():
                cable = f"type veth peer name radio netns {lan.namespace(host)}"
                lan.ip("switch", f"link add name {host} up master switch {cable}")
                lan.ip(host, f"address add {address}/24 dev radio")
                lan.ip(host, "link set radio up")
                lan.ip(host, "link set lo up")
            lan.impair(loss=0.5)  # to see whether this kernel can
        except subprocess.CalledProcessError as error:
            pytest.skip(f"it needs root, and namespaces with nftables: {error.stderr.strip()}")
        lan.impair()
        yield lan


def _tool(name):
    return shutil.which(name, path=_TOOLS) or pytest.skip(
        f"`{name}` is missing: sudo apt-get install iproute2 nftables"
    )


def _run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
