"""Making a team's keys: an authority, and beside it a folder for each member."""

import os
import re
import secrets
import tempfile
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from covey.comms.keys import (
    AUTHORITY_FILE,
    CERTIFICATE_FILE,
    DAMAGE,
    MEMBERSHIP_FILE,
    PRIVATE_KEY_FILE,
    SECRET_BYTES,
    Keys,
    Membership,
    load_keys,
    read_certificate,
    vouching,
)
from covey.core.errors import InputError
from covey.core.names import NAME_PATTERN

AUTHORITY = "_authority"  # its folder, under a name that no member can have

# A robot's clock may be at 1970 or years out, so certificates are valid at any time.
_VALID_FROM = datetime(1970, 1, 1, tzinfo=UTC)
_VALID_UNTIL = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)


class Role(StrEnum):
    ROBOT = "robot"
    OPERATOR = "operator"
    BROKER = "broker"  # gets only what TLS needs, so it can carry messages but not write them


class Member(NamedTuple):
    name: str
    role: Role


def make_team(folder: Path, team: str, robots: Iterable[str] = ()) -> None:
    """Make an authority in `folder`. Each robot's keys go in `folder / name`."""
    members = [Member(name, Role.ROBOT) for name in robots]
    check_new(folder, members)
    _check_name(team)
    if (folder / AUTHORITY).exists():
        raise InputError(
            f"{folder} already holds a team's keys, and they are never overwritten. Add members "
            "with `covey keys add`, or give another folder."
        )
    key = Ed25519PrivateKey.generate()
    subject = _subject(team, "authority", AUTHORITY)
    certificate = (
        _draft(subject, key, is_authority=True).issuer_name(subject).sign(key, None)
    ).public_bytes(Encoding.PEM)
    membership = _membership(team, AUTHORITY, key, key, secrets.token_bytes(SECRET_BYTES))
    files = {AUTHORITY_FILE: certificate, CERTIFICATE_FILE: certificate}
    _write(folder / AUTHORITY, files | {PRIVATE_KEY_FILE: _pem(key), MEMBERSHIP_FILE: membership})
    add_members(folder, members)


def add_members(folder: Path, members: list[Member]) -> None:
    """Those who have their keys already need nothing new."""
    authority = _authority(folder)
    check_new(folder, members)
    for member in members:
        _write(folder / member.name, _issue(member, authority))


def list_members(folder: Path) -> tuple[str, list[Member]]:
    """The team's name, and the members whose folders are still beside its authority."""
    authority = _authority(folder)
    issuer, members = read_certificate(authority.authority), []
    for path in sorted(folder.glob(f"[!_.]*/{CERTIFICATE_FILE}")):
        try:
            certificate = read_certificate(path)
            certificate.verify_directly_issued_by(issuer)
            members.append(_member_of(certificate))
        except DAMAGE:
            raise InputError(
                f"{path} is damaged, or is of another team. Move its folder elsewhere."
            ) from None
    return authority.membership.team, members


def member_in(folder: Path) -> Member:
    """Whose keys these are, once they have loaded."""
    return _member_of(read_certificate(folder / CERTIFICATE_FILE))


def check_new(folder: Path, members: list[Member]) -> None:
    """Raise InputError unless all can be added, so that a mistake leaves nothing half made."""
    names = [member.name for member in members]
    for name in names:
        _check_name(name)
        if names.count(name) > 1:
            raise InputError(f"{name!r} is given twice. Give each member a name of its own.")
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} exists, and keys are never overwritten. Choose another name."
            )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the keys.")


def _member_of(certificate: x509.Certificate) -> Member:
    _, role, name = (str(part.value) for part in certificate.subject)
    return Member(name, Role(role))


def _check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f"{name!r} cannot be a name. Use up to 32 letters, digits, '_', '.' and '-', starting "
            "with a letter or digit."
        )


def _authority(folder: Path) -> Keys:
    if not (folder / AUTHORITY).is_dir():
        raise InputError(
            f"{folder} holds no team authority. Give the folder that `covey keys init` made."
        )
    return load_keys(folder / AUTHORITY, AUTHORITY)


def _issue(member: Member, authority: Keys) -> dict[str, bytes]:
    key, issuer = Ed25519PrivateKey.generate(), read_certificate(authority.authority)
    team, secret = authority.membership.team, authority.membership.secret
    either_end = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.authority_key)
    certificate = (
        _draft(_subject(team, member.role, member.name), key, is_authority=False)
        .issuer_name(issuer.subject)
        .add_extension(x509.ExtendedKeyUsage(either_end), critical=False)
        .add_extension(signed_by, critical=False)
        .sign(authority.signing_key, None)
    )
    files = {
        AUTHORITY_FILE: issuer.public_bytes(Encoding.PEM),
        CERTIFICATE_FILE: certificate.public_bytes(Encoding.PEM),
        PRIVATE_KEY_FILE: _pem(key),
    }
    if member.role is not Role.BROKER:
        files[MEMBERSHIP_FILE] = _membership(team, member.name, key, authority.signing_key, secret)
    return files


def _membership(
    team: str, name: str, key: Ed25519PrivateKey, authority: Ed25519PrivateKey, secret: bytes
) -> bytes:
    public_key = key.public_key().public_bytes_raw()
    credential = public_key + authority.sign(vouching(name, public_key))
    membership = Membership(team=team, name=name, credential=credential, secret=secret)
    return f"{membership.model_dump_json(indent=1)}\n".encode()


def _subject(team: str, role: str, name: str) -> x509.Name:
    return x509.Name(
        [
            x509.NameAttribute(NameOID.ORGANIZATION_NAME, team),
            x509.NameAttribute(NameOID.ORGANIZATIONAL_UNIT_NAME, str(role)),
            x509.NameAttribute(NameOID.COMMON_NAME, name),
        ]
    )


def _draft(
    subject: x509.Name, key: Ed25519PrivateKey, is_authority: bool
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=is_authority,
        crl_sign=is_authority,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(_VALID_UNTIL)
        .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _pem(key: Ed25519PrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    """All of the folder or none, for its owner only. A rename cannot replace one that has files."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir(mode=0o700)
        for name, content in files.items():
            (draft / name).touch(mode=0o600)
            with (draft / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        draft.rename(folder)
