"""A plain list of memories in JSON, JSON Lines or CSV: from mem0, an app or a spreadsheet."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, get_args

from pam_core.documents.kinds import GLANCE_BYTES, looks_like_pam
from pam_core.importer_kit import (
    BrokenRecord,
    Export,
    FileKind,
    ImportedMemory,
    Importer,
    Sample,
    Snapshot,
)
from pam_core.importer_kit.fields import Fields, leftovers, peek, take
from pam_core.importer_kit.importer import Picks
from pam_core.importer_kit.json_records import json_lines
from pam_core.importer_kit.memory_text.notes import with_subject
from pam_core.importer_kit.tables import Table, as_key, columns_of, truth_of
from pam_core.importer_kit.timestamps import parse_time
from pam_core.importer_kit.warnings import PART_MISSING, TIME_GUESSED
from pam_core.importer_kit.written_times import DateOrder, date_order, read_time
from pam_core.sources import Member
from pam_core.spec.tags import as_tags
from pam_schemas.catalogue import Generation
from pam_schemas.documents import MemoryStatus, MemoryType

LIST = Generation("memory-list-importer/2026.12", "JSON, JSON Lines or CSV", "files")

_WRAPPERS = ("memories", "results")
# Each field that is read, with its other names. Letter case and punctuation do not count.
_FIELDS = {
    as_key(name): names[0]
    for names in (
        ("content", "memory"),
        ("tags", "categories"),
        ("status", "state"),
        ("created_at", "created", "date", "timestamp"),
        ("updated_at", "updated"),
        ("valid_from",),
        ("valid_until", "expiration_date"),
        ("deleted", "is_deleted", "deleted_at"),
        ("archived", "is_archived", "archived_at"),
        ("active", "is_active"),
        *(
            (name,)
            for name in ("subject", "type", "custom_type", "summary", "user_id", "exportable")
        ),
    )
    for name in names
}
_TYPES: dict[str, MemoryType] = {kind: kind for kind in get_args(MemoryType)}
_STATUSES: dict[str, MemoryStatus] = {status: status for status in get_args(MemoryStatus)}
_STATUSES |= {"paused": "archived", "inactive": "archived", "expired": "archived"}
# A damaged PAM store must be repaired, and a model's answer must have its quotes checked.
_OF_PAM = ("schema", "schema_version", "owner.id", "memories.temporal", "memories.provenance")
_OF_ANSWERS = {"quote", "evidence"}
# Chat logs and feedback have a `content` too.
_OF_CHATS = {"role", "sender", "speaker", "author", "rating", "messages", "mapping", "sessionid"}
_TURN = re.compile(r'"type"\s*+:\s*+"(?:human|ai|assistant)"')
_TEXT_FIELD = re.compile(r'"\s*+(?:content|memory)\s*+"\s*+:\s*+"', re.IGNORECASE)
_NAMED = re.compile(r"(.*[ _.-])?(memor(y|ies)|mem0)([ _.(-].*)?", re.IGNORECASE)
_DATA_FILES = (".json", ".jsonl", ".csv", ".html", ".js")
# A list of such a length, or with such a field, may be only the first page.
_PAGE_SIZES = (10, 20, 50, 100, 500, 1000)
_NEXT_PAGE = re.compile(r'"(?:next|next_cursor|has_more|previous)"\s*+:\s*+(?:"|true)')
_as_key = lru_cache(maxsize=1024)(as_key)
_TAG_SEPARATOR = re.compile(r"[,;|\n]")


def _wrapper(sample: Sample) -> str:
    return next((key for key in _WRAPPERS if sample.keys_in(key)), "")


def _names(sample: Sample) -> set[str]:
    """Give the items' field names, as `as_key` spells them."""
    if sample.is_json:
        return set(map(as_key, sample.keys_in(_wrapper(sample))))
    return set(columns_of(sample, {"content"}) or columns_of(sample, {"memory"}))


def _is_list(sample: Sample) -> bool:
    names, member = _names(sample), sample.member
    if names.isdisjoint(("content", "memory")) or names & _OF_ANSWERS:
        return False
    is_chat = names & _OF_CHATS or _TURN.search(sample.glance)
    if is_chat and "memory" not in names and _wrapper(sample) != "memories":
        return False
    if not sample.is_json:  # A line of prose may be the one word "Memory".
        return member.name.lower().endswith((".csv", ".tsv")) or len(names & {*_FIELDS, "id"}) > 1
    is_pam = any(map(sample.has, _OF_PAM)) or looks_like_pam(member.open, GLANCE_BYTES)
    return not is_pam and bool(_TEXT_FIELD.search(sample.text))


def _pick(lists: list[Member], sent: list[Member], writer: str | None) -> Picks:
    """Among other data, as in an export, only a file that is named for memories is a list."""
    is_alone = {file for file in sent if file.name.lower().endswith(_DATA_FILES)} <= set(lists)
    for member in lists:
        if is_alone or _NAMED.fullmatch(member.name):
            yield member, writer or ("other" if "content" in _names(Sample(member)) else "mem0")


ITEMS = FileKind(_is_list, LIST, hand_saved=True)


def read(export: Export) -> Iterator[ImportedMemory]:
    return (memory for member in export.files(ITEMS) for memory in _memories(member, export))


def _items(member: Member, export: Export) -> Iterator[Fields]:
    sample = Sample(member)
    if not sample.is_json:
        column = "content" if "content" in _names(sample) else "memory"
        overflow = f"column{len(columns_of(sample, {column})) + 1}"
        for line, cells in Table(export, member, {column}, is_download=False):
            export.at(member, line=line)
            if overflow in cells:
                export.skip_unreadable("memories", "A row has too many cells. Quote its text.")
            else:
                yield dict(cells)
    elif _wrapper(sample) or sample.glance.lstrip().startswith("["):
        yield from export.records(member, kind="memories", inside=_wrapper(sample) or ())
    else:
        yield from export.records(member, kind="memories", cut=json_lines)


