"""Where a team's packets are published, on Zenoh and on MQTT alike."""

import re


def topic(team: str, to: str | None) -> str:
    """For one robot, or for all of the team when `to` is None."""
    return f"covey/{key_chunk(team)}/" + ("all" if to is None else f"to/{key_chunk(to)}")


def key_chunk(name: str) -> str:
    """Escape what would be read as a separator or wildcard. Different names stay different."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda found: f"%{ord(found[0]):x};", name) or "%"
