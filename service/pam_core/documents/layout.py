"""Names the places in which a bundle keeps its files."""

import posixpath
from typing import Any

from pam_core.spec.normal_forms import normalised

STORE_FILE = "memory-store.json"
EMBEDDINGS_FILE = "embeddings.json"
# Our own, and no part of PAM: what a filter removed for good.
REMOVALS_FILE = "pam-service-removals.json"


def is_attachment(path: str) -> bool:
    return path.startswith("attachments/")


def is_conversation_file(path: str) -> bool:
    return path.startswith("conversations/") and path.lower().endswith(".json")


def is_named_as_document(path: str) -> bool:
    return path in (STORE_FILE, EMBEDDINGS_FILE) or is_conversation_file(path)


def belongs_in_bundle(path: str) -> bool:
    return is_named_as_document(path) or is_attachment(path) or path == REMOVALS_FILE


def resolve_ref(ref: str) -> str:
    """Give the path that a reference means. One that leaves the bundle matches no file."""
    return posixpath.normpath(normalised("NFC", ref))


def stored_file(holder: dict[str, Any]) -> str | None:
    """Give the path in the bundle that an index entry's or embedding's `storage` names."""
    storage = holder.get("storage")
    if not isinstance(storage, dict) or storage.get("type") != "file":
        return None
    ref = storage.get("ref")
    return resolve_ref(ref) if isinstance(ref, str) and ref else None
