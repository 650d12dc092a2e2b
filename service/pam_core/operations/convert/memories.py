"""Collects memories: equal content once, with every place where it was found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple

import msgspec

from pam_core.documents.spooled import SpooledList
from pam_core.editing.forgetting import Request, note_forgotten
from pam_core.editing.life import LIFE, Life, Sighting, as_json, tag_of
from pam_core.editing.snapshots import settle, united
from pam_core.importer_kit import ImportedMemory, Snapshot
from pam_core.importer_kit.fields import leftovers
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.model import Json
from pam_core.operations.convert.building import conversation_id
from pam_core.operations.convert.owners import Accounts
from pam_core.reporting.rules import encodable
from pam_core.sources import Member, Origin
from pam_core.spec.canonical import MAX_SAFE_INTEGER
from pam_core.spec.ids import derived_id
from pam_core.spec.integrity import content_hash
from pam_core.spec.tags import as_tags
from pam_schemas import EXPORTER
from pam_schemas.documents import IndexEntry, Memory, Provenance, Temporal


@dataclass(eq=False)
class ExportFacts:
    """Gathers what one export tells of the owner and the age of its snapshots."""

    accounts: set[str] = field(default_factory=set)
    # The latest chat of each archive or folder, and the latest memory of each file.
    _latest: dict[Origin | Member, datetime] = field(default_factory=dict)
    _files: dict[tuple[Origin, str], dict[Member, int]] = field(default_factory=dict)

    def note_time(self, holder: Origin | Member, time: datetime) -> None:
        self._latest[holder] = max(time, self._latest.get(holder, time))

    def account_of(self, fact_account: str | None) -> str:
        return tag_of(fact_account or (min(self.accounts) if len(self.accounts) == 1 else None))

    def number_of(self, member: Member, snapshot: Snapshot) -> int:
        numbers = self._files.setdefault((member.origin, snapshot.scope), {})
        return numbers.setdefault(member, len(numbers))

    def time_of(self, member: Member, snapshot: Snapshot) -> datetime | None:
        """The clock is no evidence, and a date within a file may be older than its last edit."""
        if snapshot.is_edited_in_place or snapshot.kind == "file":
            # Two months' copies pass for one export, so only what lies with a file may date it.
            holder = member.origin if snapshot.is_edited_in_place else member
            return snapshot.taken or self._latest.get(holder, snapshot.modified)
        return snapshot.taken or max(filter(None, (self._end, snapshot.modified)), default=None)

    @cached_property
    def _end(self) -> datetime | None:
        return max(self._latest.values(), default=None)


class _Source(NamedTuple):
    platform: str
    account: str | None
    snapshot: Snapshot | None
    member: Member
    export: ExportFacts


@dataclass(slots=True)
class _Occurrences:
    """The earliest and the latest form of one fact, and where it was seen."""

    platform: str
    first: ImportedMemory
    last: ImportedMemory
    places: dict[tuple[str, str | None], None] = field(default_factory=dict)
    sources: list[_Source] = field(default_factory=list)
    forgotten: datetime | None = None
    tags: list[str] = field(default_factory=list)


class Memories:
    def __init__(self, accounts: Accounts, log: ConversionLog) -> None:
        self._accounts = accounts
        self._log = log
        self._by_hash: dict[str, _Occurrences] = {}
        self._requests: list[tuple[ImportedMemory, ExportFacts]] = []
        # Most memories have the same note, and can share it.
        self._as_json = cache(as_json)
        # How many of those that were built had no date.
        self.undated = 0

    def add(self, fact: ImportedMemory, platform: str, place: Place, export: ExportFacts) -> None:
        fact.content = fact.content.strip()
        if not fact.content:
            self._log.skip("memories", "the text is empty", name=place.label())
            return
        if fact.forgotten == "what it names":
            reason = "it is a request to forget, and stays in its conversation"
            self._log.skip("memories", reason, name=fact.content)
            self._requests.append((fact, export))
            return
        seen = self._by_hash.setdefault(
            content_hash(fact.content), _Occurrences(platform, fact, fact)
        )
        if seen.places:
            self._log.skip("memories", "the same content was already written", name=fact.content)
        seen.places[platform, fact.chat_id] = None
        seen.tags += fact.tags
        for snapshot in (fact.snapshot, *filter(None, [fact.instead_of])):
            seen.sources.append(_Source(platform, fact.account, snapshot, place.member, export))
        if fact.created and (not seen.first.created or _shown(fact) < _shown(seen.first)):
            seen.platform, seen.first = platform, fact
        time, latest = _last_change(fact), _last_change(seen.last)
        is_change = not (fact.is_only_shown and latest)
        if time and is_change and (not latest or time >= latest or seen.last.is_only_shown):
            seen.last = fact
        if time:
            export.note_time(place.member, time)
        if fact.forgotten:
            time = time or self._log.export_date
            seen.forgotten = max(time, seen.forgotten or time)

    def times(self) -> list[datetime]:
        return list(filter(None, (_last_change(seen.last) for seen in self._by_hash.values())))

    def build(self, index: Mapping[str, IndexEntry], fallback: datetime) -> list[Memory]:
        """The memories, which are also listed back in the index."""
        memories = []
        for digest, seen in self._by_hash.items():
            fact = seen.first
            entry = _entry(index, seen.platform, fact.chat_id)
            updated = None if seen.last.is_only_shown else _last_change(seen.last)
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
                tags=as_tags(seen.tags),
                temporal=Temporal(
                    created or fallback,
                    updated if created and updated and updated > created else None,
                    seen.last.valid_from,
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
                metadata=self._metadata(seen, index, is_undated=created is None) or None,
            )
            if entry:
                entry.derived_memories.append(memory.id)
            memories.append(memory)
        self._log.written["memories"] += len(memories)
        return memories

    def relations(self, time: str) -> list[Json]:
        links = {
            (derived_id("memory", digest), derived_id("memory", target), kind): None
            for digest, seen in self._by_hash.items()
            for kind, text in seen.first.relations
            if (target := content_hash(text)) != digest and target in self._by_hash
        }
        fields = ("id", "from", "to", "type", "created_at")
        return [dict(zip(fields, (derived_id(*link), *link, time), strict=True)) for link in links]

    def retire_outdated(self, memories: SpooledList) -> None:
        requests = (
            Request(fact.content, fact.created, export.account_of(fact.account))
            for fact, export in self._requests
            if fact.created
        )
        note_forgotten(memories, requests)
        settle(memories)

    def _sighting(self, source: _Source) -> Sighting:
        platform, account, snapshot, member, export = source
        if snapshot is None:
            return Sighting(platform)
        return Sighting(
            platform,
            encodable(self._accounts.stripped(snapshot.scope)),
            snapshot.kind,
            export.account_of(account),
            export.number_of(member, snapshot) if snapshot.kind == "file" else 0,
            None if snapshot.is_echo else export.time_of(member, snapshot),
            # A snapshot in a chat is whole even if another chat in that file is damaged.
            snapshot.partial or (not snapshot.taken and member in self._log.damaged),
        )

    def _metadata(
        self, seen: _Occurrences, index: Mapping[str, IndexEntry], *, is_undated: bool
    ) -> dict[str, Any]:
        is_noted = any(source.snapshot for source in seen.sources)
        sightings = united(map(self._sighting, seen.sources)) if is_noted else ()
        life = Life(date_guessed=is_undated, sightings=sightings, forgotten=seen.forgotten)
        origins = {
            Provenance(platform, conversation_ref=entry.id if entry else None): None
            for platform, chat_id in seen.places
            for entry in [_entry(index, platform, chat_id)]
        }
        return leftovers(
            {
                "origins": msgspec.to_builtins(list(origins)) if len(origins) > 1 else None,
                "raw_metadata": _exact(self._accounts.stripped(seen.first.raw)),
                LIFE: self._as_json(life),
            }
        )


def _entry(index: Mapping[str, IndexEntry], platform: str, chat: str | None) -> IndexEntry | None:
    return index.get(conversation_id(platform, chat)) if chat else None


def _shown(fact: ImportedMemory) -> tuple[datetime | None, ...]:
    """A later chat lists a memory under the day on which it was saved, which is no earlier."""
    return (fact.snapshot and fact.snapshot.taken) or fact.created, fact.created


def _last_change(fact: ImportedMemory) -> datetime | None:
    return max(filter(None, (fact.created, fact.updated)), default=None)


def _exact(value: Any) -> Any:
    """Integers that a double cannot hold become strings, since the checksum would round them."""
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    return str(value) if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER else value
