"""A Mosquitto of our own on loopback, for a simulated team that talks MQTT."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from covey.comms.keys import AUTHORITY_FILE, CERTIFICATE_FILE, PRIVATE_KEY_FILE
from covey.core.errors import CoveyError
from covey.sim.processes import LOOPBACK, free_ports, signalled_if_we_die

_START_S = 30.0


def find_mosquitto() -> str:
    folders = (*os.get_exec_path(), "/usr/sbin", str(Path(sys.executable).parent))
    if program := shutil.which("mosquitto", path=os.pathsep.join(folders)):
        return program
    raise CoveyError(
        "MQTT needs the broker Mosquitto, which is not installed. Run `sudo apt-get install "
        "mosquitto` (on macOS, `brew install mosquitto`), or use the transport zenoh."
    )


@contextmanager
def running_broker(port: int | None = None, keys: Path | None = None) -> Iterator[str]:
    """Yield the address for `team.broker`. With a broker's key folder, it admits only that team."""
    program = find_mosquitto()
    port = port or free_ports(1)[0]
    with TemporaryDirectory(prefix="covey-broker-") as folder:
        config, log = Path(folder, "mosquitto.conf"), Path(folder, "mosquitto.log")
        config.write_bytes(os.fsencode(_settings(port, keys)))
        with log.open("wb") as output:
            process = subprocess.Popen(
                [program, "-c", str(config)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,  # so that it outlasts the agents after a Ctrl-C
            )
        try:
            with signalled_if_we_die(process.pid, "KILL"):
                _wait_until_running(process, log)
                yield f"{LOOPBACK}:{port}"
        finally:
            process.kill()  # it has nothing to save
            process.wait()


def _settings(port: int, keys: Path | None) -> str:
    lines = [
        "user root",  # only if root starts it, which would otherwise lose the right to read `keys`
        "set_tcp_nodelay true",
        "max_queued_bytes 1000000",
        f"listener {port} {LOOPBACK}",
    ]
    if keys is None:
        lines += ["allow_anonymous true"]
    else:
        lines += [
            f"cafile {keys / AUTHORITY_FILE}",
            f"certfile {keys / CERTIFICATE_FILE}",
            f"keyfile {keys / PRIVATE_KEY_FILE}",
            "require_certificate true",
            "use_identity_as_username true",
        ]
    return "".join(f"{line}\n" for line in lines)


def _wait_until_running(process: "subprocess.Popen[bytes]", log: Path) -> None:
    """Its log says so. A port that answers could be another program's."""
    deadline = time.monotonic() + _START_S
    while " running\n" not in log.read_text(errors="replace"):
        if process.poll() is not None or time.monotonic() > deadline:
            lines = log.read_text(errors="replace").strip().splitlines() or ["it gave no reason"]
            raise CoveyError(
                f"Mosquitto did not start ({lines[-1]}). Try again, or use the transport zenoh."
            )
        time.sleep(0.02)
