"""Gives what search reads of one conversation or memory."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from pam_core.browsing.folding import fold, indexed
from pam_core.browsing.languages import languages_of
from pam_core.browsing.listing import Listing
from pam_core.bundles.bundle import Bundle
from pam_core.documents.lenient_reading import read_pam
from pam_core.editing.items import block, text
from pam_core.model import Json
from pam_core.model.conversation import Content, Conversation, Message, Provider, Times
from pam_core.reporting.changes import ChangeLog
from pam_core.sources.text import HEAD_BYTES, decode_text, is_text
from pam_core.spec.instants import epoch_seconds

_DECODER = msgspec.json.Decoder(Conversation)
_LARGEST_FILE_BYTES = 16 << 20
# The language is told from the start of so many messages.
_SAMPLES, _SAMPLE_CHARACTERS = 6, 200


class Passage(NamedTuple):
    """A title, a message or a memory."""

    # The words of the person or the assistant, or of a current memory.
    said: str
    # Tool output, reasoning, system text, attached text, tags, or a retired memory.
    aside: str
    time: float
    is_system: bool = False


class Entry(NamedTuple):
    """A conversation or a memory as the index takes it. Its first passage is its title."""

    passages: Sequence[Passage]
    platform: str
    languages: frozenset[str]
    # The passage at which a hit in the title is shown.
    opening: int


def entry_of(conversation: Conversation, read_file: Callable[[str], str]) -> Entry:
    """This is all the work on one conversation, and it changes nothing outside."""
    began = epoch_seconds(conversation.temporal.created_at)
    passages = [Passage(conversation.title or "", "", began)]
    for message in conversation.messages:
        said, aside = message.text, aside_of(message, read_file)
        if message.is_thought or message.role not in ("user", "assistant"):
            said, aside = "", f"{said}\n{aside}".strip()
        time = epoch_seconds(message.created_at)
        passages.append(Passage(said, aside, time, message.role == "system"))
    prompts = (n for n, message in enumerate(conversation.messages, 1) if message.role == "user")
    return _folded(passages, conversation.provider.name, next(prompts, min(len(passages) - 1, 1)))


def memory_entry(memory: Json, is_current: bool) -> Entry:
    words = f"{text(memory, 'content')}\n{text(memory, 'summary')}"
    tags = str(memory.get("tags") or "")
    time = epoch_seconds(text(block(memory, "temporal"), "created_at"))
    passage = Passage(words, tags, time) if is_current else Passage("", f"{words}\n{tags}", time)
    return _folded([passage], text(block(memory, "provenance"), "platform"), 0)


def _folded(passages: list[Passage], platform: str, opening: int) -> Entry:
    folded = [Passage(indexed(fold(p.said)), indexed(fold(p.aside)), *p[2:]) for p in passages]
    said = [passage.said for passage in folded if passage.said]
    sample = " ".join(words[:_SAMPLE_CHARACTERS] for words in said[:: len(said) // _SAMPLES + 1])
    return Entry(folded, platform, languages_of(set(sample.split())), opening)


def aside_of(message: Message, read_file: Callable[[str], str], *, with_names: bool = True) -> str:
    """Give the output of the message's tools, and the names and text of its files."""
    outputs = [call.output for call in message.tool_calls]
    for file in message.files:
        outputs += file.name if with_names else None, file.ref and read_file(file.ref)
    return "\n".join(filter(None, outputs))


def file_text(bundle: Bundle, ref: str) -> str:
    file = bundle.attachment(ref)
    if file and file.size <= _LARGEST_FILE_BYTES and is_text(file.read(HEAD_BYTES)):
        return decode_text(file.read()).content
    return ""


def read_conversation(listing: Listing, path: str) -> Conversation:
    """Read one that is not valid as far as it goes."""
    file, limits = listing.conversation_files[path], listing.bundle.source.runtime.limits
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return _DECODER.decode(file.read())
    document = read_pam(file, limits, ChangeLog()) or {}
    listed = document["messages"] if isinstance(document.get("messages"), list) else []
    messages = [_message(fields) for fields in listed if isinstance(fields, dict)]
    return Conversation(
        schema="",
        schema_version="",
        id=text(document, "id"),
        provider=Provider(text(block(document, "provider"), "name")),
        title=text(document, "title"),
        temporal=Times(text(block(document, "temporal"), "created_at")),
        messages=messages,
    )


def _message(fields: Json) -> Message:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(msgspec.json.encode(fields), type=Message)
    role: Any = text(fields, "role")
    content = Content("text", text(fields, "content") or text(block(fields, "content"), "text"))
    return Message(text(fields, "id"), role, text(fields, "created_at"), content=content)
