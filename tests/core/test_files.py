import pytest

from covey.core.files import building


def test_an_interrupted_build_leaves_nothing_and_the_next_one_succeeds(tmp_path):
    folder = tmp_path / "model"

    def build(interrupted):
        with building(folder) as scratch:
            (scratch / "weights").write_text("whole")
            if interrupted:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build(interrupted=True)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == []

    (tmp_path / ".model.partial-killed").mkdir()
    build(interrupted=False)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == [folder]
    with building(folder) as scratch:
        assert scratch is None
