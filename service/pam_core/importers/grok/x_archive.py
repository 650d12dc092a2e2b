"""Grok inside X: `data/grok-chat-item.js`, a script that assigns a flat list of messages.

A large archive continues the list in further parts, and chats interleave.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from pam_core.importer_kit import Chat, Export, File, Record, Sample, Turn
from pam_core.importer_kit.fields import Fields, leftovers, peek, pruned, take
from pam_core.importer_kit.log import Place
from pam_core.importer_kit.order import oldest_first
from pam_core.importer_kit.warnings import ATTACHMENT_MISSING
from pam_core.importers.grok.markup import render_reply
from pam_core.sources import Member
from pam_core.spec.urls import encode_url

_ASSIGNMENT = re.compile(r"\s*window\.YTD\.grok_chat_item\.part(\d{1,9})")
# The extension need not be that of the attachment's `fileName`.
_MEDIA = re.compile(r"(?:^|/)grok_chat_media/([^/.-]+)[^/]*$")


class _Item(NamedTuple):
    file_number: int
    message: Fields
    path: tuple[str | int, ...]
    offset: int | None


def part_number(sample: Sample) -> int | None:
    found = _ASSIGNMENT.match(sample.glance)
    return int(found[1]) if found else None


def read(members: list[Member], export: Export) -> Iterator[Record]:
    parts = sorted(members, key=lambda member: part_number(Sample(member)) or 0)
    media: defaultdict[str, list[Member]] = defaultdict(list)
    for member in export.members:
        if found := _MEDIA.search(member.path):
            media[found[1]].append(member)
    groups = export.spooled_groups(_Item)
    for number, part in enumerate(parts):
        for record in export.records(part, kind="messages"):
            if message := take.object(record, "grokChatItem"):
                chat_id, place = take.id(message, "chatId"), export.place
                groups.put(chat_id, _Item(number, record | message, place.path, place.offset))
            elif leftovers(record):
                export.skip_unreadable("messages", "A record has no `grokChatItem`.")
            else:
                export.skip("messages", "the record holds no message")
    for chat_id in groups:
        items = groups[chat_id]
        places = {id(i.message): Place(parts[i.file_number], i.path, i.offset) for i in items}
        chat = Chat(id=chat_id)
        for message in oldest_first(_once(items, export), "createdAt"):
            export.place = places[id(message)]
            _add_message(chat, message, media, export)
        export.place = places[id(items[0].message)]
        yield chat
    for media_id, files in media.items():
        yield from (export.unnamed(member, provider_id=media_id) for member in files)


def _once(items: list[_Item], export: Export) -> Iterator[Fields]:
    """Two archives of one account overlap. Within one file, a repeat was really said twice."""
    first_seen_in: dict[bytes, int] = {}
    for number, message, _, _ in items:
        if first_seen_in.setdefault(msgspec.json.encode(message), number) == number:
            yield message
        else:
            export.skip("messages", "the same message is in another file")


def _add_message(
    chat: Chat, message: Fields, media: dict[str, list[Member]], export: Export
) -> None:
    chat.account = take.id(message, "accountId") or chat.account
    role = take.role(peek.object(message, "sender"), "name", export)
    files = [_file(entry, media, export) for entry in peek.objects(message, "attachments")]
    turn = Turn(role, take.text(message, "message"), files=files)
    # The id comes from the text as it was exported, tags and all.
    chat.add(turn, time=take.time(message, "createdAt"))
    if role == "assistant":
        render_reply(turn, message, None, export)
    turn.raw = pruned(message)


def _file(attachment: Fields, media: dict[str, list[Member]], export: Export) -> File:
    media_id = take.id(attachment, "mediaId")
    file = File(
        name=take.text(attachment, "fileName"),
        member=next(iter(media.get(media_id or "", [])), None),
        mime_type=take.text(attachment, "mimeType"),
        provider_id=media_id,
        place=export.place,
    )
    if file.member is None and (link := encode_url(peek.text(attachment, "url"))):
        file.url = link
        del attachment["url"]
        # An archive normally has the bytes, so the link alone is a loss.
        export.warn(ATTACHMENT_MISSING, "An attached file is not in the export; its link was kept.")
    return file
