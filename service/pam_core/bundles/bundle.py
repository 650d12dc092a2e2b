"""Holds a valid bundle, as one step of an operation hands it to the next."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, TypeVar

import msgspec

from pam_core.bundles.encoding import Encoded, encode
from pam_core.bundles.omissions import Omissions
from pam_core.bundles.reader import BundleReader
from pam_core.bundles.removals import Removals, read_removals
from pam_core.documents.decoding import without_surrogates
from pam_core.documents.layout import STORE_FILE, resolve_ref
from pam_core.documents.lenient_reading import read_pam
from pam_core.documents.reading import Document, read_document
from pam_core.documents.spooled import SpooledList
from pam_core.model import Json
from pam_core.model.conversation import Conversation, as_typed
from pam_core.processes import map_in_order
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath
from pam_core.sources import Member, Source
from pam_core.sources.deflated import hold
from pam_core.validation.facts import ConversationFacts
from pam_core.validation.outlines import Outline
from pam_core.validation.rules.embeddings import REF as EMBEDDING_REF
from pam_schemas.progress import Progress

Result = TypeVar("Result")
# A step takes a conversation with its path, and gives the same object if it changes nothing.
Step = Callable[[str, Conversation], Conversation]

_decode = msgspec.json.Decoder(Conversation).decode


class StoredConversation(NamedTuple):
    """Holds a conversation's file, in the upload or in scratch space, and the facts about it."""

    file: Member
    facts: ConversationFacts

    @property
    def outline(self) -> Outline:
        assert self.facts.outline is not None
        return self.facts.outline


