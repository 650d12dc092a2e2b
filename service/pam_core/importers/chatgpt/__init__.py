"""ChatGPT's data export.

Conversations are trees in `conversations.json`, or in shards of it. The Privacy Portal packs the
same files into ZIPs inside a ZIP. There is no list of saved memories, so they are gathered from
the places where they show.
"""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, FileKind, Importer, Record, Sample
from pam_core.importer_kit.content import accounts_in
from pam_core.importer_kit.fields import peek, take
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.warnings import PART_MISSING
from pam_core.importers.chatgpt import viewer
from pam_core.importers.chatgpt.assets import NAME_MAP, Assets, is_asset
from pam_core.importers.chatgpt.conversations import (
    holds_group_chats,
    read_conversation,
    read_feedback,
    read_group_chat,
    read_task,
)
from pam_core.importers.chatgpt.memories import read_summaries
from pam_schemas.catalogue import Generation

GROUPS = Generation("chatgpt-group-importer/2026.01", "Group chats, in any export", "reports")
CLASSIC = Generation(
    "chatgpt-importer/2023.04",
    "Classic exports, in one file, in shards or in chat.html: with system messages, tool calls "
    "and tool output",
    "files",
)
SLIM = Generation(
    "chatgpt-importer/2026.06",
    "Slim exports, from the settings or the Privacy Portal: user and assistant messages, .dat "
    "files and, since November 2026, memory summaries",
    "files",
)

_SHARD = re.compile(r"conversations(-\d{1,9})?\.json")


def _holds_conversations(sample: Sample) -> bool:
    signs = [("title", "mapping"), ("current_node",)]
    # A conversation can lack its mapping, and then looks like a row of these lists.
    if not sample.member.name.startswith(("shared_", "sectioned_")):
        signs.append(("title", "create_time", "conversation_id"))
    return sample.mentions("mapping", "message", "author") or any(
        sample.has(*fields, maybe_in="conversations") for fields in signs
    )


def _is_summaries(sample: Sample) -> bool:
    if sample.member.name == "conversation_summaries.json":
        return sample.is_json
    return sample.is_json and all(rf"\"{key}\":" in sample.glance for key in ("memory", "reason"))


def _is_user(sample: Sample) -> bool:
    named = sample.member.name == "user.json"
    return sample.has("id") and (named or sample.has("chatgpt_plus_user"))


CLASSIC_CHATS = FileKind(lambda s: _holds_conversations(s) and s.mentions("children"), CLASSIC)
SLIM_CHATS = FileKind(_holds_conversations, SLIM)
CLASSIC_VIEWER = FileKind(
    lambda s: viewer.is_viewer(s) and '"children":' in s.text,
    CLASSIC,
    json_follows=viewer.JSON_LEAD,
)
SLIM_VIEWER = FileKind(viewer.is_viewer, SLIM, json_follows=viewer.JSON_LEAD)
GROUP_CHATS = FileKind(holds_group_chats, GROUPS)
CODEX = FileKind(with_fields("turns.input_items", "turns.output_items"))
SUMMARIES = FileKind(_is_summaries)
USER = FileKind(_is_user, companion=True)
MANIFEST = FileKind(with_fields("logical_files", "export_files"), companion=True)
LIBRARY = FileKind(with_fields("file_id file_name"), companion=True)
FEEDBACK = FileKind(with_fields("conversation_id rating"), companion=True)
FILE_NAMES = FileKind(lambda s: s.member.name == NAME_MAP and s.is_json, companion=True)


def read(export: Export) -> Iterator[Record]:
    yield from accounts_in(export.files(USER), "id", export)
    _warn_of_what_is_absent(export)
    assets = Assets(export, names=export.files(FILE_NAMES), library=export.files(LIBRARY))
    feedback = read_feedback(export, export.files(FEEDBACK))
    chat_files = export.files(CLASSIC_CHATS, SLIM_CHATS)
    yield from export.each(
        chat_files, read_conversation, assets, feedback, inside="conversations", deferred="mapping"
    )
    viewers = export.files(CLASSIC_VIEWER, SLIM_VIEWER)
    for record in viewer.unrepeated(viewers, chat_files, export):
        with export.guard():
            yield from list(read_conversation(viewer.unescaped(record), export, assets, feedback))
    yield from export.each(export.files(GROUP_CHATS), read_group_chat, assets, inside="chats")
    yield from export.each(export.files(CODEX), read_task)
    summaries = export.files(SUMMARIES)
    yield from export.each(summaries, lambda record, _: read_summaries(record), kind="memories")
    for member in export.files(LIBRARY):
        export.at(member)
    yield from assets.unreferenced(chat_files + viewers)


def _warn_of_what_is_absent(export: Export) -> None:
    sent = {member.name for member in export.members}
    for manifest in export.records(*export.files(MANIFEST), kind="manifests"):
        paths = take.texts(peek.object(manifest, "logical_files", "conversations.json"), "files")
        paths += [peek.text(file, "path") for file in peek.objects(manifest, "export_files")]
        absent = {path.rpartition("/")[2] for path in paths} - sent
        for shard in sorted(filter(_SHARD.fullmatch, absent)):
            export.warn(PART_MISSING, f"The manifest lists {shard}, which was not sent.")


IMPORTER = Importer(
    provider="chatgpt",
    name="ChatGPT",
    how_to_export=(
        "In ChatGPT, open Settings, then Data controls, then Export data. The e-mail can take "
        "up to 7 days, and its link is good for 24 hours. Download the ZIP, and send it "
        "unchanged. A download from OpenAI's Privacy Portal works too. Business and Enterprise "
        "accounts have no such export."
    ),
    keeps=(
        "Every chat with its edits and retries, reasoning, sources, voice transcripts, Canvas "
        "documents, group chats, Codex tasks, and attached and generated files. Custom "
        "instructions and saved memories, wherever the export shows them."
    ),
    lacks=(
        "The full list of saved memories: ask ChatGPT to list them, and send its answer too. "
        "Some attached files. Since mid-2026, also tool output and custom instructions, so an "
        "older export is worth keeping. Who said what in a group chat: all its members "
        "have the role of the user."
    ),
    # Group chats stand first, so that they never decide which generation an export is of.
    generations=[GROUPS, CLASSIC, SLIM],
    kinds=(
        *(CLASSIC_CHATS, SLIM_CHATS, CLASSIC_VIEWER, SLIM_VIEWER, GROUP_CHATS, CODEX, SUMMARIES),
        *(USER, MANIFEST, LIBRARY, FEEDBACK, FILE_NAMES),
    ),
    read=read,
    stores=is_asset,
)
