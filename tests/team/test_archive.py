import pytest

from covey.agent.config import Team
from covey.comms.records import Record, Stream, compress
from covey.core.errors import InputError
from covey.team import archive
from covey.team.archive import FILE_NAME, read_archive, write_archive

TEAM = Team(name="lab", mission="monday", builds_on=("sunday",), broker="10.1.1.1:1883")


def record(sequence: int, key: str) -> Record:
    return Record("r0", 2**64 - 1, Stream.BOARD, sequence, key, compress(b"%d" % sequence), b"seal")


def test_a_run_comes_back_with_the_last_record_of_each_key_and_no_address(tmp_path):
    write_archive(tmp_path, TEAM, [record(2, "a"), record(0, "a"), record(1, "b")] * 2, "hall")
    for path in (tmp_path, tmp_path / FILE_NAME):
        read = read_archive(path)
        assert read.records == [record(1, "b"), record(2, "a")]
        assert read.records[0].seal == b"seal"
        assert (read.team, read.frame) == (TEAM.model_copy(update={"broker": None}), "hall")


def test_every_cut_and_flipped_bit_is_noticed(tmp_path):
    write_archive(tmp_path, TEAM, [record(0, "a")])
    whole = (tmp_path / FILE_NAME).read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            (tmp_path / FILE_NAME).write_bytes(damaged)
            with pytest.raises(InputError, match=r"run\.covey is (damaged|not a stored run)"):
                read_archive(tmp_path)


def test_a_newer_or_missing_run_is_explained(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="does not exist"):
        read_archive(tmp_path / "nowhere")
    with pytest.raises(InputError, match=r"holds no run\.covey"):
        read_archive(tmp_path)
    with monkeypatch.context() as later:
        later.setattr(archive, "FORMAT", 2)
        write_archive(tmp_path, TEAM, [])
    with pytest.raises(InputError, match=r"has format 2.*Upgrade"):
        read_archive(tmp_path)