class Bundle:
    """Steps change a bundle in place, and `save` writes it. Only its store is held in memory.

    The store and the embeddings are plain dictionaries, since a checksum covers memories as they
    are written. Their memories, relations and embeddings are each a `SpooledList`.
    """

    def __init__(self, name: str, source: Source, *, loose: bool = False) -> None:
        self.name = name
        self.source = source
        # Whether its documents were sent by themselves, and may refer to files that were not.
        self.loose = loose
        self.has_store = True
        # Every file that is no document, by path.
        self.attachments: dict[str, Member] = {}
        # The files from which it was read, unless an operation has made it.
        self.origin: BundleReader | None = None
        # A step sets this once the bundle is no longer the export that its store names.
        self.has_changed = False
        # What reading it and leaving things out have changed, for a merge's report.
        self.log = ChangeLog()
        self.omissions = Omissions()
        # For a list of the store that has lost items: the index that each of the rest had.
        self.first_indexes: dict[str, list[int]] = {}
        # What each id or path is called since redaction changed it.
        self.new_names: dict[str, str] = {}
        # Saving sets these. A file gets a new path if its own is not portable.
        self.renames: dict[str, str] = {}
        self.has_lost_signature = False
        # If it was converted from a provider's export just now: the export's account ids by
        # platform, which `strip_ids` may have kept out of the files.
        self.converted_accounts: dict[str, set[str]] | None = None

    @classmethod
    def read(cls, reader: BundleReader) -> "Bundle":
        """Take a reader's files. Unless they are valid, only `items` and the files may be used."""
        bundle = cls(reader.name, reader.source, loose=reader.loose)
        bundle.origin, bundle.has_store = reader, reader.store_path is not None
        bundle.attachments = dict(reader.attachments)
        return bundle

    @cached_property
    def conversations(self) -> dict[str, StoredConversation]:
        """Give the conversations by path. Two may have one id, if the index lists only one."""
        if (origin := self.origin) is None:
            return {}
        return {
            path: StoredConversation(origin.files[path], facts)
            for path in origin.paths_of("conversation")
            if isinstance(facts := origin.facts(path), ConversationFacts)
        }

    def conversation_files(self) -> dict[str, Member]:
        """Give their files, without having them validated."""
        if self.origin and "conversations" not in vars(self):
            return {path: self.origin.files[path] for path in self.origin.paths_of("conversation")}
        return {path: stored.file for path, stored in self.conversations.items()}

    @cached_property
    def store_is_faultless(self) -> bool:
        """This is false after any finding in the store, such as of what is not exportable."""
        facts = self.origin and self.origin.facts(self.origin.store_path or "")
        return not facts or facts.is_faultless

    @property
    def has_lost_embeddings(self) -> bool:
        """Such a bundle is used all the same, as the specification asks."""
        origin = None if self.loose or self.embeddings else self.origin
        return origin is not None and EMBEDDING_REF.code in origin.validate().counts

    @cached_property
    def store(self) -> Json:
        """Give the whole store, for a step that edits it. An empty one stands in for none."""
        if self.origin and self.origin.store_path:
            return self._document(self.origin.store_path)
        return {"owner": {"id": ""}, "memories": SpooledList.of((), self.source.scratch)}

    @cached_property
    def embeddings(self) -> dict[str, Json]:
        paths = self.origin.paths_of("embeddings") if self.origin else []
        return {path: self._document(path) for path in paths}

    @cached_property
    def removals(self) -> Removals:
        return read_removals(self.origin, self.head) if self.origin else Removals()

    @property
    def head(self) -> Json:
        """Give the store, with its lists emptied."""
        head: Json = without_surrogates(self._readable_store().head)
        return head

    def items(self, field: str) -> Iterator[Json]:
        """Read one of the store's lists in batches, which is cheaper than taking `store`."""
        return (item for item in self._readable_store().items(field) if isinstance(item, dict))

    def memories(self) -> Iterator[Json]:
        return self.items("memories")

    def outlines(self) -> dict[str, Outline]:
        return {path: stored.outline for path, stored in self.conversations.items()}

    def attachment(self, ref: str | None) -> Member | None:
        """Give the file that a message names, if the bundle has it."""
        return self.attachments.get(resolve_ref(ref)) if ref else None

    def conversation(self, path: str, log: ChangeLog | None = None) -> Conversation:
        file, facts = self.conversations[path]
        # A valid file may have a byte-order mark or half a surrogate pair, or be UTF-16.
        with suppress(msgspec.DecodeError, UnicodeError):
            if facts.is_faultless:
                return _decode(file.read())
        return as_typed(read_pam(file, self.source.runtime.limits, log), Conversation)

    def put(self, path: str, encoded: Encoded) -> None:
        file = hold(path, encoded.file, self.source.scratch)
        self.conversations[path] = StoredConversation(file, encoded.facts)

    def map(
        self,
        work: Callable[[str], Result],
        phase: str,
        paths: Sequence[str] | None = None,
        shared: Iterable[object] = (),
    ) -> Iterator[Result]:
        """Give what `work` makes of each conversation's path, in order, using every core."""
        paths = list(self.conversations) if paths is None else paths
        sizes = {path: self.conversations[path].file.size for path in paths}
        return with_progress(work, sizes, phase, self.source, shared)

    def transform(self, step: Step, phase: str, shared: Iterable[object] = ()) -> None:
        """Put each conversation through the step. One that stays as it is keeps its file."""

        def work(path: str) -> Encoded | None:
            after = step(path, before := self.conversation(path))
            return None if after is before else encode(after, self.source.runtime)

        paths = list(self.conversations)
        for path, encoded in zip(paths, self.map(work, phase, paths, shared), strict=True):
            if encoded:
                self.put(path, encoded)
                self.has_changed = True

    @cached_property
    def store_log(self) -> ChangeLog:
        return self.log_of((self.origin and self.origin.store_path) or STORE_FILE)

    def path_of(self, field: str, index: int) -> JsonPath:
        """Tell where an item of one of its lists stood in the input."""
        return field, self.first_indexes[field][index] if field in self.first_indexes else index

    def log_of(self, path: str) -> ChangeLog:
        return self.log.of(path if self.loose else f"{self.name}/{path}")

    def _document(self, path: str) -> Json:
        assert self.origin is not None
        document = self.origin.document(path, self.log_of(path))
        assert document is not None
        return document

    def _readable_store(self) -> Document:
        is_unread = "store" not in vars(self) and self.has_store
        return self.store_file if is_unread else Document.of_value(self.store)

    @cached_property
    def store_file(self) -> Document:
        """Give the store as it was read."""
        assert self.origin and self.origin.store_path
        return read_document(self.origin.files[self.origin.store_path], self.origin.limits)


Key = TypeVar("Key")


def with_progress(
    work: Callable[[Key], Result],
    sizes: dict[Key, int],
    phase: str,
    source: Source,
    shared: Iterable[object] = (),
) -> Iterator[Result]:
    """Give what `work` makes of each key, in order. Progress is told by the keys' sizes."""
    runtime, done, total = source.runtime, 0, sum(sizes.values())
    results = map_in_order(work, sizes, sizes.__getitem__, runtime.processes, shared)
    for count, (result, size) in enumerate(zip(results, sizes.values(), strict=True), 1):
        yield result
        runtime.on_progress(Progress(phase, done := done + size, total, count))
