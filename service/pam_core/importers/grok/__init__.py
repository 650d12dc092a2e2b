"""Grok. Its own site and X keep separate histories, and each has its own export."""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, FileKind, Importer, Record, Sample
from pam_core.importer_kit.importer import with_fields
from pam_core.importers.grok import backend, x_archive
from pam_schemas.catalogue import Generation

FIRST = Generation(
    "grok-importer/2025.06", "grok.com export with `response_id` and ISO times", "files"
)
CURRENT = Generation(
    "grok-importer/2025.10", "grok.com export with `_id`, assets and projects", "reports"
)
INSIDE_X = Generation("grok-x-importer/2026.03", "Grok chats in an X account archive", "files")

_STORED = re.compile(r"(?:^|/)(?:prod-mc-asset-server|grok_chat_media)/")


_FIRST_SIGNS = (
    "conversation.conversation_id responses",
    "responses.response.response_id responses.response.sender",
)
_CHAT_SIGNS = ("conversation responses", "conversation.modify_time", "responses.response.sender")
_has_chats = with_fields(*_CHAT_SIGNS, maybe_in="conversations")
_has_other_arrays = with_fields(
    "conversations media_posts", "media_posts.original_prompt", "projects.custom_personality"
)


def _is_inside_x(sample: Sample) -> bool:
    return x_archive.part_number(sample) is not None or sample.has("grokChatItem")


FIRST_BACKEND = FileKind(with_fields(*_FIRST_SIGNS, maybe_in="conversations"), FIRST)
CURRENT_BACKEND = FileKind(lambda sample: _has_chats(sample) or _has_other_arrays(sample), CURRENT)
X_CHAT_ITEMS = FileKind(_is_inside_x, INSIDE_X)


def read(export: Export) -> Iterator[Record]:
    if members := export.files(FIRST_BACKEND, CURRENT_BACKEND):
        yield from backend.read(members, export)
    if members := export.files(X_CHAT_ITEMS):
        yield from x_archive.read(members, export)


IMPORTER = Importer(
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
    kinds=(FIRST_BACKEND, CURRENT_BACKEND, X_CHAT_ITEMS),
    read=read,
    stores=lambda member: bool(_STORED.search(member.path)),
)
