"""Fetching Sweet Home 3D's furniture libraries, from the system's packages or from their makers."""

import shutil
import subprocess
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import httpx
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from covey.core.errors import CoveyError

LIBRARIES = ("BlendSwap-CC-0", "BlendSwap-CC-BY", "KatorLegaz", "Scopia")
MAKERS_URL = (
    "https://downloads.sourceforge.net/project/sweethome3d/SweetHome3D-models/3DModels-1.9.3/"
    "3DModels-{name}-1.9.3.zip"
)
_PACKAGE = "sweethome3d-furniture"
_PACKAGE_BYTES = 120_000_000
_STALL_S = 30


def fetch_libraries(folder: Path, console: Console, makers_url: str = MAKERS_URL) -> None:
    """Leave one `NAME.sh3f` in `folder` for each of `LIBRARIES`, or raise CoveyError."""
    console.print(
        f"Fetching the Sweet Home 3D furniture, about {_PACKAGE_BYTES // 10**6} MB, once."
    )
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=console) as progress, TemporaryDirectory(dir=folder) as scratch:
        if shutil.which("apt-get") and shutil.which("dpkg"):
            try:
                _from_apt(Path(scratch), progress)
                _collect(Path(scratch), folder)
                return
            except CoveyError as error:
                console.print(f"apt could not supply it: {error} Trying its makers.", markup=False)
        _from_makers(Path(scratch), progress, makers_url)
        _collect(Path(scratch), folder)


def _from_apt(scratch: Path, progress: Progress) -> None:
    """Unpack the package without installing it, which needs no root."""
    task = progress.add_task(_PACKAGE, total=_PACKAGE_BYTES)

    def show() -> None:
        progress.update(task, completed=sum(deb.stat().st_size for deb in scratch.glob("*.deb")))

    apt = ["apt-get", "-qq", "-o", f"Acquire::http::Timeout={_STALL_S}"]
    try:
        _run([*apt, "download", _PACKAGE], scratch, show)
    except CoveyError:
        # The system's lists are empty or stale, and only root may refresh those.
        (scratch / "lists" / "partial").mkdir(parents=True)
        apt += ["-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
        # One dead source fails the update, though another may well have the package.
        with suppress(CoveyError):
            _run([*apt, "update"], scratch, show)
        _run([*apt, "download", _PACKAGE], scratch, show)
    progress.update(task, completed=_PACKAGE_BYTES)
    for deb in scratch.glob("*.deb"):
        _run(["dpkg", "-x", deb.name, "unpacked"], scratch, lambda: None)


def _run(command: list[str], folder: Path, while_waiting: Callable[[], None]) -> None:
    with (
        TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            while process.poll() is None:
                while_waiting()
                time.sleep(0.1)
        finally:
            process.kill()
        if process.returncode:
            output.seek(0)
            last_line = output.read().strip().rpartition("\n")[2]
            raise CoveyError(f"{command[0]} failed ({last_line}).")


def _from_makers(scratch: Path, progress: Progress, url_pattern: str) -> None:
    for name in LIBRARIES:
        url, bundle = url_pattern.format(name=name), scratch / f"{name}.zip"
        try:
            with httpx.stream("GET", url, follow_redirects=True, timeout=_STALL_S) as response:
                if not response.is_success:
                    raise CoveyError(f"{url} answered {response.status_code}.")
                total = int(response.headers.get("content-length", 0)) or None
                task = progress.add_task(name, total=total)
                with bundle.open("wb") as file:
                    for chunk in response.iter_bytes():
                        progress.advance(task, file.write(chunk))
            with zipfile.ZipFile(bundle) as opened:
                opened.extractall(scratch, [n for n in opened.namelist() if n.endswith(".sh3f")])
        except (httpx.HTTPError, zipfile.BadZipFile) as error:
            raise CoveyError(f"{url} could not be fetched ({error}).") from None


def _collect(scratch: Path, folder: Path) -> None:
    for name in LIBRARIES:
        found = [path for path in scratch.rglob(f"*{name}*.sh3f") if zipfile.is_zipfile(path)]
        if not found:
            raise CoveyError(f"The download has no readable {name} library.")
        found[0].replace(folder / f"{name}.sh3f")
