"""Grok. Its own site and X keep separate histories, and each has its own export."""

import re
from collections.abc import Iterator
from functools import partial

from pam_core.importer_kit import Export, FileKind, Importer, Record, Sample
from pam_core.importers.grok import backend, x_archive
from pam_core.sources import Member as Member
from pam_schemas.catalogue import Generation, ImporterInfo

FIRST = Generation(
    "grok-importer/2025.06", "grok.com export with `response_id` and ISO times", "files"
)
CURRENT = Generation(
    "grok-importer/2025.10", "grok.com export with `_id`, assets and projects", "reports"
)
INSIDE_X = Generation("grok-x-importer/2026.03", "Grok chats in an X account archive", "files")

_STORED = re.compile(r"(?:^|/)(?:prod-mc-asset-server|grok_chat_media)/")


def _is_first(sample: Sample) -> bool:
    holds = partial(sample.has, maybe_in="conversations")
    return holds("conversation.conversation_id", "responses") or holds(
        "responses.response.response_id", "responses.response.sender"
    )


def _is_current(sample: Sample) -> bool:
    holds = partial(sample.has, maybe_in="conversations")
    return (
        holds("conversation", "responses")
        or holds("conversation.modify_time")
        or holds("responses.response.sender")
        or sample.has("conversations", "media_posts")
        or sample.has("media_posts.original_prompt")
        or sample.has("projects.custom_personality")
    )


def _is_inside_x(sample: Sample) -> bool:
    return x_archive.part_number(sample) is not None or sample.has("grokChatItem")


FIRST_BACKEND = FileKind(_is_first, FIRST)
CURRENT_BACKEND = FileKind(_is_current, CURRENT)
X_CHAT_ITEMS = FileKind(_is_inside_x, INSIDE_X)


def read(export: Export) -> Iterator[Record]:
    if members := export.files(FIRST_BACKEND, CURRENT_BACKEND):
        yield from backend.read(members, export)
    if members := export.files(X_CHAT_ITEMS):
        yield from x_archive.read(members, export)


IMPORTER = Importer(
    info=ImporterInfo(
        provider="grok",
        name="Grok",
        how_to_export=(
            "Sign in at accounts.x.ai, open Data, download your account data, and send the ZIP "
            "as it is. Chats with Grok inside X are not in it: for those, open X's settings, "
            'choose Your account, then "Download an archive of your data", and send that ZIP.'
        ),
        keeps=(
            "Conversations with every branch, reasoning, sources, documents that Grok wrote, "
            "and files. Project instructions become memories. Of an X archive, only the Grok "
            "chats and their pictures are taken."
        ),
        lacks=(
            "What Grok remembers about you, the names of uploaded files, and most pictures made "
            "inside a chat. Imagine posts and tasks are counted but not converted, though the "
            "posts' pictures and videos are kept. Chats from X have no titles."
        ),
        generations=[FIRST, CURRENT, INSIDE_X],
    ),
    kinds=(FIRST_BACKEND, CURRENT_BACKEND, X_CHAT_ITEMS),
    read=read,
    stores=lambda member: bool(_STORED.search(member.path)),
)
