"""Collects memories: equal content once, with every place where it was found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec

from pam_core.importer_kit import ImportedMemory
from pam_core.importer_kit.fields import leftovers
from pam_core.importer_kit.log import ConversionLog
from pam_core.operations.convert.building import conversation_id
from pam_core.operations.convert.owners import Accounts
from pam_core.spec.canonical import MAX_SAFE_INTEGER
from pam_core.spec.ids import derived_id
from pam_core.spec.integrity import content_hash
from pam_core.spec.tags import as_tags
from pam_schemas import EXPORTER
from pam_schemas.documents import IndexEntry, Memory, Provenance, Temporal


@dataclass
class _Occurrences:
    """The earliest and the latest form of one fact, and where it was seen."""

    platform: str
    first: ImportedMemory
    last: ImportedMemory
    places: dict[tuple[str, str | None], None] = field(default_factory=dict)


class Memories:
    def __init__(self, accounts: Accounts, log: ConversionLog) -> None:
        self._accounts = accounts
        self._log = log
        self._by_hash: dict[str, _Occurrences] = {}
        # How many of those that were built had no date.
        self.undated = 0

    def add(self, fact: ImportedMemory, platform: str) -> None:
        fact.content = fact.content.strip()
        if not fact.content:
            self._log.skip("memories", "the text is empty")
            return
        seen = self._by_hash.setdefault(
            content_hash(fact.content), _Occurrences(platform, fact, fact)
        )
        if seen.places:
            self._log.skip("memories", "the same content was already written")
        seen.places[platform, fact.chat_id] = None
        if fact.created and (not seen.first.created or fact.created < seen.first.created):
            seen.platform, seen.first = platform, fact
        time, latest = _last_change(fact), _last_change(seen.last)
        if time and (not latest or time >= latest):
            seen.last = fact

    def times(self) -> list[datetime]:
        return list(filter(None, (_last_change(seen.last) for seen in self._by_hash.values())))

    def build(self, index: Mapping[str, IndexEntry], fallback: datetime) -> list[Memory]:
        """The memories, which are also listed back in the index."""
        memories = []
        for digest, seen in self._by_hash.items():
            fact = seen.first
            entry = _entry(index, seen.platform, fact.chat_id)
            updated = _last_change(seen.last)
            created = fact.created or updated or (entry.temporal.created_at if entry else None)
            self.undated += created is None
            memory = Memory(
                id=derived_id("memory", digest),
                type=fact.type,
                custom_type=fact.custom_type,
                status=seen.last.status,
                content=fact.content,
                content_hash=digest,
                summary=fact.summary or None,
                tags=as_tags(fact.tags),
                temporal=Temporal(
                    created or fallback,
                    updated if created and updated and updated > created else None,
                    seen.last.valid_until,
                ),
                provenance=Provenance(
                    seen.platform,
                    self._accounts.account_id(seen.platform, fact.account),
                    entry.id if entry else None,
                    fact.message_id if entry else None,
                    fact.method,
                    EXPORTER,
                ),
                metadata=self._metadata(seen, index) or None,
            )
            if entry:
                entry.derived_memories.append(memory.id)
            memories.append(memory)
        self._log.written["memories"] += len(memories)
        return memories

    def _metadata(self, seen: _Occurrences, index: Mapping[str, IndexEntry]) -> dict[str, Any]:
        origins = {
            Provenance(platform, conversation_ref=entry.id if entry else None): None
            for platform, chat_id in seen.places
            for entry in [_entry(index, platform, chat_id)]
        }
        return leftovers(
            {
                "origins": msgspec.to_builtins(list(origins)) if len(origins) > 1 else None,
                "raw_metadata": _exact(self._accounts.stripped(seen.first.raw)),
            }
        )


def _entry(index: Mapping[str, IndexEntry], platform: str, chat: str | None) -> IndexEntry | None:
    return index.get(conversation_id(platform, chat)) if chat else None


def _last_change(fact: ImportedMemory) -> datetime | None:
    return max(filter(None, (fact.created, fact.updated)), default=None)


def _exact(value: Any) -> Any:
    """Integers that a double cannot hold become strings, since the checksum would round them."""
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    return str(value) if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER else value
