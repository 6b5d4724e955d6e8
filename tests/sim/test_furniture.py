import io
import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from PIL import Image

from covey.core.goals import kind_of_text
from covey.sim.catalogue import labels
from covey.sim.furniture import load_library
from covey.sim.furniture_download import LIBRARIES
from covey.sim.meshes import Mesh
from covey.sim.props import prop_library
from covey.sim.sweethome import read_entries, read_mesh

# A pyramid in odd units, y up, whose tip points to +z.
OBJ = """mtllib m.mtl
usemtl paint
v -5 0 0
v 5 0 0
v 0 7 0
v 0 0 9
vt 0 0
f 1/1 2/1 3/1
f 1/1 2/1 4/1
f 2/1 3/1 4/1
f 3/1 1/1 4/1
"""


def archive(ids, extra=""):
    """A furniture library in which every model is the pyramid, 40 cm deep, 60 wide and 80 high."""
    content, texture = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (8, 8), (200, 30, 10)).save(texture, "PNG")
    fields = "name#{n}=Café\nmodel#{n}=/{id}/m.obj\ndepth#{n}=40\nwidth#{n}=60\nheight#{n}=80\n"
    with zipfile.ZipFile(content, "w") as zipped:
        text = "".join(fields.format(n=n, id=each) for n, each in enumerate(ids)) + extra
        zipped.writestr("PluginFurnitureCatalog.properties", text.encode("latin-1"))
        for each in ids:
            zipped.writestr(f"{each}/m.obj", OBJ)
            zipped.writestr(f"{each}/m.mtl", "newmtl paint\nKd 1 1 1\nmap_Kd C:/My Art/red.png\n")
            zipped.writestr(f"{each}/red.png", texture.getvalue())
    return content.getvalue()


@pytest.fixture
def makers(tmp_path, monkeypatch):
    """A machine with an empty cache and no apt, and a loopback site with the libraries."""
    site = tmp_path / "site"
    site.mkdir()
    for name in LIBRARIES:
        ids = [each.id for each in labels() if each.id.startswith(f"{name.lower()}/")]
        with zipfile.ZipFile(site / f"{name}.zip", "w") as bundle:
            bundle.writestr(f"{name}.sh3f", archive(ids))
    monkeypatch.setattr("covey.sim.furniture.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("COLUMNS", "500")
    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield site, f"http://127.0.0.1:{server.server_port}/{{name}}.zip"
        server.shutdown()


@pytest.mark.parametrize(
    ("rotation", "tip"),
    [("", (0.2, 0, 0)), ("modelRotation#0=0 0 1 0 1 0 -1 0 0\n", (0, 0.3, 0))],
)
def test_a_model_is_stood_upright_at_its_listed_size(tmp_path, rotation, tip):
    (tmp_path / "a.sh3f").write_bytes(archive(["a/pyramid"], rotation))
    (entry,) = read_entries(tmp_path / "a.sh3f")
    mesh = Mesh.from_bytes(read_mesh(entry).to_bytes())
    assert (entry.id, entry.name) == ("a/pyramid", "Café")
    assert mesh.box.size == pytest.approx((0.4, 0.6, 0.8))
    assert np.isclose(mesh.corners, tip, atol=1e-6).all(axis=-1).any()
    assert mesh.materials[0].texture[0, 0].tolist() == [200, 30, 10]


def test_the_furniture_is_fetched_once_with_its_size_announced(makers, capsys):
    site, url = makers
    assert len(load_library(url).models) == len(labels())
    printed = capsys.readouterr()
    assert "120 MB" in printed.err
    assert not printed.out
    shutil.rmtree(site)
    assert load_library(url).pick("toilet").load_mesh().box.size == pytest.approx((0.4, 0.6, 0.8))
    assert not capsys.readouterr().err


@pytest.mark.parametrize("left", [None, b"<html>Choose a mirror</html>"])
def test_props_stand_in_after_a_failed_fetch_which_leaves_nothing(makers, tmp_path, capsys, left):
    site, url = makers
    last = site / f"{LIBRARIES[-1]}.zip"
    last.write_bytes(left) if left else last.unlink()
    assert load_library(url) is prop_library()
    assert "props stand in" in capsys.readouterr().err
    assert not [path for path in (tmp_path / "cache").iterdir() if path.suffix != ".lock"]


def test_the_makers_are_tried_when_apt_lacks_the_package(makers, tmp_path, capsys):
    site, url = makers
    (site / f"{LIBRARIES[0]}.zip").unlink()
    (tmp_path / "bin").mkdir()
    for program in ("apt-get", "dpkg"):
        (tmp_path / "bin" / program).write_text("#!/bin/sh\necho 'E: No such package'\nexit 100\n")
        (tmp_path / "bin" / program).chmod(0o755)
    load_library(url)
    notice = capsys.readouterr().err
    assert "E: No such package" in notice
    assert "answered 404" in notice


def test_a_damaged_cache_says_what_to_delete(makers, tmp_path, capsys):
    (tmp_path / "cache" / "furniture").mkdir(parents=True)
    assert load_library(makers[1]) is prop_library()
    assert "Delete it to fetch it again" in capsys.readouterr().err


def test_the_catalogue_is_broad_and_its_categories_read_as_categories():
    categories = {label.category for label in labels()}
    assert len(categories) >= 50
    assert {"toilet", "refrigerator"} <= categories
    assert "canoe" not in categories
    assert len({label.id for label in labels()}) == len(labels())
    assert all(label.look for label in labels())
    assert {kind_of_text(category) for category in categories} == {"category"}
