"""Packets through an MQTT broker. Every robot that reaches the broker is a neighbour of the rest.

aiomqtt looks up names, connects and shakes hands in calls that cannot be cancelled. So it runs on
an event loop of its own, which exit does not wait for, and the caller only touches bounded queues.
"""

import asyncio
import logging
import math
import secrets
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from covey.comms.keys import Keys
from covey.comms.queue import PacketQueue
from covey.comms.records import Packet
from covey.comms.threads import DaemonExecutor, in_thread
from covey.comms.topics import key_chunk, topic
from covey.comms.wire import MAX_MESSAGE_BYTES

_log = logging.getLogger(__name__)
_library_log = logging.getLogger(f"{__name__}.library")
_library_log.setLevel(logging.CRITICAL)  # it would report every attempt of an outage

_CLOSE_S = 1.5
_RETRY_S = 0.5
_KEEPALIVE_S = 3  # a silent broker is given up after about twice this
_ANSWER_S = 5.0
_SOCKET_OPTIONS = (
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    # An urgent packet can overtake what is in our queue, but not what is in the kernel's.
    (socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 16 * 1024),
)
_URGENT, _BULK = "urgent", "bulk"  # a topic's last level, since MQTT has no priorities


class MqttTransport:
    """The broker speaks MQTT 5. It may start later than its robots, and may come and go."""

    def __init__(
        self, team: str, name: str, host: str, port: int, keys: Keys | None = None
    ) -> None:
        self._team = team
        self._name = name
        self._host = host
        self._port = port
        self._tls = _mutual_tls(keys) if keys else None
        # With the same one on each attempt, the broker drops a connection that we have given up.
        self._identifier = f"covey-{key_chunk(name)}-{secrets.token_hex(4)}"
        self._inbox = PacketQueue()
        self._outbox = PacketQueue()
        self._wake_sender: Callable[[], object] | None = None  # while there is a connection
        self._is_closing = False
        self._is_outage_reported = False

    @property
    def overflowed(self) -> int:
        """How many messages a full queue has dropped, in either direction."""
        return self._inbox.dropped + self._outbox.dropped

    async def __aenter__(self) -> Self:
        self._closed = in_thread(lambda: asyncio.run(self._stay_connected()))
        return self

    async def __aexit__(self, *_: object) -> None:
        """What is queued gets a moment to leave. A stuck connection is left to time out."""
        self._is_closing = True
        if wake := self._wake_sender:
            with suppress(TimeoutError, RuntimeError):  # the latter if it has just finished
                wake()
                await asyncio.wait_for(asyncio.wrap_future(self._closed), _CLOSE_S)

    def send(self, packet: Packet) -> None:
        """Nothing is kept through an outage: an intent would arrive older than it says it is."""
        if wake := self._wake_sender:
            self._outbox.put(packet)
            wake()

    def drain(self) -> list[bytes]:
        return [packet.data for packet in self._inbox.take_all()]

    async def _stay_connected(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(DaemonExecutor())
        # aiomqtt leaves callbacks and futures behind on a broken socket, and they fail harmlessly.
        loop.set_exception_handler(lambda _, context: _log.debug("%s", context["message"]))
        while not self._is_closing:
            try:
                async with self._client() as client:
                    await self._subscribe(client)
                    self._report_connection()
                    await self._converse(client)
            except* Exception as errors:
                self._report_outage(errors.exceptions[0])
                await asyncio.sleep(_RETRY_S)

    def _client(self) -> aiomqtt.Client:
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = 2 * MAX_MESSAGE_BYTES  # the broker withholds anything longer
        return aiomqtt.Client(
            self._host,
            self._port,
            identifier=self._identifier,
            protocol=aiomqtt.ProtocolVersion.V5,
            properties=limits,
            keepalive=_KEEPALIVE_S,
            timeout=_ANSWER_S,
            tls_context=self._tls,
            socket_options=_SOCKET_OPTIONS,
            queue_type=_straight_into(self._inbox, self._name),
            logger=_library_log,
        )

    async def _subscribe(self, client: aiomqtt.Client) -> None:
        options = SubscribeOptions(noLocal=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
        topics = [(f"{topic(self._team, to)}/+", options) for to in (None, self._name)]
        for answer in await client.subscribe(topics):
            if isinstance(answer, ReasonCode) and answer.is_failure:
                raise aiomqtt.MqttError(f"it refuses the team's topics: {answer}")

    async def _converse(self, client: aiomqtt.Client) -> None:
        """Returns once we are closing and all is sent. Raises when the connection is lost."""
        waiting = asyncio.Event()
        self._outbox.take_all()
        self._wake_sender = partial(asyncio.get_running_loop().call_soon_threadsafe, waiting.set)
        try:
            async with asyncio.TaskGroup() as tasks:
                # Messages bypass this iterator, so all that it can do is raise.
                watching = tasks.create_task(anext(client.messages))
                await self._send_until_closed(client, waiting)
                watching.cancel()
        finally:
            self._wake_sender = None

    async def _send_until_closed(self, client: aiomqtt.Client, waiting: asyncio.Event) -> None:
        while True:
            is_last_round = self._is_closing
            while packet := self._outbox.take_one():
                lane = _URGENT if packet.urgent else _BULK
                # One at a time, since the library's own queue has neither a bound nor an order.
                await client.publish(
                    f"{topic(self._team, packet.to)}/{lane}", packet.data, timeout=math.inf
                )
            if is_last_round:
                return
            await waiting.wait()
            waiting.clear()

    def _report_connection(self) -> None:
        if self._is_outage_reported:
            _log.info("The broker at %s:%d is reachable now.", self._host, self._port)
        self._is_outage_reported = False

    def _report_outage(self, error: BaseException) -> None:
        if not (self._is_outage_reported or self._is_closing):
            _log.warning(
                "No connection to the broker at %s:%d (%s). No teammate is heard until there is "
                "one. If this lasts, check that it runs and %s.",
                self._host,
                self._port,
                error.__cause__ or error,
                "has a key of this team" if self._tls else "takes clients without keys",
            )
        self._is_outage_reported = True


def _straight_into(inbox: PacketQueue, name: str) -> type[asyncio.Queue[aiomqtt.Message]]:
    """aiomqtt's own queue counts messages, not bytes, and would drop urgent ones with the rest."""

    class Bypass(asyncio.Queue[aiomqtt.Message]):
        def put_nowait(self, message: aiomqtt.Message) -> None:
            inbox.put(Packet(name, message.payload, message.topic.value.endswith(_URGENT)))

    return Bypass


def _mutual_tls(keys: Keys) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=keys.authority)
    context.check_hostname = False  # addresses change; the authority's signature counts
    context.load_cert_chain(keys.certificate, keys.private_key)
    return context
