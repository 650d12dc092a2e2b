"""Keeps the file of `--save`, a PAM bundle of the added or changed memories, without chats."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.reader import BundleReader, open_bundles
from pam_core.bundles.writer import BundleWriter
from pam_core.documents.layout import STORE_FILE
from pam_core.documents.writers.drafts import make_private_folder
from pam_core.documents.writers.paths import write_to_path
from pam_core.editing.evidence import evidence_of, set_evidence
from pam_core.editing.ids import FreeIds
from pam_core.editing.index import derived_memories
from pam_core.editing.snapshots import mark_incomplete
from pam_core.errors import InvalidInput, InvalidOption
from pam_core.model import Json
from pam_core.runtime import Runtime
from pam_core.sources import Source, open_source
from pam_core.spec.instants import utc_now
from pam_core.spec.integrity import seal
from pam_core.validation.rules.lifecycle import NOT_EXPORTABLE
from pam_schemas import EXPORTER

# A memory as it was served, if it was, and as it is now.
Change = tuple[Json | None, Json]


class SavedFile:
    def __init__(self, path: Path, sources: Sequence[Path], runtime: Runtime) -> None:
        """Refuse a file that saving would destroy. This reads only its list of contents."""
        self._path, self._runtime = path, runtime
        if path.suffix.lower() != ".zip":
            raise InvalidOption("--save must name a .zip file.")
        if any(source.resolve() in path.resolve().parents for source in sources):
            raise InvalidOption("--save must name a file outside the folders that are served.")
        with self._opened():
            pass

    def version(self) -> object:
        """This changes whenever any program writes the file."""
        status = self._path.stat() if self._path.exists() else None
        return status and (status.st_ino, status.st_mtime_ns, status.st_size)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Each assistant starts a server of its own, and they may share the file."""
        make_private_folder(folder := self._path.resolve().parent)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def read(self) -> Iterator[tuple[Bundle | None, Source]]:
        with self._opened() as (reader, source):
            if reader:
                reader.require_valid("read", ignore=(NOT_EXPORTABLE.code,))
            yield Bundle.read(reader) if reader else None, source

    def write(self, changes: list[Change], served: Json) -> None:
        """Put the changes into the file, and keep all else that it holds."""
        with self.read() as (bundle, source), write_to_path(self._path) as out:
            writer = BundleWriter(source, loose=bool(bundle and bundle.loose))
            store = {key: served[key] for key in ("schema", "schema_version", "owner")}
            if bundle and bundle.origin:
                store = bundle.store
                writer.add_all_but_store(bundle.origin)
            store |= {"export_id": str(uuid4()), "export_date": utc_now(), "exported_by": EXPORTER}
            store.pop("signature", None)
            store["memories"] = _changed(list(store.get("memories", ())), changes, served)
            _link(store, served)
            seal(store)
            writer.add_document(STORE_FILE, store, indented=True)
            if not (report := writer.validate(ignore=(NOT_EXPORTABLE.code,))).valid:
                raise InvalidInput("Nothing was saved, since the file would be invalid.", report)
            writer.write(out)

    @contextmanager
    def _opened(self) -> Iterator[tuple[BundleReader | None, Source]]:
        with open_source([self._path] if self._path.exists() else [], self._runtime) as source:
            bundles, left_out = open_bundles(source) if source.members else ([], [])
            if left_out or len(bundles) > 1 or any(b.store_path is None for b in bundles):
                raise InvalidOption(
                    f"{self._path} exists and is not one PAM bundle, so --save would destroy it. "
                    "Name a new file."
                )
            yield next(iter(bundles), None), source


def _changed(memories: list[Json], changes: list[Change], served: Json) -> list[Json]:
    """A memory is known by its words, as in a merge. The served one may lack quotes and links."""
    by_words = {memory["content_hash"]: memory for memory in memories}
    by_id, free = {m["id"]: m for m in served["memories"]}, FreeIds(m["id"] for m in memories)

    def take(before: Json | None, now: Json) -> Json:
        digest = now["content_hash"]
        if (kept := by_words.get(digest)) is None:
            memories.append(kept := now | {"id": free.claim([now["id"]], "memory", digest)})
            by_words[digest], before = kept, None
        quotes = [*evidence_of(kept), *evidence_of(now)]
        metadata = kept.get("metadata", {}) | now.get("metadata", {})
        changed = {key: value for key, value in now.items() if value != (before or {}).get(key)}
        kept |= changed | {"id": kept["id"], "provenance": kept["provenance"], "metadata": metadata}
        set_evidence(kept, quotes)
        mark_incomplete(kept)
        if successor := by_id.get(changed.get("temporal", {}).get("superseded_by")):
            linked = by_words.get(successor["content_hash"]) or take(None, successor)
            kept["temporal"] = kept["temporal"] | {"superseded_by": linked["id"]}
        return kept

    for change in changes:
        take(*change)
    return memories


def _link(store: Json, served: Json) -> None:
    """A store needs no index. But one that lists any chat must list all that its memories name."""
    if index := {entry["id"]: entry for entry in store.get("conversations_index", ())}:
        derived = derived_memories(store["memories"])
        named = {e["id"]: e for e in served["conversations_index"] if e["id"] in derived}
        store["conversations_index"] = [
            entry | {"derived_memories": derived[own]} if own in derived else entry
            for own, entry in (index | named | index).items()
        ]
