"""Gives an input's files portable paths on their way out, and keeps the references to them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pam_core.bundles.paths import FreePaths
from pam_core.documents.layout import EMBEDDINGS_FILE, REMOVALS_FILE, STORE_FILE, resolve_ref
from pam_core.documents.lenient_reading import Json
from pam_core.documents.portable_names import portable_path
from pam_core.documents.spooled import SpooledList, editing
from pam_core.reporting.rules import Rule

NOT_PORTABLE = Rule(
    "path-not-portable",
    "note",
    summary="A file was renamed, since its path could not be unpacked on every system.",
    hint="Nothing needs doing: the references in the bundle name the new path.",
)

_OWN_FILES = (STORE_FILE, EMBEDDINGS_FILE, REMOVALS_FILE)


def portable_paths(paths: Iterable[str]) -> dict[str, str]:
    """Give the new path of each file that cannot keep its own. No new path is one of the old."""
    free = FreePaths(*_OWN_FILES)
    others = (path for path in paths if path not in _OWN_FILES)
    unfit = [path for path in others if portable_path(path) != path or not free.take(path)]
    return {path: free.claim(path) for path in unfit}


def follow_renames(document: Json, renames: Mapping[str, str]) -> bool:
    """Whether any reference had to change. The document need not be valid."""
    has_changed = False
    for holder in _holders(document):
        if isinstance(ref := holder.get("ref"), str) and (path := renames.get(resolve_ref(ref))):
            holder["ref"], has_changed = path, True
    return has_changed


def _holders(document: Json) -> Iterator[Json]:
    for field in ("conversations_index", "embeddings"):
        for item in _objects(document, field):
            if isinstance(storage := item.get("storage"), dict) and storage.get("type") == "file":
                yield storage
    for message in _objects(document, "messages"):
        yield from _objects(message, "attachments")
        yield from _objects(message.get("content"), "parts")


def _objects(holder: Any, field: str) -> Iterator[Json]:
    items = holder.get(field) if isinstance(holder, dict) else None
    if isinstance(items, list | SpooledList):
        yield from (item for item in editing(items) if isinstance(item, dict))
