"""Builds a conversation from a chat. It reads no file, records nothing and changes no input."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from pam_core.editing.account_ids import without_accounts
from pam_core.importer_kit import Chat, File, Turn
from pam_core.importer_kit.warnings import LINK_REPAIRED, TIME_GUESSED
from pam_core.model.conversation import (
    NO_METADATA,
    Content,
    Conversation,
    ImportMetadata,
    Message,
    Participant,
    Provider,
    Times,
    as_metadata,
)
from pam_core.model.ordering import in_order
from pam_core.reporting.rules import Rule, counted
from pam_core.spec.ids import derived_id
from pam_core.spec.tags import as_tags
from pam_core.spec.urls import encode_url
from pam_schemas import PAM_VERSION
from pam_schemas.documents import Citation, ContentPart, Temporal, ToolCall
from pam_schemas.official import SCHEMA_NAMES

# Stands in until the rest of the upload has shown what time to give.
UNDATED = datetime.min.replace(tzinfo=UTC)
# Spells a time as RFC 3339.
spelt: Callable[[datetime], str] = msgspec.to_builtins
# The files that each message is still to get as its attachments.
_Files = list[tuple[Message, list[File]]]
_Warnings = list[tuple[Rule, str]]


class Draft(NamedTuple):
    """A conversation without its attachments, and perhaps without a time."""

    conversation: Conversation
    span: Temporal
    files: _Files
    warnings: _Warnings


def conversation_id(platform: str, provider_id: str) -> str:
    return derived_id("conversation", platform, provider_id)


def build_conversation(
    chat: Chat, provider: Provider, origin: ImportMetadata, accounts: frozenset[str] | None
) -> Draft | None:
    """Give None for a chat with no id, no title and no messages.

    The ids of `accounts` are removed from the provider's metadata. None keeps all of it.
    """
    messages, times, files, warnings = _build_messages(chat)
    if not (messages or chat.id or chat.title):
        return None
    temporal, raw = _span(chat, times), chat.raw
    if chat.updated and chat.updated < temporal.created_at:
        raw = {**raw, "original_updated_at": spelt(chat.updated)}
    if accounts is not None:
        raw = without_accounts(raw, accounts)
        for message in messages:
            message.raw_metadata = as_metadata(without_accounts(message.metadata(), accounts))
    beginning = messages[0].id if messages else chat.created
    conversation = Conversation(
        schema=SCHEMA_NAMES["conversation"],
        schema_version=PAM_VERSION,
        id=conversation_id(provider.name, chat.id or derived_id(chat.title, beginning)),
        provider=provider,
        title=chat.title or None,
        temporal=Times(
            spelt(temporal.created_at), spelt(temporal.updated_at or temporal.created_at)
        ),
        participants=[Participant(role) for role in {m.role: None for m in messages}],
        model=chat.model or next((m.model for m in reversed(messages) if m.model), None),
        system_instruction=chat.system_instruction or None,
        is_archived=chat.archived,
        tags=as_tags(chat.tags),
        messages=messages,
        raw_metadata=as_metadata(raw),
        import_metadata=origin,
    )
    return Draft(conversation, temporal, files, warnings)


def _span(chat: Chat, times: list[datetime]) -> Temporal:
    created = chat.created or min(times, default=chat.updated or UNDATED)
    if chat.updated and chat.updated >= created:
        return Temporal(created, chat.updated)
    return Temporal(created, max([created, *times]))


def _build_messages(chat: Chat) -> tuple[list[Message], list[datetime], _Files, _Warnings]:
    """Make messages of the nodes: linked both ways, and all dated."""
    nodes, cut_loose = in_order(chat.nodes)
    known = (turn.time or node.time for node in nodes for turn in node.turns)
    first_time, lender = next(filter(None, known), None), "a neighbour's"
    if first_time is None:
        first_time = chat.created or chat.updated or UNDATED
        lender = "the export's latest time or today's" if first_time is UNDATED else "the chat's"
    messages, times, files = list[Message](), list[datetime](), _Files()
    guessed = 0
    # For each node, the position of the message to which its children attach.
    tails: dict[str | None, int | None] = {None: None}
    siblings: dict[int, list[str]] = {}
    for node in nodes:
        above = None if node.id in cut_loose else tails[node.parent]
        for index, turn in enumerate(node.turns):
            if (time := turn.time or node.time) is None:
                time = first_time if above is None else times[above]
                guessed += 1
            raw, parent = turn.raw, None if above is None else messages[above]
            if parent is None and node.id in cut_loose:
                raw = {**(raw or {}), "original_parent_id": cut_loose[node.id]}
            message = Message(
                _piece_id(node.id, index, chat) if index else node.id,
                turn.role,
                spelt(time),
                node.provider_id,
                parent.id if parent else None,
                (),
                Content("text", turn.text) if turn.text else None,
                turn.model or None,
                turn.thought,
                turn.tokens,
                raw_metadata=as_metadata(raw) if raw else NO_METADATA,
            )
            if turn.parts or turn.citations or turn.tool_calls:
                _add_extras(message, turn)
            if turn.files:
                files.append((message, turn.files))
            if parent and not parent.children_ids:
                parent.children_ids = (message.id,)
            elif above is not None:
                siblings.setdefault(above, []).append(message.id)
            above = len(messages)
            messages.append(message)
            times.append(time)
        tails[node.id] = above
    for position, ids in siblings.items():
        messages[position].children_ids += tuple(ids)
    return messages, times, files, list(_warnings(len(cut_loose), guessed, lender))


def _warnings(cut_loose: int, guessed: int, lender: str) -> Iterator[tuple[Rule, str]]:
    if cut_loose:
        yield LINK_REPAIRED, f"{counted(cut_loose, 'message')} lacked a usable parent."
    if guessed:
        yield TIME_GUESSED, f"{counted(guessed, 'message')} had no time, so {lender} was used."


def _piece_id(node_id: str, index: int, chat: Chat) -> str:
    piece_id = f"{node_id}#{index}"
    while piece_id in chat.nodes:
        piece_id += "#"
    return piece_id


def _add_extras(message: Message, turn: Turn) -> None:
    if turn.parts:
        lead = [ContentPart("text", turn.text)] if turn.text else []
        message.content = Content("multipart", parts=(*lead, *turn.parts))
    if turn.citations:
        citations = filter(None, map(_conforming, turn.citations))
        message.citations = tuple(dict.fromkeys(citations))
    if turn.tool_calls:
        message.tool_calls = tuple(
            ToolCall(call.name or "unknown", call.id or None, call.input, call.output or None)
            for call in turn.tool_calls
        )


def _conforming(citation: Citation) -> Citation | None:
    url = encode_url(citation.url) if citation.url else None
    # What is not a URL may not stand in `url`, and still says where the text came from.
    title = " ".join(filter(None, [citation.title, None if url else citation.url]))
    if not (title or url or citation.snippet):
        return None
    return Citation(title or None, url, citation.snippet or None)
