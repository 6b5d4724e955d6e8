"""The real command, over real Zenoh, against a mind that holds a stranger's map."""

import asyncio
import json

import pytest

from covey.comms.authority import make_team
from covey.comms.zenoh_transport import ZenohTransport
from covey.sim.processes import free_ports
from tests.agent.test_frames import strangers


@pytest.fixture
def config(tmp_path):
    endpoint = f"tcp/127.0.0.1:{free_ports(1)[0]}"
    (tmp_path / "r0.toml").write_text(f'name = "r0"\n[team]\nlisten = ["{endpoint}"]\n')
    return endpoint


def test_a_transform_is_set_listed_and_revoked_on_a_live_robot(covey, config):
    mind = strangers(0.0).minds["r0"]

    async def session():
        clock = asyncio.get_running_loop().time
        async with ZenohTransport("covey", "r0", [config], []) as transport:

            async def align(*arguments):
                process = covey("align", *arguments, "--timeout", 60)
                while process.poll() is None:
                    for packet in mind.settle(transport.drain(), clock()):
                        transport.send(packet)
                    await asyncio.sleep(0.05)
                return process.returncode, *process.communicate()

            status, out, _ = await align("r0", "r1", "--pose", "4,-2,0.5", "--json")
            assert status == 0
            assert [row["robots"] for row in json.loads(out)["frames"]] == [["r1"], ["r0"]]
            assert mind.knowledge.placements["lab"] == pytest.approx((4, -2, 0.5))

            status, _, error = await align("r0", "labb", "--revoke")
            assert (status, "Did you mean 'lab'?" in error) == (2, True)

            status, out, _ = await align("r0.toml", "lab", "r0", "--revoke")
            assert (status, "lab (r1): not aligned" in out) == (0, True)
            assert "lab" not in mind.knowledge.placements

    asyncio.run(session())


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--timeout 0.5", 1, "No robot of the team 'covey' answered"),
        ("r0 --revoke", 2, "Name two robots or frames"),
        ("r0 r1", 2, "one of --pose, --revoke and --auto"),
        ("r0 r1 --pose 1,2", 2, "Give three numbers"),
        ("r0 r1 --pose 1,2,90", 2, "Give it in radians"),
    ],
)
def test_what_cannot_be_done_is_explained(covey, config, arguments, status, message):
    process = covey("align", "r0.toml", *arguments.split())
    assert message in process.communicate()[1]
    assert process.returncode == status


def test_a_robots_keys_are_refused(covey, config, tmp_path):
    make_team(tmp_path / "keys", "covey", ["r0", "r1"])
    process = covey("align", "r0.toml", "--keys", "keys/r1")
    assert "are a robot's" in process.communicate()[1]
    assert process.returncode == 2
