"""Turns a chat's nodes into PAM messages: linked both ways, and all dated."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from pam_core.importer_kit import Chat, File, Turn
from pam_core.importer_kit.warnings import LINK_REPAIRED, TIME_GUESSED
from pam_core.model.conversation import NO_METADATA, Content, Message, as_metadata
from pam_core.model.ordering import in_order
from pam_core.reporting.rules import Rule, counted
from pam_core.spec.urls import encode_url
from pam_schemas.documents import Citation, ContentPart, ToolCall

# Stands in until the rest of the upload has shown what time to give.
UNDATED = datetime.min.replace(tzinfo=UTC)


# Spells a time as RFC 3339.
spelt: Callable[[datetime], str] = msgspec.to_builtins


class BuiltMessages(NamedTuple):
    messages: list[Message]
    times: list[datetime]
    # The files that each message is still to get as its attachments.
    files: list[tuple[Message, list[File]]]
    warnings: list[tuple[Rule, str]]


def build_messages(chat: Chat) -> BuiltMessages:
    nodes, cut_loose = in_order(chat.nodes)
    known = (turn.time or node.time for node in nodes for turn in node.turns)
    first_time, lender = next(filter(None, known), None), "a neighbour's"
    if first_time is None:
        first_time = chat.created or chat.updated or UNDATED
        lender = "the export's latest time or today's" if first_time is UNDATED else "the chat's"
    built = messages, times, files, warnings = BuiltMessages([], [], [], [])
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
    warnings += _warnings(len(cut_loose), guessed, lender)
    return built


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
