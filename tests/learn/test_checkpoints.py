import pytest
import torch

from covey.core.errors import InputError
from covey.learn import checkpoints


@pytest.mark.parametrize(
    ("stored", "complaint"),
    [({"format": 2}, "has format 2.*Upgrade covey"), ([7, {}], "another version's")],
)
def test_another_format_is_refused_and_kept(tmp_path, stored, complaint):
    torch.save(stored, path := tmp_path / "gru.pt")
    before = path.read_bytes()
    with pytest.raises(InputError, match=complaint):
        checkpoints.restore(path, [torch.nn.Linear(1, 1)])
    assert path.read_bytes() == before


def test_a_checkpoint_states_its_format_and_is_restored(tmp_path):
    saved, restored = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)
    checkpoints.save(path := tmp_path / "gru.pt", 7, [saved])
    assert torch.load(path)["format"] == 1
    assert checkpoints.restore(path, [restored]) == 7
    assert torch.equal(restored.weight, saved.weight)
