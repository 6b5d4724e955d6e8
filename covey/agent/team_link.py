"""The transport that a config's `[team]` table asks for, if it is safe to open."""

import re
from contextlib import AbstractAsyncContextManager
from ipaddress import ip_address

from covey.agent.config import Team
from covey.comms.keys import Keys
from covey.comms.transport import Transport
from covey.comms.zenoh_transport import ZenohTransport
from covey.core.errors import InputError

_SETTINGS = {"zenoh": ("listen", "connect", "multicast"), "mqtt": ("broker",)}
_LABEL = r"[A-Za-z0-9_-]{1,63}"
_ADDRESS = re.compile(
    rf"(?:\[(?P<ipv6>[0-9A-Fa-f:.]+(?:%{_LABEL})?)\]|(?P<name>{_LABEL}(?:\.{_LABEL})*\.?))"
    r":(?P<port>[0-9]{1,5})"
)


def connect_team(
    team: Team, name: str, keys: Keys | None = None
) -> AbstractAsyncContextManager[Transport]:
    """Only checks the settings. Nothing is looked up or opened until the result is entered."""
    _refuse_other_transports_settings(team)
    transport = _mqtt(team, name, keys) if team.transport == "mqtt" else _zenoh(team, name, keys)
    if not (keys or team.insecure) and (setting := _beyond_loopback(team)):
        raise InputError(
            f"{setting} reaches beyond this machine, where anyone could read the team's maps and "
            "give it goals. Make keys with `covey keys init` and give this robot's folder as "
            "team.keys, or set team.insecure = true."
        )
    return transport


def _zenoh(team: Team, name: str, keys: Keys | None) -> ZenohTransport:
    listen = team.listen
    if team.multicast and not listen:  # of two robots that find each other, one must be listening
        listen = (f"{'tls' if keys else 'tcp'}/0.0.0.0:0",)
    return ZenohTransport(team.name, name, listen, team.connect, team.multicast, keys)


def _mqtt(team: Team, name: str, keys: Keys | None) -> AbstractAsyncContextManager[Transport]:
    from covey.comms.mqtt_transport import MqttTransport  # here, so that `covey stop` is quick

    if team.broker is None:
        raise InputError(
            'team.transport is "mqtt", but team.broker is missing. Add it to [team], such as '
            'broker = "127.0.0.1:1883".'
        )
    host, port = _host_and_port(team.broker)
    if not 0 < port < 2**16:
        raise InputError(
            f"team.broker cannot be {team.broker!r}. Write it as HOST:PORT, such as "
            '"127.0.0.1:1883" or "[::1]:1883".'
        )
    return MqttTransport(team.name, name, host, port, keys)


def _refuse_other_transports_settings(team: Team) -> None:
    for transport, settings in _SETTINGS.items():
        for setting in settings:
            if transport != team.transport and getattr(team, setting):
                raise InputError(
                    f'team.{setting} has no effect while team.transport is "{team.transport}". '
                    f'Remove it, or set team.transport = "{transport}".'
                )


def _beyond_loopback(team: Team) -> str | None:
    """The first setting that would let another machine in."""
    if team.multicast:
        return "team.multicast"
    if team.broker and not _is_loopback(team.broker):
        return f"team.broker = {team.broker!r}"
    for setting, endpoints in (("listen", team.listen), ("connect", team.connect)):
        for endpoint in endpoints:
            protocol, address, *_ = re.split(r"[/?#]", endpoint)
            if protocol != "unixsock-stream" and not _is_loopback(address):
                return f"{endpoint!r} in team.{setting}"
    return None


def _is_loopback(address: str) -> bool:
    """Judged by the text alone. What a name means today says nothing about tomorrow."""
    host, _ = _host_and_port(address)
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _host_and_port(address: str) -> tuple[str, int]:
    """No host and port 0 if it is malformed."""
    found = _ADDRESS.fullmatch(address)
    return (found["ipv6"] or found["name"], int(found["port"])) if found else ("", 0)
