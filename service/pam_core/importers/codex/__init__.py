"""Codex CLI: the folder `~/.codex`, with a log of JSON Lines, a "rollout", for each thread."""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, FileKind, Importer, Record, Sample
from pam_core.importer_kit.memory_text.notes import read_instructions
from pam_core.importer_kit.program_folder import ProgramFolder
from pam_core.importers.codex import memories
from pam_core.importers.codex.conversations import read_thread
from pam_core.importers.codex.threads import Threads
from pam_schemas.catalogue import Generation

BARE = Generation("codex-importer/2025.08", "A header, then items without times", "reports")
TIMED = Generation("codex-importer/2025.09", "Timed items among events", "files")
NUMBERED = Generation(
    "codex-importer/2026.08",
    "Numbered lines, compressed logs, and history that lies in another log",
    "reports",
)

_FOLDER = ProgramFolder(
    name=".codex",
    telltale=re.compile(
        r"(sessions/\d{4}/\d\d/\d\d/|archived_sessions/)?rollout-[^/]*\.jsonl"
        r"|session_index\.jsonl$|memories/memory_summary\.md$|shell_snapshots/"
    ),
    wanted=re.compile(
        r"(archived_)?sessions/.+\.jsonl(\.gz|\.zst)?|AGENTS(\.override)?\.md|session_index\.jsonl"
        r"|memories/(memory_summary|MEMORY)\.md"
    ),
    private=re.compile(
        r"(\.tmp|cache|log|plugins|secrets|shell_snapshots|skills|tmp|vendor_imports|worktrees)/"
        r"|memories/(?!(memory_summary|MEMORY)\.md$)"
        r"|(auth\.json|\.credentials\.json|\.env|history\.jsonl|raw_memories\.md)$"
        r"|[^/]*\.(toml|sh|sqlite)[^/]*$"
    ),
)


def _is_timed(sample: Sample) -> bool:
    return sample.has("type", "payload") and (
        '"session_meta"' in sample.text or '"response_item"' in sample.text
    )


def _is_bare(sample: Sample) -> bool:
    return sample.has("id", "timestamp") and (
        sample.has("record_type")
        or sample.member.name.startswith("rollout-")
        or (sample.has("type", "role") and '"input_text"' in sample.text)
    )


def _is_instructions(sample: Sample) -> bool:
    return sample.member.name in ("AGENTS.md", "AGENTS.override.md")


ROLLOUTS = (
    FileKind(lambda sample: sample.has("ordinal") and _is_timed(sample), NUMBERED),
    FileKind(_is_timed, TIMED),
    FileKind(_is_bare, BARE),
)
TITLES = FileKind(lambda sample: sample.has("id", "thread_name"), companion=True)
INSTRUCTIONS = FileKind(lambda sample: _is_instructions(sample) and _FOLDER.is_meant(sample.member))
OTHER_INSTRUCTIONS = FileKind(_is_instructions, companion=True)
MEMORY = FileKind(lambda sample: memories.is_memory(sample, _FOLDER.holds(sample.member)))
OTHER_MEMORY = FileKind(lambda sample: memories.is_memory(sample, True), companion=True)


def read(export: Export) -> Iterator[Record]:
    threads = Threads(export.files(*ROLLOUTS), export.files(TITLES), export)

    def read_family(family: str) -> Iterator[Record]:
        for thread in threads.families[family]:
            with export.guard():
                if chat := read_thread(thread, threads, export):
                    yield chat

    yield from export.in_parallel(threads.families, read_family, threads.size_of)
    instructions = export.files(INSTRUCTIONS, OTHER_INSTRUCTIONS)
    yield from read_instructions(instructions, export, has_front_matter=False)
    for member in export.files(MEMORY, OTHER_MEMORY):
        yield from memories.read_memories(member, export)


IMPORTER = Importer(
    provider="codex",
    name="Codex CLI",
    how_to_export=(
        "Zip `sessions`, `archived_sessions`, `memories`, `session_index.jsonl` and "
        "`AGENTS.md` from the folder `.codex` in your home folder, or send single rollout "
        "files, compressed or not. The whole folder works too: its credentials, settings and "
        "plugins are left alone. Transcripts hold any secret that a tool printed."
    ),
    keeps=(
        "Threads and their subagents, with undone turns, summaries of reasoning, plans, tool "
        "calls, tool output and pictures. AGENTS.md and memories. What a fork repeats is kept "
        "once."
    ),
    lacks=(
        "The reasoning itself, which is encrypted, and each repository's AGENTS.md unless you "
        "send it too."
    ),
    generations=[BARE, TIMED, NUMBERED],
    kinds=(*ROLLOUTS, INSTRUCTIONS, MEMORY, TITLES, OTHER_INSTRUCTIONS, OTHER_MEMORY),
    read=read,
    may_hold_secrets=True,
    withholds=_FOLDER.withheld,
    unites_copies=True,
)
