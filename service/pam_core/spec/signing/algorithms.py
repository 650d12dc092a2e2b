"""Defines the six signature algorithms, and the payload that they sign."""

from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import (
    decode_dss_signature,
    encode_dss_signature,
)
from cryptography.hazmat.primitives.hashes import SHA256, SHA384, SHA512, HashAlgorithm

from pam_core.spec.canonical import canonical

PublicKey = ed25519.Ed25519PublicKey | ec.EllipticCurvePublicKey | rsa.RSAPublicKey
PrivateKey = ed25519.Ed25519PrivateKey | ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


@dataclass(frozen=True)
class Algorithm:
    name: str
    key_kind: str  # as `key_kind` names it
    digest: HashAlgorithm
    min_rsa_bits: int = 0

    def sign(self, key: PrivateKey, data: bytes) -> bytes:
        if isinstance(key, rsa.RSAPrivateKey):
            return key.sign(data, padding.PKCS1v15(), self.digest)
        if isinstance(key, ec.EllipticCurvePrivateKey):
            r, s = decode_dss_signature(key.sign(data, ec.ECDSA(self.digest)))
            return r.to_bytes(key.key_size // 8) + s.to_bytes(key.key_size // 8)
        return key.sign(data)

    def verifies(self, key: PublicKey, signature: bytes, data: bytes) -> bool:
        try:
            if isinstance(key, rsa.RSAPublicKey):
                key.verify(signature, data, padding.PKCS1v15(), self.digest)
            elif isinstance(key, ec.EllipticCurvePublicKey):
                half = key.key_size // 8
                r, s = int.from_bytes(signature[:half]), int.from_bytes(signature[half:])
                key.verify(encode_dss_signature(r, s), data, ec.ECDSA(self.digest))
                return len(signature) == 2 * half
            else:
                key.verify(signature, data)
        except (InvalidSignature, ValueError):
            return False
        return True


ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm("Ed25519", "Ed25519", SHA512()),
        Algorithm("ES256", "EC secp256r1", SHA256()),
        Algorithm("ES384", "EC secp384r1", SHA384()),
        Algorithm("RS256", "RSA", SHA256(), min_rsa_bits=2048),
        Algorithm("RS384", "RSA", SHA384(), min_rsa_bits=3072),
        Algorithm("RS512", "RSA", SHA512(), min_rsa_bits=4096),
    )
}


def key_kind(key: PublicKey) -> str:
    if isinstance(key, ec.EllipticCurvePublicKey):
        return f"EC {key.curve.name}"
    return "RSA" if isinstance(key, rsa.RSAPublicKey) else "Ed25519"


def is_too_short(key: PublicKey, algorithm: Algorithm) -> bool:
    return isinstance(key, rsa.RSAPublicKey) and key.key_size < algorithm.min_rsa_bits


def fixed_width(der: bytes, key: PublicKey) -> bytes | None:
    """Turn an ECDSA signature in DER into r‖s. Give None for anything else."""
    if not isinstance(key, ec.EllipticCurvePublicKey):
        return None
    try:
        return b"".join(half.to_bytes(key.key_size // 8) for half in decode_dss_signature(der))
    except (ValueError, OverflowError):
        return None


def signed_payload(store: dict[str, Any]) -> bytes:
    """Encode what a signature covers (§18.3)."""
    return canonical(
        {
            "checksum": store["integrity"]["checksum"],
            "export_id": store["export_id"],
            "export_date": store["export_date"],
            "owner_id": store["owner"]["id"],
        }
    )


def signature_size(key: PublicKey) -> int:
    if isinstance(key, rsa.RSAPublicKey):
        return (key.key_size + 7) // 8
    return 2 * (key.key_size // 8) if isinstance(key, ec.EllipticCurvePublicKey) else 64
