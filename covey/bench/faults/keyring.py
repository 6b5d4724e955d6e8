"""A team's keys, made in memory. They are the same in every run, so that a seed replays."""

from functools import cache
from hashlib import sha256
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from covey.comms.keys import Keys, Membership, vouching


@cache
def keys_of(name: str) -> Keys:
    authority, key = (Ed25519PrivateKey.from_private_bytes(_secret(of)) for of in ("team", name))
    public_key = key.public_key().public_bytes_raw()
    credential = public_key + authority.sign(vouching(name, public_key))
    membership = Membership(team="covey", name=name, credential=credential, secret=_secret("tag"))
    return Keys(Path(), membership, key, authority.public_key())


def _secret(of: str) -> bytes:
    return sha256(of.encode()).digest()
