"""Packets over Zenoh, peer to peer, with no router.

Zenoh's calls can block, so the event loop makes none of them. It only touches bounded queues,
which Zenoh's threads fill and a sending thread empties.
"""

import asyncio
import json
import re
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Self

import zenoh

from covey.comms.keys import Keys
from covey.comms.queue import PacketQueue
from covey.comms.records import Packet
from covey.comms.threads import in_thread
from covey.comms.topics import topic
from covey.comms.wire import MAX_MESSAGE_BYTES
from covey.core.errors import InputError

_CLOSE_S = 2.0


class ZenohTransport:
    """Endpoints are Zenoh's, such as tcp/127.0.0.1:7447. Either end of a link may start first."""

    def __init__(
        self,
        team: str,
        name: str,
        listen: Sequence[str],
        connect: Sequence[str],
        multicast: bool = False,
        keys: Keys | None = None,
    ) -> None:
        self._team = team
        self._name = name
        self._listen = list(listen)
        self._config = _config(listen, connect, multicast, keys)
        self._inbox = PacketQueue()
        self._outbox = PacketQueue()

    @property
    def overflowed(self) -> int:
        """How many messages a full queue has dropped, in either direction."""
        return self._inbox.dropped + self._outbox.dropped

    async def __aenter__(self) -> Self:
        opened: Future[None] = Future()
        opened.set_running_or_notify_cancel()
        self._closed = in_thread(lambda: self._run(opened))
        try:
            await asyncio.wrap_future(opened)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        """Zenoh lingers for 10 s on a link that has stopped draining. We leave it to finish."""
        self._outbox.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(self._closed), _CLOSE_S)

    def send(self, packet: Packet) -> None:
        self._outbox.put(packet)

    def drain(self) -> list[bytes]:
        return [packet.data for packet in self._inbox.take_all()]

    def _run(self, opened: "Future[None]") -> None:
        """The whole life of the Zenoh session."""
        try:
            session = zenoh.open(self._config)
        except zenoh.ZError as error:
            opened.set_exception(_cannot_open(self._listen, error))
            return
        # Zenoh's default would start a Python thread for each subscriber, which can hold up exit.
        handler = zenoh.handlers.Callback(self._arrive, indirect=False)
        # Subscribers go first, so that none calls into Python while a stalled close is left behind.
        with (
            session,
            session.declare_subscriber(topic(self._team, None), handler),
            session.declare_subscriber(topic(self._team, self._name), handler),
        ):
            opened.set_result(None)
            while packet := self._outbox.wait_for_one():
                self._put(session, packet)

    def _put(self, session: zenoh.Session, packet: Packet) -> None:
        session.put(
            topic(self._team, packet.to),
            packet.data,
            congestion_control=zenoh.CongestionControl.DROP,
            priority=zenoh.Priority.INTERACTIVE_HIGH if packet.urgent else zenoh.Priority.DATA,
            express=packet.urgent,
            allowed_destination=zenoh.Locality.REMOTE,
        )

    def _arrive(self, sample: zenoh.Sample) -> None:
        urgent = sample.priority == zenoh.Priority.INTERACTIVE_HIGH
        self._inbox.put(Packet(self._name, sample.payload.to_bytes(), urgent))


def _config(
    listen: Sequence[str], connect: Sequence[str], multicast: bool, keys: Keys | None
) -> zenoh.Config:
    for endpoint in (*listen, *connect):
        _check_endpoint(endpoint)
        _check_protocol(endpoint, keys)
    settings = {
        "mode": "peer",
        "listen/endpoints": list(listen),
        "connect/endpoints": list(connect),
        "connect/retry": {"period_init_ms": 100, "period_max_ms": 500},
        "scouting/multicast/enabled": multicast,
        # Gossip would make links that the config does not ask for.
        "scouting/gossip/enabled": False,
        # Opening does not wait for teammates, which may be off or out of range.
        "open/return_conditions/connect_scouted": False,
        "open/return_conditions/declares": False,
        "scouting/delay": 0,
        "transport/link/tx/lease": 1500,
        "transport/link/rx/max_message_size": 2 * MAX_MESSAGE_BYTES,
        # The default of 1 ms drops much of a burst to a healthy peer.
        "transport/link/tx/queue/congestion_control/drop/wait_before_drop": 50_000,
        "transport/shared_memory/enabled": False,
    }
    config = zenoh.Config()
    for key, value in (settings | (_mutual_tls(keys) if keys else {})).items():
        config.insert_json5(key, json.dumps(value))
    return config


def _mutual_tls(keys: Keys) -> dict[str, object]:
    tls = {
        "root_ca_certificate": str(keys.authority),
        "listen_certificate": str(keys.certificate),
        "listen_private_key": str(keys.private_key),
        "connect_certificate": str(keys.certificate),
        "connect_private_key": str(keys.private_key),
        "enable_mtls": True,  # or a listener would admit anyone
        "verify_name_on_connect": False,  # addresses change; the authority's signature counts
    }
    # With no other protocol allowed, a peer found by multicast cannot offer a link in clear.
    return {"transport/link/tls": tls, "transport/link/protocols": ["tls"]}


def _check_protocol(endpoint: str, keys: Keys | None) -> None:
    protocol, _, address = endpoint.partition("/")
    if keys and (protocol != "tls" or "#" in address):  # options after # can overrule ours
        raise InputError(
            f"The endpoint {endpoint!r} would not use the team's keys. With team.keys, write every "
            "endpoint as tls/HOST:PORT."
        )
    if not keys and protocol == "tls" and "#" not in address:
        raise InputError(
            f"The endpoint {endpoint!r} needs keys. Make them with `covey keys init`, and give "
            "this robot's folder as team.keys."
        )


def _check_endpoint(endpoint: str) -> None:
    """Zenoh retries a mistyped address for ever, and says nothing."""
    network = re.fullmatch(r"(tcp|udp|tls|quic|ws)/[^\s/?#]+:([0-9]{1,5})([?#]\S*)?", endpoint)
    if not (int(network[2]) < 2**16 if network else endpoint.startswith("unixsock-stream/")):
        raise InputError(
            f"The endpoint {endpoint!r} is not valid. Write it as PROTOCOL/HOST:PORT, such as "
            "tcp/127.0.0.1:7447."
        )


def _cannot_open(listen: list[str], error: Exception) -> InputError:
    cause = re.sub(r" at \S+\.rs:\d+\.?", "", str(error))
    return InputError(
        f"Zenoh cannot listen on {', '.join(listen) or 'this machine'} ({cause}). Give an address "
        "of this machine, with a port that no other program is using."
    )
