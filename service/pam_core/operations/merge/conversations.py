"""Gives each conversation one file, uniting its copies. A file that needs no change is kept."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from pam_core.bundles.bundle import Bundle, with_progress
from pam_core.bundles.encoding import Encoded, encode
from pam_core.bundles.paths import FreePaths, conversation_place
from pam_core.documents.layout import stored_file
from pam_core.editing.ids import FreeIds
from pam_core.editing.items import last_change
from pam_core.editing.messages import mend_messages
from pam_core.editing.sdk_form import remove_leap_seconds
from pam_core.model import Json
from pam_core.model.conversation import Conversation, Message, as_plain, as_typed
from pam_core.operations.merge.contributions import count
from pam_core.operations.merge.files import follow_attachments
from pam_core.operations.merge.inputs import ConversationCopy, Destination, Lineage, instant
from pam_core.operations.merge.messages import unite_messages, words_of
from pam_core.operations.merge.overlay import overlay, overlay_records
from pam_core.operations.merge.regrouping import Place, regroup
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import quoted
from pam_core.spec.instants import earliest, latest
from pam_schemas import PAM_VERSION
from pam_schemas.changes import Change

_WRITTEN_BY_PEOPLE = ("title", "system_instruction")
_UNITED = "The conversation was merged with an earlier export of it."
_LAST_FIELD = re.compile(rb"[^{}]*+}}")


class _Joining(NamedTuple):
    """Tells what happened when one copy was laid over the older ones."""

    changes: list[Change]
    has_extended: bool = False
    # The older copies' messages that now have another id.
    renamed: dict[str, str] = {}  # noqa: RUF012 (it is never changed)
    undoes_redaction: bool = False


class Conversations:
    def __init__(self, result: Bundle, paths: FreePaths) -> None:
        self.index: dict[str, Json] = {}
        self.moved: dict[Place, Place] = {}
        self.undoes_redaction = False
        self._result = result
        self._paths = paths

    def unite(self, lineages: list[Lineage]) -> None:
        groups = self._with_ids(_same_conversations(lineages))
        files = {own: [chat for chat in copies if chat.file] for own, copies in groups.items()}
        sizes = {
            own: sum(chat.stored.file.size for chat in chats)
            for own, chats in files.items()
            if len(chats) > 1 or (chats and not _stays_as_it_is(chats[0], own))
        }
        source = self._result.source
        united = with_progress(lambda own: _unite(own, files[own]), sizes, "merging", source)
        for own, copies in groups.items():
            self._add(own, copies, *(next(united) if own in sizes else (0, [_Joining([])])))
        next(united, None)
        if len(lineages) > 1:
            self.moved = regroup(self._result, self.index)
        for own in dict.fromkeys(own for own, _ in self.moved):
            chat = groups[own][0]
            message = "Exchanges that another conversation holds were taken out of it."
            chat.source.log.add("conversation-merged", message, *chat.path)

    def _with_ids(self, groups: list[list[ConversationCopy]]) -> dict[str, list[ConversationCopy]]:
        """Give each group its id in the result, and put its oldest copy first."""
        free, by_id = FreeIds(), {}
        for copies in groups:
            first = copies[0]
            wishes = [chat.entry["id"] for chat in copies]
            own = free.claim(wishes, "conversation", wishes[0], *first.beginning, first.opening)
            for chat in copies:
                chat.source.lineage.destinations.setdefault(chat.entry["id"], Destination(own))
                if chat.entry["id"] != own:
                    message = f"Conversation {quoted(chat.entry['id'])} is now {quoted(own)}."
                    chat.source.log.add("id-renamed", message, *chat.path)
            by_id[own] = sorted(copies, key=lambda chat: instant(last_change(chat.entry)))
        return by_id

    def _add(
        self,
        own: str,
        copies: list[ConversationCopy],
        file: Encoded | int,
        joinings: list[_Joining],
    ) -> None:
        """`file` is the united conversation, or the number of the copy that equals it."""
        extended = {chat.source: False for chat in copies}
        entry: Json = {}
        for chat in copies:
            self._follow_storage(chat)
            entry = _overlay_dated(entry, chat.entry)
        entry = self.index[own] = entry | {"id": own}
        if with_files := [chat for chat in copies if chat.file]:
            # The first file extends what was only an index entry.
            extended[with_files[0].source] = with_files[0] is not copies[0]
            so_far: set[Destination] = set()
            for chat, joining in zip(with_files, joinings, strict=True):
                for older in so_far if (renamed := joining.renamed) else ():
                    moved = {old: renamed.get(new, new) for old, new in older.messages.items()}
                    older.messages = renamed | moved
                so_far.add(chat.destination)
                chat.source.log.changes.extend(joining.changes)
                extended[chat.source] |= joining.has_extended
                self.undoes_redaction |= joining.undoes_redaction
            path = self._paths.claim(conversation_place(with_files[0].file or ""))
            if isinstance(file, int):
                self._result.conversations[path] = with_files[file].stored
            else:
                self._result.put(path, file)
            entry["message_count"] = self._result.conversations[path].outline.message_count
            entry["storage"] = {"type": "file", "ref": path, "format": "json"}
        count([(source.contribution.conversations, flag) for source, flag in extended.items()])

    def _follow_storage(self, chat: ConversationCopy) -> None:
        name = stored_file(chat.entry)
        if name in chat.source.carried:
            storage = chat.entry["storage"]
            storage["ref"] = chat.source.follow_ref(storage["ref"])
        elif name and not chat.file and not self._result.loose:
            del chat.entry["storage"]
            message = "The conversation's file was not sent with this store."
            chat.source.log.add("reference-removed", message, *chat.path, "storage")


def _unite(own: str, copies: list[ConversationCopy]) -> tuple[Encoded | int, list[_Joining]]:
    """This runs in a helper process, and changes nothing."""
    joinings: list[_Joining] = []
    logs = [ChangeLog(chat.source.bundle.log_of(chat.file or "").file) for chat in copies]
    if all(_stays_as_it_is(chat, own) for chat in copies) and _are_alike(copies):
        for log in logs[1:]:
            log.add("conversation-merged", _UNITED)
        return len(copies) - 1, [_Joining(log.changes) for log in logs]
    united = latest_copy = None
    for chat, log in zip(copies, logs, strict=True):
        conversation = latest_copy = _read_mended(chat, log)
        if united is None:
            united = conversation
            joinings.append(_Joining(log.changes))
            continue
        log.add("conversation-merged", _UNITED)
        known = united.messages
        messages, renamed, undoes_redaction = unite_messages(known, conversation.messages)
        has_extended = messages != known and _amount(messages) != _amount(known)
        joinings.append(_Joining(log.changes, has_extended, renamed, undoes_redaction))
        united = replace(_overlay_head(united, conversation), messages=messages)
    assert united is not None
    united = replace(united, id=own, schema_version=PAM_VERSION)
    if united == latest_copy and _stays_as_it_is(copies[-1], own):
        return len(copies) - 1, joinings
    return encode(united, copies[0].source.bundle.source.runtime), joinings


def _are_alike(copies: list[ConversationCopy]) -> bool:
    """Most chats of a later export differ only in their last field, and need no decoding."""
    cut = [chat.stored.file.read().rpartition(b'"import_metadata":{') for chat in copies]
    return all(start == cut[0][0] != b"" and _LAST_FIELD.fullmatch(end) for start, _, end in cut)


def _stays_as_it_is(chat: ConversationCopy, own: str) -> bool:
    facts, carried = chat.stored.facts, chat.source.carried
    has_moved_files = any(carried.get(path, path) != path for path in chat.stored.outline.files)
    is_current = facts.id == own and facts.version == PAM_VERSION
    return is_current and not (has_moved_files or _needs_mending(chat))


def _needs_mending(chat: ConversationCopy) -> bool:
    facts, outline = chat.stored.facts, chat.stored.outline
    return outline.has_leap_second or not (facts.is_faultless and facts.lists_children_once)


def _read_mended(chat: ConversationCopy, log: ChangeLog) -> Conversation:
    assert chat.file is not None
    conversation = chat.source.bundle.conversation(chat.file, log)
    if _needs_mending(chat):
        remove_leap_seconds(document := as_plain(conversation), log)
        mend_messages(document, log)
        conversation = as_typed(document, Conversation)
    if chat.stored.outline.files:
        conversation.messages = [follow_attachments(m, chat.source) for m in conversation.messages]
    return conversation


def _amount(messages: list[Message]) -> tuple[int, int]:
    return len(messages), sum(len(words_of(message)) for message in messages)


def _overlay_dated(earlier: Json, later: Json) -> Json:
    if not earlier or earlier == later:
        return later
    both = earlier["temporal"], later["temporal"]
    temporal = {"created_at": earliest(times["created_at"] for times in both)}
    if updated := latest(times.get("updated_at") for times in both):
        temporal["updated_at"] = updated
    storage = {"storage": later["storage"]} if "storage" in later else {}
    return {**overlay(earlier, later), "temporal": temporal, **storage}


def _overlay_head(first: Conversation, second: Conversation) -> Conversation:
    earlier, later = (as_plain(replace(each, messages=[])) for each in (first, second))
    head = _overlay_dated(earlier, later) | {"is_archived": second.is_archived}
    if first.participants and second.participants:
        head["participants"] = overlay_records(
            earlier["participants"], later["participants"], "role"
        )
    for name in _WRITTEN_BY_PEOPLE:
        if earlier.get(name) and earlier[name] != head[name]:
            kept = {f"earlier_{name}s": [earlier[name]]}
            head["raw_metadata"] = overlay(kept, head.get("raw_metadata"))
    return (
        second
        if head == later | {"is_archived": second.is_archived}
        else as_typed(head, Conversation)
    )


def _same_conversations(lineages: list[Lineage]) -> list[list[ConversationCopy]]:
    """Group the copies of each conversation. An id alone does not tell: many stores have a 'c1'."""
    groups: list[list[ConversationCopy]] = []
    by_key: dict[object, int] = {}
    # A lineage's conversations are distinct, whatever they have in common.
    occupied: set[tuple[Lineage, int]] = set()
    chats = [chat for lineage in lineages for source in lineage.inputs for chat in source.chats]
    # Files first, so that an entry without one can join them.
    for chat in sorted(chats, key=lambda chat: chat.file is None):
        lineage = chat.source.lineage
        own_key = (lineage, chat.entry["id"])
        sought, offered = _keys(chat)
        known = (by_key[key] for key in sought if key in by_key)
        elsewhere = next((n for n in known if (lineage, n) not in occupied), len(groups))
        number = by_key.get(own_key, elsewhere)
        if number == len(groups):
            groups.append([])
        groups[number].append(chat)
        occupied.add((lineage, number))
        for key in (own_key, *offered):
            by_key.setdefault(key, number)
    return groups


def _keys(chat: ConversationCopy) -> tuple[list[object], list[object]]:
    """Give the keys by which a chat is looked for, and those by which others may find it."""
    own, platform = chat.entry["id"], chat.entry["platform"]
    by_entry = ("entry", own, *chat.beginning)
    if chat.file is None:
        return [by_entry], [by_entry]
    keys: list[object] = [("opening", own, *chat.beginning, chat.opening)]
    if chat.opening:  # An earlier merge may have renamed it.
        keys.append(("opening", *chat.beginning, chat.opening))
    if chat.provider_id:
        keys = [("both", platform, chat.provider_id, own), ("provider", platform, chat.provider_id)]
    return keys, [*keys, by_entry]
