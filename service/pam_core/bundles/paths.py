"""Gives each file of a result a free and portable path, and keeps the references to it."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pam_core.bundles.reader import BundleReader
from pam_core.documents.layout import (
    EMBEDDINGS_FILE,
    REMOVALS_FILE,
    STORE_FILE,
    is_conversation_file,
    resolve_ref,
)
from pam_core.documents.portable_names import compared, numbered, portable_path
from pam_core.documents.spooled import SpooledList, editing
from pam_core.model import Json
from pam_schemas.official import DocumentKind

# What a folder holds, by name as it is compared. None stands for a file.
_Folder = dict[str, "_Folder | None"]

OWN_FILES = (STORE_FILE, EMBEDDINGS_FILE, REMOVALS_FILE)


class FreePaths:
    """Hands out portable paths that do not clash, even on a disk that ignores case."""

    def __init__(self, *reserved: str) -> None:
        self._root: _Folder = {"conversations": {}, "attachments": {}}
        self._last_numbers: dict[str, int] = {}
        for path in reserved:
            self.take(path)

    def claim(self, wish: str) -> str:
        path = wished = portable_path(wish)
        if self._folder_of(path) is None:
            top = "conversations" if is_conversation_file(path) else "attachments"
            path = wished = f"{top}/{posixpath.basename(path)}"
        while not self.take(path):
            # Long names that begin alike are cut to the same one.
            key = compared(numbered(wished, 0))
            number = self._last_numbers[key] = self._last_numbers.get(key, 1) + 1
            path = numbered(wished, number)
            if self._folder_of(path) is None:
                wished = f"attachments/{posixpath.basename(wished)}"
        return path

    def take(self, path: str) -> bool:
        """Reserve the path as it is, if it is free."""
        folder, name = self._folder_of(path), compared(posixpath.basename(path))
        if folder is None or name in folder:
            return False
        folder[name] = None
        return True

    def _folder_of(self, path: str) -> _Folder | None:
        """Give None if a file is in the way."""
        folder = self._root
        for step in compared(path).split("/")[:-1]:
            if (inner := folder.setdefault(step, {})) is None:
                return None
            folder = inner
        return folder


def places_in_bundle(bundle: BundleReader) -> dict[str, str]:
    """Tell where each file goes. The writer renames what is not portable."""
    others = [name for name in bundle.files if name != bundle.store_path]
    places = {name: name for name in others}
    if bundle.loose:
        places = loose_places(others, bundle.kinds, has_store=bundle.store_path is not None)
    if bundle.removals_path:
        places[bundle.removals_path] = REMOVALS_FILE
    return {bundle.store_path: STORE_FILE} | places if bundle.store_path else places


def loose_places(
    names: Iterable[str], kinds: Mapping[str, DocumentKind], *, has_store: bool
) -> dict[str, str]:
    """Give loose documents the paths that a bundle has for them. Other files keep their names."""
    free, places = FreePaths(STORE_FILE), {}
    for name in names:
        if name not in kinds:
            places[name] = free.claim(name) if name in (STORE_FILE, EMBEDDINGS_FILE) else name
        elif not has_store:
            places[name] = free.claim(_as_json(name))
        else:
            is_chat = kinds[name] == "conversation"
            places[name] = free.claim(conversation_place(name) if is_chat else EMBEDDINGS_FILE)
    return places


def conversation_place(name: str) -> str:
    return name if is_conversation_file(name) else f"conversations/{_as_json(name)}"


def _as_json(name: str) -> str:
    return name if name.lower().endswith(".json") else f"{name}.json"


def portable_paths(paths: Iterable[str]) -> dict[str, str]:
    """Give the new path of each file that cannot keep its own. No new path is one of the old."""
    free = FreePaths(*OWN_FILES)
    others = (path for path in paths if path not in OWN_FILES)
    unfit = [path for path in others if portable_path(path) != path or not free.take(path)]
    return {path: free.claim(path) for path in unfit}


def follow_renames(document: Json, renames: Mapping[str, str]) -> bool:
    """Tell whether any reference had to change. The document need not be valid."""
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
