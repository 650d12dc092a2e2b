"""Perplexity: threads of entries, and a workbook that holds the memories.

Beside the official export there are two shapes that a browser extension writes.
"""

from collections.abc import Iterator

from pam_core.importer_kit import Export, FileKind, Importer, Record
from pam_core.importer_kit.importer import with_fields
from pam_core.importers.perplexity import workbook
from pam_core.importers.perplexity.threads import read_answers, read_thread
from pam_schemas.catalogue import Generation

ANSWERS = Generation(
    "perplexity-extension-importer/2026.01",
    "A browser extension's file of questions, answers and sources",
    "reports",
)
BLOCKS = Generation(
    "perplexity-extension-importer/2026.02",
    "A browser extension's file of one thread, with answers in blocks",
    "reports",
)
WORKBOOK = Generation(
    "perplexity-importer/2026.03", "The official data export as one workbook", "reports"
)
OFFICIAL = Generation(
    "perplexity-importer/2026.09",
    "The official data export: threads in JSON, and memories in a workbook",
    "reports",
)


_has_threads = with_fields("context_title", "entries.entry_uuid", maybe_in="conversations")
_ANSWER_SIGNS = (
    "conversations.query conversations.answer",
    "uuid query answer",
    "metadata conversations.uuid conversations.query",
)

OFFICIAL_FILE = FileKind(
    lambda s: _has_threads(s) or s.has("conversations.context_uuid", "conversations.entries"),
    OFFICIAL,
)
ANSWERS_FILE = FileKind(with_fields(*_ANSWER_SIGNS), ANSWERS)
BLOCKS_FILE = FileKind(with_fields("entries.query_str", "entries.blocks.markdown_block"), BLOCKS)
THREAD_WORKBOOK = FileKind(workbook.has_threads, WORKBOOK)
MEMORY_WORKBOOK = FileKind(workbook.has_memories, OFFICIAL)


def read(export: Export) -> Iterator[Record]:
    # Memories come first, since their rows name the account.
    for member in export.files(MEMORY_WORKBOOK) + export.files(THREAD_WORKBOOK):
        yield from workbook.read_workbook(member, export)
    yield from export.each(export.files(OFFICIAL_FILE), read_thread, inside="conversations")
    yield from export.each(export.files(ANSWERS_FILE), read_answers)
    yield from export.each(export.files(BLOCKS_FILE), read_thread)


IMPORTER = Importer(
    provider="perplexity",
    name="Perplexity",
    how_to_export=(
        "Ask Perplexity for a copy of your data, through your account's settings or its "
        "support, and send the ZIP as it is. Threads that a browser extension saved as "
        "perplexity_….json files work too."
    ),
    keeps=(
        "Every question and answer, and the sources if a browser extension saved them. From "
        "the workbook: memories, your profile and instructions, and the descriptions of "
        "collections."
    ),
    lacks=(
        "The official export has no files, no models and no sources behind marks such as "
        "[1]. Deleted and forgotten memories are left out."
    ),
    generations=[ANSWERS, BLOCKS, WORKBOOK, OFFICIAL],
    kinds=(BLOCKS_FILE, OFFICIAL_FILE, ANSWERS_FILE, THREAD_WORKBOOK, MEMORY_WORKBOOK),
    read=read,
)
