"""Checks a bundle's files against each other, or loose documents that were sent together."""

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pam_core.documents import layout
from pam_core.documents.kinds import CONVERT_HINT
from pam_core.reporting.rules import Fault, Rule, quoted
from pam_core.validation.facts import ConversationFacts, DocumentFacts, EmbeddingsFacts, StoreFacts
from pam_core.validation.malformed import MALFORMED
from pam_core.validation.rules import SKIPPED
from pam_core.validation.rules.embeddings import check_embedding_refs

STORE_MISSING = Rule(
    "bundle-store-missing",
    "error",
    summary=f"The bundle has no memory store named {layout.STORE_FILE}.",
    hint=f"Put {layout.STORE_FILE} at the root of the bundle. {CONVERT_HINT}",
)
FILE_MISSING = Rule(
    "bundle-file-missing",
    "error",
    summary="The file that an index entry names is not inside the bundle.",
    hint="Add the file, or correct storage.ref: a path from the bundle's root, with forward "
    "slashes and in the file's own case.",
)
MISMATCH = Rule(
    "bundle-mismatch",
    "error",
    summary="A file's id, platform, kind or version is not what the store says.",
    hint="Make the file and the store agree, or point the index entry at the right file.",
)
INDEX_STALE = Rule(
    "bundle-index-stale",
    "warning",
    summary="An index entry's message_count is not the number of messages in its file.",
    hint="Set message_count to the length of the file's messages array.",
)
FILE_UNLISTED = Rule(
    "bundle-file-unlisted",
    "warning",
    summary="A conversation file is not in the store's index. It was validated all the same.",
    hint="Add an entry to conversations_index, or importers will not find the conversation.",
)
ATTACHMENT_MISSING = Rule(
    "bundle-attachment-missing",
    "warning",
    summary="A conversation refers to a file under attachments/ that is not in the bundle.",
    hint="Put the file back, or remove its ref from the message.",
)


def check_store_present(documents: dict[str, DocumentFacts]) -> Iterator[Fault]:
    """A store that could not be read has been reported already."""
    if (named := documents.get(layout.STORE_FILE)) and named.kind in (None, "memory-store"):
        return
    misnamed = [name for name, facts in documents.items() if facts.kind == "memory-store"]
    hint = f"Rename {quoted(misnamed[0])} to {layout.STORE_FILE}." if misnamed else None
    yield STORE_MISSING.at(hint=hint)


def check_across(
    documents: dict[str, DocumentFacts], paths: Collection[str], *, loose: bool
) -> Iterator[Fault]:
    """`paths` names every file that is there. Each fault carries its own file."""
    stores = {name: facts for name, facts in documents.items() if isinstance(facts, StoreFacts)}
    if not loose:
        stores = {name: facts for name, facts in stores.items() if name == layout.STORE_FILE}
    if len(stores) == 1:
        yield from _Companions(*stores.popitem(), documents, paths, loose).check()
        return
    for name, store in stores.items():
        yield from _Companions(name, store, {}, (), loose).check()
    if any(isinstance(facts, ConversationFacts | EmbeddingsFacts) for facts in documents.values()):
        yield SKIPPED.at(
            message="Conversations and embeddings were not checked against a memory store.",
            hint="Send them with exactly one readable store, or send the whole bundle.",
            file=next(iter(documents)) if len(documents) == 1 else None,
        )


