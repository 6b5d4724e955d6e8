"""Bad input exits 2 with its cause, before any model loads, and overwrites nothing."""

import os

import pytest

ROBOT = 'name = "r0"\nframe = "lab"\n[body]\nport = 9\n'
TEAM = {"team.toml": "[team]"}


@pytest.mark.parametrize(
    ("arguments", "files", "message"),
    [
        ("sim --scene flat.json", {}, "flat.json does not exist"),
        ("sim --scene flat.json", {"flat.json": "{"}, "is not JSON"),
        ("sim --scene home.glb", {"home.glb": ""}, "Say what to find with --goal"),
        ("sim --goal sofa.png", {}, "sofa.png does not exist"),
        ("sim --goal sofa.png", {"sofa.png": "words"}, "cannot be read as a picture"),
        ("sim --goal ?", {}, "has no words"),
        ("sim --strategy covy", {}, "Did you mean 'covey'?"),
        ("sim" + " --goal sofa" * 11, {}, "at most 10 goals"),
        ("sim --robots 0", {}, "--robots"),
        ("sim --out old", {"old/result.json": "{}"}, "already holds another run"),
        ("sim --out old/run", {"old": ""}, "is a file"),
        ("sim --team t.toml", {"t.toml": "[[robots]]\ncamera.heigth_m = 1"}, "'height_m'?"),
        ("sim --team t.toml --robots 2", {"t.toml": "[[robots]]"}, "t.toml lists 1"),
        ("sim --team t.toml", {"t.toml": "[[robots]]\nchassis.max_speed_mps = 1.0"}, "it to 0.5"),
        ("sim --profile go2", {}, "Add --ros2"),
        ("sim --ros2 --profile go2 --profile go1 --robots 3", {}, "--profile lists 2"),
        ("sim --ros2 --perception modelled", {}, "runs real models"),
        ("sim --ros2 --fault loss:0.3", {}, "cannot be rehearsed"),
        ("agent r.toml", {}, "r.toml does not exist"),
        ("agent r.toml", {"r.toml": ROBOT + "prot = 1"}, "'body.prot' is unknown"),
        ("agent r.toml", {"r.toml": ROBOT + '[team]\nlisten = ["7447"]'}, "PROTOCOL/HOST:PORT"),
        ("replay nowhere", {}, "nowhere"),
        ("replay nowhere --goal mug.heic", {"mug.heic": ""}, "it is empty"),
        ("status", {}, "CONFIG is missing"),
        ("status --out crops", TEAM, "Add --why"),
        ("goal add team.toml", TEAM, "GOAL is missing"),
        ("goal add mug team.toml", TEAM, "Give CONFIG first"),
        ("goal add red mug", TEAM, "quotes round its words: 'red mug'"),
        ("goal add \x1b[2Jmug.jpg", TEAM, r"\x1b[2Jmug.jpg does not exist"),
        ("home **", TEAM, "'**' cannot be a robot's name"),
        ("send r0 1,nan", TEAM, "is not a point"),
        ("send r0 1,2 --jsno", TEAM, "no option --jsno"),
    ],
)
def test_bad_input(covey, tmp_path, arguments, files, message):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    cache = str(tmp_path / "cache")
    process = covey(
        *arguments.split(), env=os.environ | {"XDG_CACHE_HOME": cache, "HF_HOME": cache}
    )
    printed, errors = process.communicate()

    assert process.returncode == 2
    assert message in errors
    assert printed == ""
    assert not (tmp_path / "cache" / "covey").exists(), "nothing is fetched"
    assert not (tmp_path / "cache" / "Microsoft").exists(), "onnxruntime's telemetry is off"
    assert not (tmp_path / "runs").exists()
    assert {name: (tmp_path / name).read_text() for name in files} == files
