"""Signs a store with a private key (§18). Verifying shares the algorithms and keys here."""

import base64
import re
import uuid
from dataclasses import dataclass, field
from typing import Any

from cryptography.exceptions import InvalidTag, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from pam_core.errors import UnusableKey
from pam_core.runtime import Signer
from pam_core.spec.instants import is_before, utc_now
from pam_core.spec.signing import algorithms
from pam_core.spec.signing.algorithms import ALGORITHMS, Algorithm, PrivateKey, PublicKey
from pam_core.spec.signing.keys import is_within_did, key_conflicts_with_did, write_public_key

_MAKE_A_KEY = "Make one with: openssl genpkey -algorithm ed25519 -out key.pem"
_PUBLIC_KEY = re.compile(rb"BEGIN [A-Z2 ]*(PUBLIC KEY|CERTIFICATE)|^(ssh|ecdsa|sk)-\S+ AAAA")


@dataclass(frozen=True)
class KeySigner:
    key: PrivateKey = field(repr=False)
    algorithm: Algorithm
    key_id: str | None

    def sign(self, store: dict[str, Any]) -> None:
        """Also give the store the `export_id` and `export_date` that a signature needs."""
        self._refuse_other_owner(store["owner"].get("did"))
        now = utc_now()
        store["export_id"] = store.get("export_id") or str(uuid.uuid4())
        exported = store["export_date"] = store.get("export_date") or now
        value = self.algorithm.sign(self.key, algorithms.signed_payload(store))
        store["signature"] = {
            "algorithm": self.algorithm.name,
            "public_key": write_public_key(self.key.public_key()),
            # The verifier in the specification's Appendix D needs the padding.
            "value": base64.urlsafe_b64encode(value).decode(),
            # The exporter's clock may be ahead of this one.
            "signed_at": exported if is_before(now, exported) else now,
        }
        if self.key_id:
            store["signature"]["key_id"] = self.key_id

    def _refuse_other_owner(self, did: object) -> None:
        if not isinstance(did, str):
            return
        if key_conflicts_with_did(self.key.public_key(), did):
            raise UnusableKey(
                "The store's owner.did names another key. Sign with that key, or remove owner.did."
            )
        if self.key_id and not is_within_did(self.key_id, did):
            raise UnusableKey(
                "The key id lies outside the store's owner.did. Give a DID URL of the owner, "
                "or no key id."
            )


def load_signer(
    key_bytes: bytes,
    algorithm: str | None = None,
    key_id: str | None = None,
    password: str | bytes | None = None,
) -> Signer:
    """Make a signer for a private key in PEM, DER or OpenSSH form. An RSA key defaults to RS256."""
    key = _read_private_key(key_bytes, password.encode() if isinstance(password, str) else password)
    return KeySigner(key, _choose_algorithm(key.public_key(), algorithm), key_id)


def _load(data: bytes, password: bytes | None) -> object:
    if b"BEGIN OPENSSH PRIVATE KEY" in data:
        return serialization.load_ssh_private_key(data, password)
    if b"-----BEGIN" in data:
        return serialization.load_pem_private_key(data, password)
    return serialization.load_der_private_key(data, password)


def _read_private_key(data: bytes, password: bytes | None) -> PrivateKey:
    try:
        key = _load(data, password or None)
    except TypeError as error:
        raise UnusableKey(
            "The key is not encrypted, so give no password."
            if password
            else "The key is encrypted. Give its password."
        ) from error
    except UnsupportedAlgorithm as error:
        raise UnusableKey(
            f"The key's kind or cipher cannot be read here ({str(error)[:100]}). {_MAKE_A_KEY}"
        ) from error
    except (ValueError, InvalidTag) as error:
        raise UnusableKey(_why_unreadable(data, password)) from error
    if not isinstance(key, PrivateKey):
        raise UnusableKey(f"PAM signs with Ed25519, P-256, P-384 or RSA keys. {_MAKE_A_KEY}")
    return key


def _why_unreadable(data: bytes, password: bytes | None) -> str:
    if password and _asks_for_password(data):
        return "The password is wrong, or the key is damaged."
    if _PUBLIC_KEY.search(data) and b"PRIVATE KEY" not in data:
        return "This is a public key or a certificate. Give the private key that belongs to it."
    return f"This is not a private key in PEM, DER or OpenSSH form. {_MAKE_A_KEY}"


def _asks_for_password(data: bytes) -> bool:
    try:
        _load(data, None)
    except (TypeError, ValueError, UnsupportedAlgorithm) as error:
        return isinstance(error, TypeError)
    return False


def _choose_algorithm(key: PublicKey, name: str | None) -> Algorithm:
    kind = algorithms.key_kind(key)
    fitting = [algorithm.name for algorithm in ALGORITHMS.values() if algorithm.key_kind == kind]
    if not fitting:
        raise UnusableKey(f"PAM has no algorithm for an {kind} key. {_MAKE_A_KEY}")
    if name is not None and name not in fitting:
        raise UnusableKey(f"An {kind} key signs with {' or '.join(fitting)}, not with {name}.")
    algorithm = ALGORITHMS[name or fitting[0]]
    if algorithms.is_too_short(key, algorithm):
        raise UnusableKey(
            f"{algorithm.name} needs a key of {algorithm.min_rsa_bits} bits or more. "
            "Make one with: openssl genpkey -algorithm RSA "
            f"-pkeyopt rsa_keygen_bits:{algorithm.min_rsa_bits} -out key.pem"
        )
    return algorithm
