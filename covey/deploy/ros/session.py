"""A Zenoh session for one robot's ROS 2 traffic, apart from the team's."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import zenoh

from covey.comms.threads import in_thread
from covey.core.errors import CoveyError

_CLOSE_S = 1.0
_RETRY_S = 0.2
_MOST_BATCHES = 16  # that Zenoh lets a queue hold


@contextmanager
def client(endpoints: Sequence[str], patience_s: float = 5.0) -> Iterator[zenoh.Session]:
    """Joins the first endpoint that answers, and again whenever the link is lost.

    As a peer it would hear nothing, since rmw_zenoh's router does not relay between peers.
    """
    config = _config("client", connect=endpoints)
    deadline_s = time.monotonic() + patience_s
    while True:
        try:
            session = zenoh.open(config)
            break
        except zenoh.ZError:
            if time.monotonic() > deadline_s:
                raise CoveyError(
                    f"Nothing answers at {', '.join(endpoints)}. On the robot, start `ros2 run "
                    "rmw_zenoh_cpp rmw_zenohd` or `zenoh-bridge-ros2dds`, and give its address "
                    "as body.connect."
                ) from None
            time.sleep(_RETRY_S)
    with _closing(session):
        yield session


@contextmanager
def router(endpoint: str) -> Iterator[zenoh.Session]:
    """What a robot runs, for a rehearsal."""
    try:
        session = zenoh.open(_config("router", listen=[endpoint]))
    except zenoh.ZError:
        raise CoveyError(f"Zenoh cannot listen on {endpoint}. Is the port in use?") from None
    with _closing(session):
        yield session


@contextmanager
def _closing(session: zenoh.Session) -> Iterator[None]:
    try:
        yield
    finally:  # Zenoh lingers for 10 s on a link that has stopped draining
        with suppress(TimeoutError, zenoh.ZError):
            in_thread(session.close).result(_CLOSE_S)


def _config(mode: str, connect: Sequence[str] = (), listen: Sequence[str] = ()) -> zenoh.Config:
    settings = {
        "mode": mode,
        "listen/endpoints": list(listen),
        "connect/endpoints": list(connect),
        "connect/retry": {"period_init_ms": 100, "period_max_ms": 500},
        "scouting/multicast/enabled": False,
        "scouting/gossip/enabled": False,
        "scouting/delay": 0,
        "timestamping/enabled": True,  # a latched publisher needs it
        # By default a third urgent message is dropped if two wait for 1 ms, and it may be the stop.
        "transport/link/tx/queue/size/real_time": _MOST_BATCHES,
        "transport/unicast/open_timeout": 3000,
        "transport/shared_memory/enabled": False,
    }
    config = zenoh.Config()
    for key, value in settings.items():
        config.insert_json5(key, json.dumps(value))
    return config
