import json
import shlex
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from covey.core.errors import InputError
from covey.core.extras import MODULES, require_extra

PIP = [sys.executable, "-m", "pip", "install"]
GIT = {"vcs": "git", "commit_id": "c0ffee", "requested_revision": "main"}
METADATA = """\
Name: covey
Version: 1
Requires-Dist: numpy
Requires-Dist: dask[distributed]>=1; extra == 'bench'
Requires-Dist: pyoctomap<2; sys_platform == 'nowhere' and extra == 'bench'
Requires-Dist: vmas; extra == 'learn'
"""


@pytest.fixture
def remedy(tmp_path, monkeypatch):
    """The command that is named, to one whose installer left this record of covey's origin."""
    record = tmp_path / "covey-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(METADATA)
    monkeypatch.syspath_prepend(tmp_path)

    def named(origin, installer="pip", module="distributed"):
        (record / "INSTALLER").write_text(f"{installer}\n")
        if origin:
            (record / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(InputError, match=r"^It needs covey's bench extra") as refusal:
            require_extra("bench", "It", only=module)
        return shlex.split(str(refusal.value).partition("un: ")[2])

    return named


@pytest.mark.parametrize("editable", [True, False])
def test_a_checkout_is_named_by_its_path(remedy, tmp_path, editable):
    (checkout := tmp_path / "my covéy").mkdir()
    origin = {"url": checkout.as_uri(), "dir_info": {"editable": editable}}
    assert remedy(origin) == [*PIP, *["-e"] * editable, f"{checkout}[bench]"]


def test_a_wheel_is_named_by_its_path(remedy, tmp_path):
    (wheel := tmp_path / "covey-1-py3-none-any.whl").touch()
    assert remedy({"url": wheel.as_uri(), "archive_info": {}}) == [*PIP, f"{wheel}[bench]"]


@pytest.mark.parametrize(
    ("origin", "where"),
    [
        ({"url": "https://a.invalid/c", "vcs_info": GIT}, "git+https://a.invalid/c@c0ffee"),
        ({"url": "file:///usr", "vcs_info": GIT}, "git+file://localhost/usr@c0ffee"),
        ({"url": "ssh://git@a.invalid/c", "vcs_info": GIT}, "git+ssh://git@a.invalid/c@c0ffee"),
        (
            {"url": "https://a.invalid/c.zip", "archive_info": {}, "subdirectory": "covey"},
            "https://a.invalid/c.zip#subdirectory=covey",
        ),
    ],
)
def test_a_url_is_named_with_the_commit_that_is_installed(remedy, origin, where):
    assert remedy(origin) == [*PIP, f"covey[bench] @ {where}"]


@pytest.mark.parametrize(
    "origin",
    [
        None,
        {"url": "file:///deleted/covey-1-py3-none-any.whl", "archive_info": {}},
        {"url": "https://secret@a.invalid/c", "vcs_info": GIT},
        {"url": "ssh://me:secret@a.invalid/c", "vcs_info": GIT},
        {"url": "https://a.invalid/c.whl?token=secret", "archive_info": {}},
    ],
)
def test_where_the_origin_is_unknown_gone_or_secret_the_packages_are_named(remedy, origin):
    assert remedy(origin) == [*PIP, "dask[distributed]>=1"]


def test_an_environment_of_uv_is_added_to_by_uv(remedy):
    assert remedy(None, installer="uv")[:5] == ["uv", "pip", "install", "--python", sys.executable]


def test_a_package_that_the_extra_leaves_out_on_this_computer_is_named_itself(remedy, tmp_path):
    origin = {"url": tmp_path.as_uri(), "dir_info": {}}
    assert remedy(origin, module="pyoctomap") == [*PIP, "pyoctomap<2"]


def test_each_package_of_an_extra_is_looked_for():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    for extra, modules in MODULES.items():
        names = {Requirement(each).name for each in project["optional-dependencies"][extra]}
        assert {name.replace("dask", "distributed") for name in names} == set(modules)
