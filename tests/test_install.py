"""What a user gets from a wheel, and without the extras."""

import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from covey.core.extras import MODULES

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OF_EXTRAS = {"dask", *(module for modules in MODULES.values() for module in modules)}
# Packages that only bring the one that is imported, or that stand in for it on other computers.
DECLARED_AS = {"pydantic-monty-client": "pydantic-monty", "open3d-cpu": "open3d"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the built wheel unpacked in it."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def plain_covey(site, tmp_path):
    """Run the wheel's command in a scratch folder, with every extra out of its reach."""
    program = f"""
import sys
sys.modules.update(dict.fromkeys({OF_EXTRAS}))
from importlib.metadata import distribution
main = distribution("covey").entry_points["covey"].load()
assert main.__code__.co_filename.startswith({str(site)!r})
main()
"""

    def run(*words):
        command = [sys.executable, "-c", program, *words]
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
        )

    return run


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if "__pycache__" not in path.parts}


@pytest.fixture(scope="module")
def imports():
    """Each file's imported modules, wherever in it they stand."""
    found = {}
    for path in (ROOT / "covey").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        found[path.relative_to(ROOT / "covey").as_posix()] = {
            *(each.name for node in nodes if isinstance(node, ast.Import) for each in node.names),
            *(node.module for node in nodes if isinstance(node, ast.ImportFrom)),
        }
    return found


def test_the_wheel_holds_every_file_of_the_package_and_its_licence_and_no_more(site):
    package, record = sorted(site.iterdir())
    assert files_in(package) == files_in(ROOT / "covey")
    assert (package / "py.typed").exists()
    assert (record / "licenses/LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()


def test_commands_work_from_the_wheel_with_no_extra(plain_covey, tmp_path):
    chair = {"id": "o1", "label": "chair", "center": [2, 1, 0.45], "size": [0.5, 0.5, 0.9]}
    objects = {"format": 1, "robot": {"pose": [0, 0, 0]}, "objects": [chair]}
    (tmp_path / "objects.json").write_text(json.dumps(objects))
    for words, said in [
        (["--help"], "doctor"),
        (["init", "go2"], "go2.toml"),
        (["ask", "objects.json", "the nearest chair", "--json"], '"object": "o1"'),
        (["bench", "faults", "--seeds", "1"], "iolation"),
    ]:
        done = plain_covey(*words)
        assert done.returncode == 0, done.stderr
        assert said in done.stdout


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("bench search --workers 2", "dask[distributed]"),
        ("bench search --scheduler tcp://127.0.0.1:8786", "dask[distributed]"),
        ("bench language --perception modelled --workers 2", "dask[distributed]"),
        ("bench missions --workers 2", "dask[distributed]"),
        ("learn arena", "torchrl"),
    ],
)
def test_a_missing_extra_is_bad_input_before_any_work(plain_covey, tmp_path, words, remedy):
    done = plain_covey(*words.split())
    assert done.returncode == 2
    assert remedy in done.stderr.partition("pip install")[2]
    assert not list(tmp_path.iterdir())


def test_the_guide_names_the_system_libraries_that_make_installs():
    installed = re.findall(r"\.so\.\d+=([\w.-]+)", (ROOT / "tools/system_packages.sh").read_text())
    assert f"sudo apt install {' '.join(installed)}\n" in (ROOT / "docs/install.md").read_text()


def test_only_benchmarks_training_and_yolo_import_from_the_extras(imports):
    apart = ("bench/", "learn/", "cli/bench", "cli/learn", "models/detectors/yolo.py")
    barred = tuple(f"{name}." for name in (*OF_EXTRAS, "covey.bench", "covey.learn"))
    users = {
        file for file, names in imports.items() if any(f"{n}.".startswith(barred) for n in names)
    }
    assert "bench/dask_cluster.py" in users
    assert not [file for file in users if not file.startswith(apart)]


def test_the_dependencies_are_exactly_what_is_imported(imports):
    def names(packages):
        return {DECLARED_AS.get(name, name) for name in map(canonicalize_name, packages)}

    modules = {name.partition(".")[0] for each in imports.values() for name in each}
    modules -= {"covey", *sys.stdlib_module_names, *OF_EXTRAS}
    homes = packages_distributions()
    imported = names(homes.get(module, [module])[0] for module in modules)
    assert imported == names(Requirement(each).name for each in PROJECT["dependencies"])
