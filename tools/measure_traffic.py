"""Report what a team with keys puts on the wire, with Zenoh's, TLS's, TCP's and IP's own bytes.

    sudo unshare --net .venv/bin/python -m tools.measure_traffic [options of covey sim]

It needs a network namespace of its own, since it changes the loopback interface and the firewall.
"""

import json
import socket
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from statistics import mean

from covey.agent.logbook import load_logbook
from covey.comms.records import Stream

# Without the last setting, many packets would pass the counter as one.
_LIKE_ETHERNET = ["ip", "link", "set", "lo", "up", "mtu", "1500", "gso_max_segs", "1"]
_COUNT_BY_PORTS = """
table ip covey {
    set links { typeof tcp sport . tcp dport; flags dynamic; counter; size 65535; }
    chain out { type filter hook output priority 0; add @links { tcp sport . tcp dport }; }
}
"""


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This is not a new network namespace. Run it under `unshare --net`.")
    subprocess.run(_LIKE_ETHERNET, check=True)
    subprocess.run(["nft", "-f", "-"], input=_COUNT_BY_PORTS, text=True, check=True)
    with tempfile.TemporaryDirectory() as folder:
        sim = [sys.executable, "-m", "covey", "sim", "--secure", "--out", folder, *sys.argv[1:]]
        subprocess.run(sim, check=True, stdout=sys.stderr)
        robots = json.loads(Path(folder, "result.json").read_text())["robots"]
        on_wire = _bytes_through({_port(Path(folder, f"{robot['id']}.toml")) for robot in robots})
        journal_bytes = sum(_journal_bytes(Path(folder), robot["id"]) for robot in robots)
    sent_bytes = sum(robot["bytes_sent"] for robot in robots)
    overhead = on_wire / sent_bytes
    print(f"Bytes on the wire for each byte that covey sent: {overhead:.2f}")
    for key, span in ("exploring_kb_per_s", "while exploring"), ("kb_per_s", "over the run"):
        rates = [overhead * robot[key] for robot in robots]
        print(f"kB/s sent {span}: {mean(rates):.1f} a robot, and at most {max(rates):.1f}")
    journal_share = journal_bytes * (len(robots) - 1) / sent_bytes  # a copy for each teammate
    print(f"The journal: {journal_share:.1%} of what covey sent, and {journal_bytes} bytes stored")


def _journal_bytes(folder: Path, robot: str) -> int:
    """Nobody watched, so no entry was superseded, and all that was sent is still held."""
    _, records = load_logbook(folder / robot)
    own = (each for each in records if (each.author, each.stream) == (robot, Stream.JOURNAL))
    return sum(len(each.key) + len(each.compressed) + len(each.seal) for each in own)


def _port(config: Path) -> int:
    (endpoint,) = tomllib.loads(config.read_text())["team"]["listen"]
    return int(endpoint.rpartition(":")[2])


def _bytes_through(ports: set[int]) -> int:
    listing = subprocess.check_output(["nft", "--json", "list", "set", "ip", "covey", "links"])
    links = (each["elem"] for each in json.loads(listing)["nftables"][-1]["set"]["elem"])
    return sum(link["counter"]["bytes"] for link in links if ports & set(link["val"]["concat"]))


if __name__ == "__main__":
    main()
