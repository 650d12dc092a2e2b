"""Records what goes into one bundle, in the upload's order: each thing once, and indexed."""

from datetime import datetime

import msgspec

from pam_core.bundles.bundle import Bundle
from pam_core.documents.spooled import SpooledList
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import CONVERSATION_REPEATED
from pam_core.model.conversation import Conversation, Times
from pam_core.operations.convert.attachments import Attachments, attachment_for
from pam_core.operations.convert.building import UNDATED, spelt
from pam_core.operations.convert.memories import Memories
from pam_core.operations.convert.preparing import Built, Fingerprint, Prepared, finish
from pam_core.sources import Member
from pam_core.sources.deflated import hold
from pam_core.spec.ids import derived_id
from pam_schemas import EXPORTER, PAM_VERSION
from pam_schemas.documents import IndexEntry, Memory, StorageReference, Temporal
from pam_schemas.official import SCHEMA_NAMES

_decode = msgspec.json.Decoder(Conversation).decode


def beginning(entry: IndexEntry) -> tuple[datetime, str]:
    return entry.temporal.created_at, entry.id


class Collector:
    def __init__(
        self, bundle: Bundle, attachments: Attachments, memories: Memories, log: ConversionLog
    ) -> None:
        self.bundle = bundle
        self.memories = memories
        self.index: dict[str, IndexEntry] = {}
        self.dated_memories: list[Memory] = []
        self._attachments = attachments
        self._log = log
        self._runtime = bundle.source.runtime
        self._undated: list[Member] = []
        self._fingerprints: set[Fingerprint] = set()

    def add(self, chat: Prepared, built: Built, place: Place) -> None:
        carried = [
            self._attachments.carry(file, found, place, self.bundle, built.encoded.facts.id)
            for file, found in zip(chat.files, chat.found, strict=True)
        ]
        if carried != chat.found:  # An earlier chat named one of its files in another way.
            conversation = _decode(built.encoded.file.inflate())
            attachments = map(attachment_for, chat.files, carried)
            for message in conversation.messages:
                message.attachments = tuple(next(attachments) for _ in message.attachments)
            built = finish(conversation, built.span, self._runtime)
        for rule, text in chat.warnings:
            self._log.warn(place, rule, text)
        if built.span.created_at == UNDATED:
            self._undated.append(hold("", built.encoded.file, self.bundle.source.scratch))
        else:
            self._enter(built, place)

    def times(self) -> list[datetime]:
        spans = (entry.temporal for entry in self.index.values())
        return [span.updated_at or span.created_at for span in spans] + self.memories.times()

    def date_the_rest(self, time: datetime) -> None:
        """Once everything is read, whatever has no time of its own takes this one."""
        for file in self._undated:
            conversation = _decode(file.read())
            conversation.temporal = Times(spelt(time))
            for message in conversation.messages:
                message.created_at = conversation.temporal.created_at
            self._enter(finish(conversation, Temporal(time), self._runtime), None)
        self.dated_memories = self.memories.build(self.index, time)

    def add_store(self, owner_id: str, now: datetime) -> None:
        memory_ids = sorted(memory.id for memory in self.dated_memories)
        memories = SpooledList.of(self.dated_memories, self.bundle.source.scratch)
        self.memories.retire_outdated(memories)
        # Each entry is let go as its plain form is made, so that the index is never held twice.
        entries, self.index = sorted(self.index.values(), key=beginning, reverse=True), {}
        index = [msgspec.to_builtins(entries.pop()) for _ in range(len(entries))]
        self.bundle.store = {
            "schema": SCHEMA_NAMES["memory-store"],
            "schema_version": PAM_VERSION,
            "export_id": derived_id(owner_id, *sorted(self._fingerprints), *memory_ids),
            "exported_by": EXPORTER,
            "export_date": spelt(now),
            "owner": {"id": owner_id},
            "memories": memories,
            "conversations_index": index,
        }
        if relations := self.memories.relations(spelt(now)):
            self.bundle.store["relations"] = relations
        self.dated_memories, self._fingerprints = [], set()  # to free the memory

    def _enter(self, built: Built, place: Place | None) -> None:
        outline = built.encoded.facts.outline
        assert outline is not None
        head, count = outline.head, outline.message_count
        if built.fingerprint in self._fingerprints:
            title = head.get("title")
            self._log.skip("conversations", "the same conversation was already written", 1, title)
            self._log.skip("messages", "their conversation was already written", count, title)
            return
        self._fingerprints.add(built.fingerprint)
        if (own := outline.id) in self.index:
            if head["provider"].get("conversation_id"):
                self._log.warn(place, CONVERSATION_REPEATED)
            conversation = _decode(built.encoded.file.inflate())
            conversation.id = own = derived_id(*built.fingerprint)
            built = finish(conversation, built.span, self._runtime)
        self.bundle.put(path := f"conversations/{own}.json", built.encoded)
        self._log.written["conversations"] += 1
        self._log.written["messages"] += count
        self.index[own] = IndexEntry(
            id=own,
            platform=built.encoded.facts.platform,
            title=head.get("title"),
            message_count=count,
            temporal=built.span,
            tags=head["tags"],
            storage=StorageReference("file", path, "json"),
        )
