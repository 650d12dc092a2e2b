"""Perplexity: threads of entries, and a workbook that holds the memories.

Beside the official export there are two shapes that a browser extension writes.
"""

from collections.abc import Iterator
from functools import partial

from pam_core.importer_kit import Export, FileKind, Importer, Record, Sample
from pam_core.importers.perplexity import workbook
from pam_core.importers.perplexity.threads import read_answers, read_thread
from pam_schemas.catalogue import Generation, ImporterInfo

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


def _is_official(sample: Sample) -> bool:
    return any(
        sample.has(path, maybe_in="conversations")
        for path in ("context_title", "entries.entry_uuid")
    ) or sample.has("conversations.context_uuid", "conversations.entries")


def _is_answers(sample: Sample) -> bool:
    return (
        sample.has("conversations.query", "conversations.answer")
        or sample.has("uuid", "query", "answer")
        or sample.has("metadata", "conversations.uuid", "conversations.query")
    )


def _is_blocks(sample: Sample) -> bool:
    return sample.has("entries.query_str") or sample.has("entries.blocks.markdown_block")


OFFICIAL_FILE = FileKind(_is_official, OFFICIAL)
ANSWERS_FILE = FileKind(_is_answers, ANSWERS)
BLOCKS_FILE = FileKind(_is_blocks, BLOCKS)
THREAD_WORKBOOK = FileKind(workbook.has_threads, WORKBOOK)
MEMORY_WORKBOOK = FileKind(workbook.has_memories, OFFICIAL)


def read(export: Export) -> Iterator[Record]:
    # Memories come first, since their rows name the account.
    for member in export.files(MEMORY_WORKBOOK) + export.files(THREAD_WORKBOOK):
        yield from workbook.read_workbook(member, export)
    thread = partial(read_thread, export=export)
    yield from export.each(export.files(OFFICIAL_FILE), thread, inside="conversations")
    yield from export.each(export.files(ANSWERS_FILE), partial(read_answers, export=export))
    yield from export.each(export.files(BLOCKS_FILE), thread)


IMPORTER = Importer(
    info=ImporterInfo(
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
    ),
    kinds=(BLOCKS_FILE, OFFICIAL_FILE, ANSWERS_FILE, THREAD_WORKBOOK, MEMORY_WORKBOOK),
    read=read,
)
