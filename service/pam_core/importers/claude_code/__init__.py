"""Claude Code: the folder `~/.claude`, with a log of JSON Lines for each session and subagent."""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, FileKind, Importer, Record, Sample
from pam_core.importer_kit.memory_text.notes import read_instructions
from pam_core.importer_kit.program_folder import ProgramFolder, location
from pam_core.importers.claude_code import memories
from pam_core.importers.claude_code.conversations import build_chat
from pam_core.importers.claude_code.messages import ToolResults
from pam_core.importers.claude_code.sessions import Sessions
from pam_schemas.catalogue import Generation

SESSIONS = Generation("claude-code-importer/2026.07", "Sessions of versions 1 and 2", "files")

_SESSION = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_FOLDER = ProgramFolder(
    name=".claude",
    telltale=re.compile(
        rf"(projects/[^/]+/)?{_SESSION}\.jsonl|projects/[^/]+/memory/"
        r"|shell-snapshots/|plugins/marketplaces/|statsig/"
    ),
    wanted=re.compile(
        r"CLAUDE(\.local)?\.md|rules/.+\.md|projects/.+\.jsonl(\.gz|\.zst)?"
        r"|projects/[^/]+/memory/.+\.md|projects/.+/tool-results/.+"
        rf"|memory/.+\.md|([^/]+/)?{_SESSION}\.jsonl"
    ),
    private=re.compile(
        r"(backups|cache|debug|file-history|ide|paste-cache|plugins|session-env|shell-snapshots"
        r"|skills|statsig|worktrees)/"
        r"|(\.credentials|\.claude|\.mcp|(remote-)?settings[\w.-]*)\.json[^/]*$"
        r"|(history\.jsonl|\.env|snapshot-[^/]*\.sh)$"
    ),
)
_TRANSCRIPT_PATH = re.compile(rf"/projects/[^/]+/{_SESSION}\.jsonl$")
_TOOL_RESULT_PATH = re.compile(rf"/({_SESSION}|projects/[^/]+/[^/]+)/tool-results/")


def _is_transcript(sample: Sample) -> bool:
    if sample.has("sessionId", "uuid", "parentUuid"):
        return not sample.has("message.parts")  # Other programs have borrowed these names.
    # Some logs hold nothing but bookkeeping, or begin with a great deal of it.
    return (
        sample.has("type", "leafUuid")
        or sample.has("type", "messageId", "snapshot")
        or bool(_TRANSCRIPT_PATH.search(location(sample.member)) and sample.glance)
    )


TOOL_RESULT = FileKind(lambda sample: bool(_TOOL_RESULT_PATH.search(location(sample.member))))
TRANSCRIPT = FileKind(_is_transcript, SESSIONS)
INSTRUCTIONS = FileKind(
    lambda sample: memories.is_instructions(sample) and _FOLDER.is_meant(sample.member)
)
OTHER_INSTRUCTIONS = FileKind(memories.is_instructions, companion=True)
MEMORY = FileKind(memories.is_memory)
OTHER_MEMORY = FileKind(memories.may_be_memory, companion=True)


def read(export: Export) -> Iterator[Record]:
    results = ToolResults(export.files(TOOL_RESULT), export)
    sessions = Sessions(export.files(TRANSCRIPT), export)

    def read_session(session_id: str) -> Iterator[Record]:
        with export.guard():
            if chat := build_chat(sessions.by_id[session_id], sessions, results, export):
                yield chat

    yield from export.in_parallel(sessions.by_id, read_session, lambda s: sessions.by_id[s].size)
    yield from results.unread()
    instructions = export.files(INSTRUCTIONS, OTHER_INSTRUCTIONS)
    yield from read_instructions(instructions, export, has_front_matter=True)
    yield from memories.read_memories(export.files(MEMORY, OTHER_MEMORY), export)


IMPORTER = Importer(
    provider="claude-code",
    name="Claude Code",
    how_to_export=(
        "Zip `projects`, `rules` and `CLAUDE.md` from the folder `.claude` in your home "
        "folder, or send single .jsonl sessions. The whole folder works too: its credentials, "
        "settings and plugins are left alone. Transcripts hold any secret that a tool printed."
    ),
    keeps=(
        "Sessions and their subagents, with rewinds, reasoning, tool calls, tool output and "
        "pictures. CLAUDE.md, rules and memory files. What a fork repeats is kept once."
    ),
    lacks=(
        "Sessions that Claude Code has deleted, by default after 30 days, and each "
        "repository's CLAUDE.md unless you send it too."
    ),
    generations=[SESSIONS],
    kinds=(TOOL_RESULT, TRANSCRIPT, INSTRUCTIONS, MEMORY, OTHER_INSTRUCTIONS, OTHER_MEMORY),
    read=read,
    may_hold_secrets=True,
    withholds=_FOLDER.withheld,
    unites_copies=True,
)
