"""Merges the saved memories with those of the inputs, and keeps away what a filter removed."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from itertools import chain

import msgspec

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.removals import encode_removals, united
from pam_core.dispatch.running import open_task
from pam_core.dispatch.table import OPERATIONS
from pam_core.documents.layout import REMOVALS_FILE, STORE_FILE
from pam_core.editing.evidence import evidence_of, set_evidence
from pam_core.editing.index import entry_for
from pam_core.editing.retiring import drop_successor
from pam_core.errors import RedactionWordsNeeded
from pam_core.inference.user_words import messages_in
from pam_core.leaving_out import leave_out
from pam_core.model import Json
from pam_core.operations import Task
from pam_core.redaction import MARK, Redactor
from pam_core.reporting.changes import ChangeLog
from pam_core.runtime import Runtime
from pam_core.sources import InputFile
from pam_core.spec.quotes import comparable_quote
from pam_schemas.options import InputOptions
from pam_service.mcp.history import History
from pam_service.mcp.saved_file import SavedFile

READING = replace(OPERATIONS["extract"], takes_answers=False, check=lambda _: None)
_WITHHELD = (
    "Words were redacted from the inputs, and some saved memories may hold them, so those are not "
    "served. Start the server with --redact-words and the same words (redaction-words-needed)."
)
# In a memory's metadata: the redacted inputs that were served when it was saved.
_SAVED_WITH = "saved_with"
_UNREAD = object()


class Remembered:
    def __init__(
        self,
        file: SavedFile,
        history: History,
        options: InputOptions,
        runtime: Runtime,
        has_exports: bool,
    ) -> None:
        self.notice: str | None = None
        self._file, self._history, self._runtime = file, history, runtime
        self._version, self._resources, bundle = _UNREAD, ExitStack(), history.bundle
        owner = bundle.head["owner"]["id"]
        # An export names no owner, and a redacted one cannot be compared.
        owner = options.owner_id or (owner if has_exports or MARK in owner else None)
        self._options = InputOptions(owner_id=owner, redact_words=options.redact_words or ())
        self._inputs = _fingerprint(bundle) if bundle.removals.has_words else None
        self._knows_words = options.redact_words is not None

    def refresh(self) -> None:
        """Read the file again if any program has written it."""
        if (version := self._file.version()) == self._version:
            return
        bundle = self._history.bundle
        parts = [_without_chats("inputs", bundle, list(bundle.memories()), _short_index(bundle))]
        with self._file.read() as (saved, _):
            self.notice = None
            if saved:
                parts.append(_without_chats(saved.name, saved, self._servable(saved), []))
        self._resources.close()
        opening = open_task(READING, parts, self._options, self._runtime)
        self._task = self._resources.enter_context(opening)
        self._history.show(self._task.bundle)
        self._version = version

    @contextmanager
    def changing(self) -> Iterator[Task[object]]:
        """Save each memory that is added to the task's bundle or changed in it."""
        with self._file.locked():
            self.refresh()
            store, self._version = self._task.bundle.store, _UNREAD  # A failure must not linger.
            before = {memory["id"]: memory for memory in store["memories"]}
            yield self._task
            changes = [
                (before.get(m["id"]), m) for m in store["memories"] if before.get(m["id"]) != m
            ]
            for _, memory in changes if self._inputs else ():
                memory.setdefault("metadata", {})[_SAVED_WITH] = self._inputs
            if changes:
                self._file.write(changes, store)
                self._history.show(self._task.bundle)
            self._version = self._file.version()

    def _servable(self, saved: Bundle) -> list[Json]:
        """A quote is served only if it stands in the inputs, whatever became of its chat."""
        words_of, memories = cache(self._user_words), list(saved.memories())
        given = {memory["content_hash"] for memory in self._history.bundle.memories()}
        withheld = {
            memory["id"]
            for memory in memories
            if not self._knows_words
            and self._inputs not in (None, memory.get("metadata", {}).get(_SAVED_WITH))
            and memory.get("status", "active") in ("active", "deprecated")
            and memory["content_hash"] not in given
        }
        for memory in memories:
            if quotes := evidence_of(memory):
                found = (
                    q for q in quotes if comparable_quote(q.quote) in words_of(q.conversation_ref)
                )
                set_evidence(memory, found)
            if memory["temporal"].get("superseded_by") in withheld:
                drop_successor(memory, (), ChangeLog())
        self.notice = _WITHHELD if withheld else None
        return [memory for memory in memories if memory["id"] not in withheld]

    def _user_words(self, own: str) -> str:
        chat = self._history.conversation(own)
        return "\n".join(message.words for message in messages_in(chat)) if chat else ""


def apply_removals(file: SavedFile, bundle: Bundle, words: tuple[str, ...] | None) -> None:
    """What a filter removed from the saved file must not come back through the inputs."""
    with file.read() as (saved, _):
        removals = united([bundle.removals, saved.removals] if saved else [bundle.removals])
    if removals.has_words and not bundle.removals.has_words and words is None:
        raise RedactionWordsNeeded(
            "Words were redacted in the saved file, and the inputs may still hold them. Give them "
            "again with --redact-words."
        )
    if removals != bundle.removals:
        bundle.removals = removals
        redactor = Redactor(removals.kinds, words or (), bundle.source.runtime.limits)
        leave_out([bundle], redactor)


def _short_index(bundle: Bundle) -> list[Json]:
    of_files = (entry_for(each.head, path, None) for path, each in bundle.outlines().items())
    entries = chain(of_files, bundle.items("conversations_index"))
    keys = ("id", "platform", "temporal")
    return list({entry["id"]: {key: entry[key] for key in keys} for entry in entries}.values())


def _without_chats(name: str, bundle: Bundle, memories: list[Json], index: list[Json]) -> InputFile:
    """Merging this takes a moment, however many chats the bundle has."""
    for memory in memories:
        memory.pop("embedding_ref", None)
    kept = ("schema", "schema_version", "owner", "export_date")
    store = {key: value for key, value in bundle.head.items() if key in kept}
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(
            STORE_FILE,
            msgspec.json.encode(store | {"memories": memories, "conversations_index": index}),
        )
        archive.writestr(REMOVALS_FILE, encode_removals(bundle.removals))
    return InputFile.of_bytes(name, data.getvalue())


def _fingerprint(bundle: Bundle) -> str:
    """Redacting one more word changes this, if the word stood in a chat or a memory."""
    digest = hashlib.sha256(
        msgspec.json.encode([memory["content"] for memory in bundle.memories()])
    )
    for _, file in sorted(bundle.conversation_files().items()):
        digest.update(file.read())
    return digest.hexdigest()[:32]
