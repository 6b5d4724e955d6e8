"""One member's keys, as `covey keys` leaves them in a folder."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import msgpack
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from covey.core.errors import InputError
from covey.core.files import read_text
from covey.core.validation import refuse_if_newer

AUTHORITY_FILE = "authority.pem"
CERTIFICATE_FILE = "certificate.pem"
PRIVATE_KEY_FILE = "private-key.pem"
MEMBERSHIP_FILE = "membership.json"
PUBLIC_KEY_BYTES = 32
SECRET_BYTES = 32
_SEAT = "+"  # which no member's name has

DAMAGE = (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm, x509.InvalidVersion)


class Membership(BaseModel):
    """What a member needs besides its TLS files. The authority keeps one too."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="hex", val_json_bytes="hex")

    format: Literal[1] = 1
    team: str
    name: str
    credential: bytes  # its public key, then the authority's signature of `vouching`
    secret: Annotated[bytes, Field(min_length=SECRET_BYTES, max_length=SECRET_BYTES, repr=False)]


@dataclass(frozen=True)
class Keys:
    folder: Path
    membership: Membership
    signing_key: Ed25519PrivateKey = field(repr=False)
    authority_key: Ed25519PublicKey = field(repr=False)

    @property
    def name(self) -> str:
        return self.membership.name

    @property
    def authority(self) -> Path:
        """The PEM certificate that every member's is signed with."""
        return self.folder / AUTHORITY_FILE

    @property
    def certificate(self) -> Path:
        """In PEM. It names no host, so a peer checks only who signed it."""
        return self.folder / CERTIFICATE_FILE

    @property
    def private_key(self) -> Path:
        return self.folder / PRIVATE_KEY_FILE


def load_keys(folder: Path, name: str | None = None, team: str | None = None) -> Keys:
    """The keys in one member's own folder. They must be those of `name` and `team`, if given."""
    if not (folder / MEMBERSHIP_FILE).is_file():
        remedy = (
            f"Give {name}'s own folder, {folder / name}."
            if name and (folder / name / MEMBERSHIP_FILE).is_file()
            else f"Copy there the folder that `covey keys` made for {name or 'you'}."
        )
        raise InputError(f"{folder} does not hold a robot's or an operator's keys. {remedy}")
    keys = _read(folder)
    owner = keys.membership
    if name not in (None, owner.name):
        raise InputError(
            f"{folder} holds the keys of {owner.name!r}, not of {name!r}. Copy {name}'s own "
            "folder here, or make one with `covey keys add`."
        )
    if team not in (None, owner.team):
        raise InputError(
            f"{folder} holds keys of the team {owner.team!r}, and team.name is {team!r}. "
            "Correct team.name, or use that team's keys."
        )
    return keys


def seat_of(member: str) -> str:
    """A name for one of the consoles that a member has open. Its keys sign for all of them."""
    return f"{member}{_SEAT}{secrets.token_hex(3)}"


def member_of(name: str) -> str:
    return name.partition(_SEAT)[0]


def vouching(name: str, public_key: bytes) -> bytes:
    """What an authority signs to say whose key this is. A certificate is five times as long."""
    return bytes(msgpack.packb(("covey member", name, public_key)))


def read_certificate(path: Path) -> x509.Certificate:
    return x509.load_pem_x509_certificate(read_text(path, "certificate").encode())


def _read(folder: Path) -> Keys:
    try:
        membership = Membership.model_validate_json(read_text(folder / MEMBERSHIP_FILE, "key file"))
        key = load_pem_private_key(read_text(folder / PRIVATE_KEY_FILE, "key").encode(), None)
        authority = read_certificate(folder / AUTHORITY_FILE)
        certificate = read_certificate(folder / CERTIFICATE_FILE)
        certificate.verify_directly_issued_by(authority)
        authority_key = authority.public_key()
        if not (isinstance(key, Ed25519PrivateKey) and isinstance(authority_key, Ed25519PublicKey)):
            raise TypeError("covey makes only Ed25519 keys")
        public_key = key.public_key().public_bytes_raw()
        named, signature = (
            membership.credential[:PUBLIC_KEY_BYTES],
            membership.credential[PUBLIC_KEY_BYTES:],
        )
        authority_key.verify(signature, vouching(membership.name, named))
        if named != public_key or certificate.public_key() != key.public_key():
            raise ValueError("the private key is another member's")
    except DAMAGE as error:
        if isinstance(error, ValidationError):
            refuse_if_newer(folder / MEMBERSHIP_FILE, error)
        raise InputError(
            f"The files in {folder} are damaged, or mix the keys of different members or teams. "
            "Copy the whole folder again from where `covey keys` made it."
        ) from error
    return Keys(folder.absolute(), membership, key, authority_key)
