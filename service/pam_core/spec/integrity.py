"""Computes content hashes (§6) and the checksum over a store's memories (§15)."""

import hashlib
from collections.abc import Iterable
from itertools import islice
from operator import itemgetter
from typing import Any

from pam_core.runtime import Signer
from pam_core.spec.canonical import canonical_each
from pam_core.spec.normal_forms import normalised


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def content_hash(text: str) -> str:
    """Raise UnicodeEncodeError if the text holds half a surrogate pair, which has no hash."""
    normal = normalised("NFC", text.strip().lower())
    # The only printable whitespace is the space, so most texts need no splitting.
    if "  " in normal or not normal.isprintable():
        normal = " ".join(normal.split())
    return sha256(normal.encode())


def checksum(memories: list[dict[str, Any]]) -> str:
    """Hash the memories exactly as given, or raise `canonical.NotCanonical`."""
    return array_hash(canonical_each(sorted(memories, key=itemgetter("id"))))


def array_hash(items: Iterable[bytes], separator: bytes = b",") -> str:
    """Hash the JSON array of these encoded items, without building it."""
    digest = hashlib.sha256(b"[")
    items, lead = iter(items), b""
    while some := list(islice(items, 256)):
        digest.update(lead + separator.join(some))
        lead = separator
    digest.update(b"]")
    return "sha256:" + digest.hexdigest()


def seal(store: dict[str, Any], signer: Signer | None = None, digest: str | None = None) -> None:
    """Write the store's `integrity` block and, given a signer, its `signature`.

    `digest` is the checksum, for a caller that has taken it already.
    """
    store["integrity"] = {
        "canonicalization": "RFC8785",
        "checksum": digest or checksum(store["memories"]),
        "total_memories": len(store["memories"]),
    }
    if signer is not None:
        signer.sign(store)
