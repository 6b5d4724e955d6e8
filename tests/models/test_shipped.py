"""Weights files of covey's own networks."""

import json

import numpy as np
import pytest
from safetensors.numpy import save

from covey.core.errors import InputError
from covey.models.shipped import Weights

ARRAYS = {"w": np.arange(6, dtype=np.float32).reshape(2, 3).T}


def test_weights_come_back_as_they_were_written(tmp_path):
    Weights("higa", ARRAYS, "covey learn higa", {"width": 3}).write(tmp_path / "é w")
    read = Weights.read(tmp_path / "é w", "higa")
    assert (read.command, read.details) == ("covey learn higa", {"width": 3})
    np.testing.assert_array_equal(read.arrays["w"], ARRAYS["w"])


def cut_short(path):
    Weights("higa", ARRAYS, "").write(path)
    path.write_bytes(path.read_bytes()[:-4])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.mkdir(), "is a folder"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (cut_short, "is damaged"),
        (lambda path: path.write_bytes(save({"w": np.ones(2)})), "is not covey's"),
        (lambda path: path.write_bytes(save({}, {"covey": json.dumps({"format": 2})})), "format 2"),
        (lambda path: Weights("arena", ARRAYS, "").write(path), "from `covey learn arena`"),
        (lambda path: Weights("higa", {"w": np.array([np.nan])}, "").write(path), "not finite"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, make, cause):
    make(tmp_path / "w")
    with pytest.raises(InputError, match=f"{cause}.*covey learn higa"):
        Weights.read(tmp_path / "w", "higa")
