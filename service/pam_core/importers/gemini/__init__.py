"""Google Gemini: the activity log from Takeout, Gems, and the history of Gemini in Workspace."""

from collections.abc import Iterator

from pam_core.errors import ExportEmpty, ExportUnrecognised
from pam_core.importer_kit import Export, File, FileKind, Importer, Record
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN, PART_MISSING
from pam_core.importers.gemini import gems, logs, workspace
from pam_core.importers.gemini.chats import Chats
from pam_core.importers.gemini.files import StoredFiles, is_stored
from pam_schemas.catalogue import Generation

MAPPING = Generation(
    "gemini-importer/2026.02", "Activity log as PAM's provider mapping describes it", "reports"
)
NO_CHAT_IDS = Generation(
    "gemini-importer/2026.03", "Activity log in JSON or HTML, without chat ids", "files"
)
WORKSPACE = Generation("gemini-importer/2026.04", "History of Gemini in Workspace", "reports")
CHAT_IDS = Generation(
    "gemini-importer/2026.08", "Activity log in JSON or HTML, with chat ids", "files"
)

MAPPED_LOG = FileKind(logs.follows_the_mapping, MAPPING)
LOG_WITH_IDS = FileKind(logs.has_chat_ids, CHAT_IDS)
LOG_WITHOUT_IDS = FileKind(logs.is_log, NO_CHAT_IDS)
WORKSPACE_CHAT = FileKind(with_fields("conversation_turns"), WORKSPACE)
SCHEDULED_ACTIONS = FileKind(gems.is_scheduled_actions)
GEMS = FileKind(gems.is_gems)

_HOW_TO_EXPORT = (
    'At takeout.google.com, choose "Deselect all" and tick "My Activity". Under "All activity '
    'data included", keep only "Gemini Apps". The product named "Gemini" holds your Gems and no '
    "chats; tick it as well to keep them. Send the download, or all of its parts together."
)


def read(export: Export) -> Iterator[Record]:
    # Where logs overlap the first is believed, so those that say the most come first.
    all_logs = [
        log
        for kind in (LOG_WITH_IDS, MAPPED_LOG, LOG_WITHOUT_IDS)
        for log in logs.json_first(export.files(kind))
    ]
    histories = export.files(WORKSPACE_CHAT)
    files = StoredFiles(export.members, beside=all_logs + histories)
    chats = Chats(export, all_logs, files)
    for number in range(len(all_logs)):
        chats.collect(number)
    yield from chats
    yield from export.each(histories, workspace.read_chat, files)
    yield from files
    yield from _read_gemini_product(export, has_chats=bool(all_logs or histories))
    if all_logs and not chats.saw_gemini:
        found = "The upload holds Google's activity log of another product, not of Gemini."
        export.advise(ExportUnrecognised(f"{found} {_HOW_TO_EXPORT}"))


def _read_gemini_product(export: Export, has_chats: bool) -> Iterator[Record]:
    for member in export.files(GEMS):
        yield from gems.read_gems(export, member)
    for member in export.files(SCHEDULED_ACTIONS):
        if not gems.BLANK.fullmatch(export.read_text(member)):
            export.warn(CONTENT_UNKNOWN, "Scheduled actions are carried as an attachment, unread.")
            yield File(name=member.name, member=member)
    if not has_chats:
        found = 'The upload holds the Takeout product "Gemini", which has no chats.'
        export.warn(PART_MISSING, found, _HOW_TO_EXPORT)
        export.advise(ExportEmpty(f"{found} It has no Gems to keep either. {_HOW_TO_EXPORT}"))


IMPORTER = Importer(
    provider="gemini",
    name="Google Gemini",
    how_to_export=_HOW_TO_EXPORT,
    keeps=(
        "Prompts and replies in any language, other drafts of a reply, Canvas documents, "
        "uploaded files, generated pictures, and chats from Gemini in Workspace. "
        "The instructions of your Gems become memories."
    ),
    lacks=(
        "Saved memories, model names, the files of Gems, and chat titles: the first prompt "
        "serves as one. Older exports do not say which chat a prompt belongs to, so prompts "
        "are grouped by time; a new export repairs that."
    ),
    generations=[MAPPING, NO_CHAT_IDS, WORKSPACE, CHAT_IDS],
    kinds=(MAPPED_LOG, LOG_WITH_IDS, LOG_WITHOUT_IDS, WORKSPACE_CHAT, SCHEDULED_ACTIONS, GEMS),
    read=read,
    stores=is_stored,
)