def _memories(member: Member, export: Export) -> Iterator[ImportedMemory]:
    @cache
    def order() -> DateOrder:
        items = _items(member, export.silent())
        times = (
            v
            for item in items
            for k, v in _renamed(item).items()
            if k.endswith(("_at", "_from", "_until"))
        )
        return date_order(time for time in times if isinstance(time, str))

    snapshot, count = Snapshot("store", "file", modified=member.modified), 0
    for item in _items(member, export):
        count += 1
        with export.guard("memories"):
            if memory := _memory(_renamed(item), order, export):
                # A store gives its items ids, and a search gives them scores.
                is_stored = "id" in item and "score" not in item
                memory.snapshot = snapshot if is_stored else None
                yield memory
    if is_page := bool(_NEXT_PAGE.search(Sample(member).text)):
        export.at(member)
        export.warn(PART_MISSING, "The list is one page of several.", "Check that you sent all.")
    snapshot.partial = is_page or count in _PAGE_SIZES


def _renamed(item: Fields) -> Fields:
    """Give known fields their usual names. mem0 keeps a caller's fields under `metadata`."""
    fields = leftovers(item)
    for source in (fields, peek.object(fields, "metadata")):
        for key in [key for key in source if key not in _FIELDS.values() or source is not fields]:
            name = _FIELDS.get(_as_key(key[:40]))
            if name and name not in fields and (source is fields or name != "user_id"):
                fields[name] = source.pop(key)
    return fields


def _memory(item: Fields, order: Callable[[], DateOrder], export: Export) -> ImportedMemory | None:
    if not (content := take.text(item, "content")).strip("`"):  # A code fence is no text.
        raise BrokenRecord("it has no text in `content` or `memory`")
    status, access = str(item.get("status", "")).strip().lower(), peek.object(item, "access")
    if status == "deleted" or _is_marked(item, "deleted"):
        export.skip("memories", "it is marked as deleted")
        return None
    if not all(_is_marked(each, "exportable", usually=True) for each in (item, access)):
        export.skip("memories", "it is marked as not exportable")
        return None
    if status in _STATUSES:
        del item["status"]
    owner = (take.id(item, "user_id") or "").strip()
    # mem0 keeps what the assistant or a third person said under the user's id.
    speaker = peek.text(item, "actor_id") or "Assistant" * (item.get("role") == "assistant")
    subject = peek.text(item, "subject").strip() or speaker
    is_own = subject.lower() in (owner.lower(), "user", "the user", "me", "self")
    is_archived = _is_marked(item, "archived") or not _is_marked(item, "active", usually=True)
    label, custom = take.text(item, "type").strip(), take.text(item, "custom_type").strip()
    kind = _TYPES.get(label.lower().removesuffix("s") or "fact", "custom")
    return ImportedMemory(
        content if is_own else with_subject(subject, content),
        kind,
        custom_type=custom or label if kind == "custom" else None,
        created=_take_time(item, "created_at", order, export),
        updated=_take_time(item, "updated_at", order, export),
        valid_from=_take_time(item, "valid_from", order, export),
        valid_until=_take_time(item, "valid_until", order, export),
        summary=take.text(item, "summary"),
        tags=_take_tags(item),
        status="archived" if is_archived else _STATUSES.get(status, "active"),
        account=owner or None,
        raw=leftovers(item),
    )


def _is_marked(item: Fields, key: str, *, usually: bool = False) -> bool:
    """A mark is a truth value, or the time at which it was set."""
    value = str(item.get(key, usually))
    if (is_set := truth_of(value)) is None and not (read_time(value) or parse_time(item[key])):
        raise BrokenRecord(f"its `{key}` is neither true, false nor a date")
    return is_set is not False


def _take_tags(item: Fields) -> list[str]:
    """Tags that PAM's pattern would change stay in the item as well."""
    given: Any = item.pop("tags", [])
    listed = given if isinstance(given, list) else _TAG_SEPARATOR.split(str(given))
    tags = [tag for each in listed if (tag := str(each).strip("[]\"' "))]
    if as_tags(tags) != [tag.lower() for tag in tags]:
        item["tags"] = tags
    return tags


def _take_time(
    item: Fields, key: str, order: Callable[[], DateOrder], export: Export
) -> datetime | None:
    if key not in item:
        return None
    if not (written := read_time(str(item[key]))):
        if not (time := parse_time(item[key])):
            export.warn(TIME_GUESSED, f"`{key}` is no date.", "Write it like 2026-03-01.")
        return time
    if written.is_ambiguous and not order().certain:
        message = f"`{key}` can be read with the day or the month first."
        export.warn(TIME_GUESSED, message, "Write dates like 2026-03-01.")
    else:
        del item[key]
    return written.pick(day_first=written.is_ambiguous and order().day_first)


IMPORTER = Importer(
    provider=None,
    name="Memory list, or mem0",
    how_to_export=(
        "Write a JSON array, JSON Lines or CSV in which each item has `content`. For mem0, "
        "save what `get_all` returns as JSON, with a `top_k` above your number of memories."
    ),
    keeps="Each item as a memory, with its type, tags and dates. Other fields are in metadata.",
    lacks="Items that are marked as deleted or as not exportable, and mem0's history and graph.",
    generations=[LIST],
    kinds=(ITEMS,),
    read=read,
    may_hold_secrets=True,
    holds_teams=True,
    picks=_pick,
    platforms=("mem0",),
)
