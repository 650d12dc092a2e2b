"""Lays out a chat or a memory as pages of text for an assistant."""

import re
from collections.abc import Callable, Iterable, Iterator

import msgspec

from pam_core.exporter_kit import Conversation, Message, Tree

# Clients limit an answer by its bytes of JSON, and Codex cuts one at about twice this size.
PAGE_BYTES = 20_000
# A page may end after any of these: a line, or part of a long one.
_PIECE = re.compile(r".{0,1000}\n|.{1,1000} |.{1,1000}")


# The pages, and the number of each message's first page, counted from 1.
Transcript = tuple[list[str], dict[str, int]]


def size_of(value: object) -> int:
    return len(msgspec.json.encode(value))


def transcript_of(conversation: Conversation, body_of: Callable[[Message], str]) -> Transcript:
    """Every line of a message is quoted, so that none can pass for the heading of another."""
    return paged(_blocks(conversation, body_of), quoting="> ")


def paged(blocks: Iterable[tuple[str, str, str]], quoting: str = "") -> Transcript:
    """Each block has an id, a heading that is repeated on each of its pages, and a body."""
    pages, page_of, room = [""], dict[str, int](), PAGE_BYTES
    for own, heading, body in blocks:
        for number, piece in enumerate(_PIECE.findall(body)):
            # A block of up to half a page stays in one piece.
            needed = size_of(piece) if number else min(size_of(heading + body), PAGE_BYTES // 2)
            if needed > room:
                pages.append("")
                room = PAGE_BYTES
            lead = heading if number == 0 or not pages[-1] else ""
            lead += quoting if (lead or pages[-1]).endswith("\n") else ""
            pages[-1] += lead + piece
            room -= size_of(lead + piece)
            page_of.setdefault(own, len(pages))
    return pages, page_of


def _blocks(
    conversation: Conversation, body_of: Callable[[Message], str]
) -> Iterator[tuple[str, str, str]]:
    """The active branch comes first."""
    tree = Tree(conversation)
    active = {message.id for message in tree.active}
    others = [message for message in tree.descend() if message.id not in active]
    for message in tree.active + others:
        marks = ", reasoning" * message.is_thought + ", other branch" * (message.id not in active)
        body = "".join(f"{line}\n" for line in body_of(message).splitlines())
        yield message.id, f"\n## {message.role}{marks} ({message.created_at[:16]})\n\n", body