@dataclass
class _Companions:
    """Checks a store against the documents that came with it."""

    name: str
    store: StoreFacts
    documents: dict[str, DocumentFacts]
    paths: Collection[str]
    loose: bool

    def __post_init__(self) -> None:
        self.documents = {n: facts for n, facts in self.documents.items() if n != self.name}
        self._by_id: dict[str, str] = {}
        for name, facts in self.documents.items():
            if isinstance(facts, ConversationFacts) and facts.id:
                self._by_id.setdefault(facts.id, name)

    def check(self) -> Iterator[Fault]:
        listed: set[str] = set()
        not_sent = []
        for index, entry in enumerate(self.store.index):
            name = self._file_of(entry.id, entry.file)
            if name is None and entry.file and self.loose:
                not_sent.append(index)
            elif name is None and entry.file:
                yield self._file_missing(index, entry.file)
            if name := name or self._by_id.get(entry.id):
                listed.add(name)
                if name in self.documents or name == self.name:
                    yield from self._compare(index, name)
        if not_sent:
            yield FILE_MISSING.at(
                *("conversations_index", not_sent[0], "storage", "ref"),
                severity="note",
                message=f"Conversation files that were not sent were not checked "
                f"({len(not_sent):,} in all).",
                hint="Send the whole bundle, as a folder or an archive, to have them checked.",
                file=self.name,
            )
        for name, facts in self.documents.items():
            yield from self._check_file(name, facts, listed=name in listed)
        yield from check_embedding_refs(self.name, self.store, self.documents, loose=self.loose)

    def _file_of(self, entry_id: str, ref: str | None) -> str | None:
        path = layout.resolve_ref(ref) if ref else None
        if not self.loose:
            return path if path in self.paths else None
        # Loose files have lost their folders, and may have been renamed.
        candidates = (self._by_id.get(entry_id), path, path and posixpath.basename(path))
        return next((name for name in candidates if name in self.documents), None)

    def _file_missing(self, index: int, ref: str) -> Fault:
        elsewhere = self._by_id.get(self.store.index[index].id)
        return FILE_MISSING.at(
            *("conversations_index", index, "storage", "ref"),
            message=f"The bundle has no file {quoted(ref)}.",
            hint=elsewhere and f"Set storage.ref to {quoted(elsewhere)}, which has this id.",
            file=self.name,
        )

    def _compare(self, index: int, name: str) -> Iterator[Fault]:
        entry, facts = self.store.index[index], self.documents.get(name, self.store)
        if facts.kind not in (None, "conversation"):
            message = f"The index lists this file as a conversation, but its kind is {facts.kind}."
            yield MISMATCH.at("schema", message=message, file=name)
        if not isinstance(facts, ConversationFacts):
            return
        for path, found, listed in (
            (("id",), facts.id, entry.id),
            (("provider", "name"), facts.platform, entry.platform),
        ):
            if found and listed and found != listed:
                message = f"The file says {quoted(found)} where the index says {quoted(listed)}."
                yield MISMATCH.at(*path, message=message, file=name)
        count = facts.message_count
        if count is not None and entry.message_count not in (None, MALFORMED, count):
            yield INDEX_STALE.at(
                *("conversations_index", index, "message_count"),
                message=f"message_count is wrong: {quoted(name)} holds {count}.",
                hint=f"Set it to {count}, unless messages were lost on the way.",
                file=self.name,
            )

    def _check_file(self, name: str, facts: DocumentFacts, *, listed: bool) -> Iterator[Fault]:
        expected = None if self.loose or listed else _kind_by_name(name)
        if expected and facts.kind not in (None, expected):
            message = f"A bundle keeps {expected} files here, but this one's kind is {facts.kind}."
            hint = "Move the file to its place in the bundle."
            yield MISMATCH.at("schema", message=message, hint=hint, file=name)
        elif facts.kind == "memory-store":
            message = "This further memory store was checked on its own, not against the bundle."
            yield SKIPPED.at(message=message, hint="A bundle has one store.", file=name)
        elif facts.kind == "conversation" and not listed and self.store.conversations.complete:
            yield FILE_UNLISTED.at(file=name)
        if isinstance(facts, ConversationFacts) and facts.outline and not self.loose:
            for path in filter(layout.is_attachment, facts.outline.files):
                if path not in self.paths:
                    message = f"The bundle has no file {quoted(path)}."
                    yield ATTACHMENT_MISSING.at(message=message, file=name)
        if facts.version and self.store.version and facts.version != self.store.version:
            yield MISMATCH.at(
                "schema_version",
                message=f"The file is of version {quoted(facts.version)}, but the store of "
                f"{quoted(self.store.version)}.",
                hint="Write all the files of a bundle in one version.",
                file=name,
            )


def _kind_by_name(name: str) -> str | None:
    if layout.is_conversation_file(name):
        return "conversation"
    return "embeddings" if name == layout.EMBEDDINGS_FILE else None
