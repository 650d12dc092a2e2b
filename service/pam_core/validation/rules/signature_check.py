"""Verifies a store's signature. Only a signed store waits for its libraries to load."""

from collections.abc import Iterator
from typing import Any

from pam_core.reporting.rules import Fault
from pam_core.spec.canonical import NotCanonical
from pam_core.spec.instants import is_before
from pam_core.spec.signing import algorithms, keys
from pam_core.spec.signing.algorithms import ALGORITHMS, Algorithm, PublicKey
from pam_core.validation.rules import SKIPPED, signature
from pam_core.validation.rules.signature import INVALID, KEY, UNREADABLE
from pam_schemas.report import SignatureStatus

_VALUE = ("signature", "value")
_PUBLIC_KEY = ("signature", "public_key")


class SignatureCheck:
    def __init__(self, store: dict[str, Any]) -> None:
        self._store = store
        self._block: Any = store["signature"]
        self.status: SignatureStatus = "unchecked"

    def check(self, checksum_holds: bool | None) -> Iterator[Fault]:
        if is_before(self._block["signed_at"], self._store.get("export_date")):
            yield signature.BEFORE_EXPORT.at("signature", "signed_at")
        if self._block and "integrity" not in self._store:
            yield signature.WITHOUT_CHECKSUM.at("signature")
        did, key_id = self._store["owner"].get("did"), self._block.get("key_id")
        if did and key_id and not keys.is_within_did(key_id, did):
            yield KEY.at(
                *("signature", "key_id"),
                message="key_id lies outside the owner's DID.",
                hint="Write owner.did, then '#' and the name of the key.",
            )
        if all(self._block[field] for field in ("algorithm", "public_key", "value")):
            yield from self._check_value(ALGORITHMS[self._block["algorithm"]], checksum_holds)
        if self.status == "unchecked":
            message = "The signature was not verified: a field that it needs is missing or faulty."
            yield SKIPPED.at("signature", message=message)

    def _check_value(self, algorithm: Algorithm, checksum_holds: bool | None) -> Iterator[Fault]:
        key = _read_key(self._block["public_key"], algorithm)
        if key is None:
            message = f"public_key cannot be decoded as a key for {algorithm.name}."
            yield UNREADABLE.at(*_PUBLIC_KEY, message=message)
        else:
            yield from self._check_key(key, algorithm)
        try:
            value = keys.decode_base64url(self._block["value"])
        except ValueError:
            value = None
            yield UNREADABLE.at(*_VALUE, message="The signature's value is not base64url.")
        store = self._store
        covered = (store["export_id"], store["export_date"], store["owner"]["id"])
        if key is None or value is None:
            self.status = "unreadable"
        elif checksum_holds is not None and all(isinstance(field, str) for field in covered):
            fault = self._verify(algorithm, key, value, checksum_holds)
            self.status = "invalid" if fault and fault.code == INVALID.code else "verified"
            yield from [fault] if fault else []

    def _check_key(self, key: PublicKey, algorithm: Algorithm) -> Iterator[Fault]:
        if (did := self._store["owner"].get("did")) and keys.key_conflicts_with_did(key, did):
            yield KEY.at(
                *_PUBLIC_KEY,
                message="public_key is not the key in owner.did.",
                hint="This does not show that the owner signed. Sign with the owner's key.",
            )
        if algorithms.is_too_short(key, algorithm):
            yield KEY.at(
                *_PUBLIC_KEY,
                message=f"The RSA key is too short for {algorithm.name}.",
                hint=f"Sign with a key of {algorithm.min_rsa_bits} bits or more.",
            )

    def _verify(
        self, algorithm: Algorithm, key: PublicKey, value: bytes, checksum_holds: bool
    ) -> Fault | None:
        if (kind := algorithms.key_kind(key)) != algorithm.key_kind:
            return INVALID.at(
                *_VALUE,
                message=f"An {kind} key cannot verify an {algorithm.name} signature.",
                hint=f"Correct the algorithm, or sign with an {algorithm.key_kind} key.",
            )
        if not checksum_holds:
            return INVALID.at(
                *_VALUE,
                message="The signature does not cover these memories: the checksum is not theirs.",
                hint="If you changed the memories, repair the store and sign it again.",
            )
        try:
            payload = algorithms.signed_payload(self._store)
        except NotCanonical:
            return INVALID.at(*_VALUE, hint="Remove the half surrogate pair, and sign again.")
        if algorithm.verifies(key, value, payload):
            return None
        mended = algorithms.fixed_width(value, key)
        if mended and algorithm.verifies(key, mended, payload):
            return signature.ENCODING.at(*_VALUE)
        if not mended and len(value) != (size := algorithms.signature_size(key)):
            return INVALID.at(
                *_VALUE,
                message=f"The value holds {len(value)} bytes, where this key signs with {size}.",
                hint="Write the whole signature as base64url, not as hex or a JWS. Remove the "
                "signature if it is a placeholder.",
            )
        return INVALID.at(*_VALUE)


def _read_key(text: str, algorithm: Algorithm) -> PublicKey | None:
    """Ed25519 keys have a spelling of their own, which no other algorithm can decode."""
    key = keys.read_public_key(text)
    if key is None or (algorithms.key_kind(key) == "Ed25519") != (algorithm.name == "Ed25519"):
        return None
    return key
