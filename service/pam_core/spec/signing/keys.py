"""Reads and writes public keys and signature values as a store spells them."""

import base64
import re

import base58
import msgspec
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from pam_core.spec.signing.algorithms import PublicKey

_CURVES: dict[str, ec.EllipticCurve] = {"P-256": ec.SECP256R1(), "P-384": ec.SECP384R1()}
# The multicodec prefixes that say which kind of key a multibase string holds.
_ED25519_CODEC = b"\xed\x01"
_EC_CODECS = {b"\x80\x24": _CURVES["P-256"], b"\x81\x24": _CURVES["P-384"]}
_RSA_CODEC = b"\x85\x24"
# Room for a 16,384-bit RSA key. Decoding Base58 takes quadratic time.
_MAX_KEY_CHARS = 8192
_BASE64URL = re.compile(r"[A-Za-z0-9_-]+={0,2}")


class _Jwk(msgspec.Struct):
    kty: str
    crv: str = ""
    x: str = ""
    y: str = ""
    n: str = ""
    e: str = ""


def decode_base64url(text: str) -> bytes:
    """The text may be padded or not. Raises ValueError."""
    if not _BASE64URL.fullmatch(text):
        raise ValueError("not base64url")
    return base64.urlsafe_b64decode(text + "==")


def write_public_key(key: PublicKey) -> str:
    if isinstance(key, ed25519.Ed25519PublicKey):
        return "z" + base58.b58encode(_ED25519_CODEC + key.public_bytes_raw()).decode()
    pem = serialization.Encoding.PEM
    return key.public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


def read_public_key(text: str) -> PublicKey | None:
    """Read PEM, a JWK, Base58 or multibase. Give None for anything else."""
    text = text.strip()
    if len(text) > _MAX_KEY_CHARS:
        return None
    key: object
    try:
        if text.startswith("-----"):
            key = serialization.load_pem_public_key(text.encode())
        elif text.startswith("{"):
            key = _from_jwk(msgspec.json.decode(text, type=_Jwk))
        else:
            key = _from_base58(text)
    except (ValueError, OverflowError, RecursionError, UnsupportedAlgorithm, msgspec.DecodeError):
        return None
    return key if isinstance(key, PublicKey) else None


def key_conflicts_with_did(key: PublicKey, did: str) -> bool:
    """Only a `did:key` holds its key; any other DID would have to be fetched."""
    if not did.startswith("did:key:"):
        return False
    return read_public_key(did.removeprefix("did:key:").partition("#")[0]) != key


def is_within_did(key_id: str, did: str) -> bool:
    """Tell whether the key id is a DID URL of this DID, absolute or relative."""
    return key_id == did or key_id.startswith(("#", f"{did}#", f"{did}/", f"{did}?"))


def _from_jwk(jwk: _Jwk) -> PublicKey | None:
    def number(text: str) -> int:
        return int.from_bytes(decode_base64url(text))

    if jwk.kty == "RSA":
        return rsa.RSAPublicNumbers(number(jwk.e), number(jwk.n)).public_key()
    if jwk.kty == "EC" and (curve := _CURVES.get(jwk.crv)):
        return ec.EllipticCurvePublicNumbers(number(jwk.x), number(jwk.y), curve).public_key()
    if jwk.kty == "OKP" and jwk.crv == "Ed25519":
        return ed25519.Ed25519PublicKey.from_public_bytes(decode_base64url(jwk.x))
    return None


def _from_base58(text: str) -> object:
    # Plain Base58 may begin with a z too, so the length decides.
    if len(plain := base58.b58decode(text)) == 32:
        return ed25519.Ed25519PublicKey.from_public_bytes(plain)
    if not text.startswith("z"):
        return None
    tagged = base58.b58decode(text[1:])
    codec, body = tagged[:2], tagged[2:]
    if codec == _ED25519_CODEC:
        return ed25519.Ed25519PublicKey.from_public_bytes(body)
    if codec in _EC_CODECS:
        return ec.EllipticCurvePublicKey.from_encoded_point(_EC_CODECS[codec], body)
    return serialization.load_der_public_key(body) if codec == _RSA_CODEC else None
