"""Proof of who wrote what, added to messages as they leave and checked as they arrive.

There are two proofs. A short tag on every message, made with a secret that the team shares, keeps
out strangers and brokers. An author's signature on each record and intent keeps the members who
relay it from changing it. A signature comes with a credential, which is the authority's word on
whose key it is. A robot gives its own credential only in heartbeats, until its neighbours have it.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import msgpack
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from covey.comms import wire
from covey.comms.keys import PUBLIC_KEY_BYTES, Keys, member_of, vouching
from covey.comms.records import Record
from covey.comms.wire import (
    CREDENTIAL_BYTES,
    SIGNATURE_BYTES,
    Batch,
    Envelope,
    Heartbeat,
    Intent,
    MalformedError,
)

_REMEMBERED_CREDENTIALS = 256


class Unsigned:
    """For a team without keys, where everyone is taken at their word."""

    credential = b""

    def seal_record(self, record: Record) -> Record:
        return record

    def seal_intent(self, intent: Intent) -> Intent:
        return intent

    def vetted(self, records: list[Record]) -> list[Record] | None:
        """Saved records as this team would relay them, or None if it would refuse them."""
        return [replace(record, seal=b"") if record.seal else record for record in records]

    def knows(self, name: str, incarnation: int) -> bool:
        """Whether we can check what this neighbour signs."""
        return True

    def encode(self, envelope: Envelope) -> bytes:
        return wire.encode(envelope)

    def decode(self, data: bytes) -> Envelope | None:
        """Raises MalformedError. None is for a message that cannot be checked yet."""
        envelope = wire.decode(data)
        message = envelope.message
        has_seal = (isinstance(message, Intent) and message.seal) or (
            isinstance(message, Batch) and (message.credential or message.signatures)
        )
        if has_seal or wire.is_tagged(data):
            raise MalformedError(
                "it is signed, and this robot has no keys",
                "Set team.keys here, or give each team a team.name of its own.",
            )
        return envelope


class Notary(Unsigned):
    def __init__(self, keys: Keys) -> None:
        self.credential = keys.membership.credential
        self._keys = keys
        self._introduced: dict[tuple[str, int], bytes] = {}
        self._key_of = lru_cache(_REMEMBERED_CREDENTIALS)(self._vouched_key)

    def seal_record(self, record: Record) -> Record:
        return replace(record, seal=self._seal(record))

    def seal_intent(self, intent: Intent) -> Intent:
        return intent._replace(seal=self._seal(intent))

    def vetted(self, records: list[Record]) -> list[Record] | None:
        try:
            self._check(records)
        except MalformedError:
            return None
        return records

    def knows(self, name: str, incarnation: int) -> bool:
        return (name, incarnation) in self._introduced

    def encode(self, envelope: Envelope) -> bytes:
        message, source = envelope.message, envelope[:2]
        if isinstance(message, Intent) and message[:2] == source:
            message = message._replace(seal=message.seal[CREDENTIAL_BYTES:])
        elif isinstance(message, Batch) and message.origin[:2] == source:
            message = message._replace(credential=b"")
        return wire.encode(envelope._replace(message=message), self._keys.membership.secret)

    def decode(self, data: bytes) -> Envelope | None:
        sender, incarnation, message = wire.decode(data, self._keys.membership.secret)
        known = self._introduced.get((sender, incarnation))
        match message:
            case Heartbeat(credential=credential) if credential:
                self._introduce(sender, incarnation, credential)
            case Intent(seal=seal):
                if len(seal) == SIGNATURE_BYTES:
                    if not known:
                        return None
                    message = message._replace(seal=known + seal)
                self._check([message])
            case Batch():
                if message.signatures and not message.credential:
                    if not known:
                        return None
                    message = message._replace(credential=known)
                self._check(message.records())
        return Envelope(sender, incarnation, message)

    def _introduce(self, name: str, incarnation: int, credential: bytes) -> None:
        self._key_of(name, credential)
        self._introduced[name, incarnation] = credential
        if len(self._introduced) > _REMEMBERED_CREDENTIALS:
            del self._introduced[next(iter(self._introduced))]

    def _seal(self, written: Record | Intent) -> bytes:
        return self.credential + self._keys.signing_key.sign(self._statement(written))

    def _check(self, sealed: Iterable[Record | Intent]) -> None:
        for each in sealed:
            key = self._key_of(each.author, each.seal[:CREDENTIAL_BYTES])
            try:
                key.verify(each.seal[CREDENTIAL_BYTES:], self._statement(each))
            except InvalidSignature:
                raise _forged(each.author) from None

    def _vouched_key(self, name: str, credential: bytes) -> Ed25519PublicKey:
        public_key, signature = credential[:PUBLIC_KEY_BYTES], credential[PUBLIC_KEY_BYTES:]
        try:
            self._keys.authority_key.verify(signature, vouching(member_of(name), public_key))
        except InvalidSignature:
            raise _forged(name) from None
        return Ed25519PublicKey.from_public_bytes(public_key)

    def _statement(self, written: Record | Intent) -> bytes:
        """All that a relay must not change. That leaves out an intent's age."""
        said: tuple[object, ...]
        if isinstance(written, Record):
            said = (
                "covey record",
                written.stream,
                written.sequence,
                written.key,
                written.compressed,
            )
        else:
            said = ("covey intent", written.serial, float(written.life_s), written.payload)
        team = self._keys.membership.team
        return bytes(msgpack.packb((team, written.author, written.incarnation, *said)))


def _forged(author: str) -> MalformedError:
    return MalformedError(
        f"it holds something in the name of {author!r} that {author!r} did not sign",
        "A member is faulty, or the team's keys have leaked. If they have, make new ones.",
    )
