"""Claude's data export.

It comes as one ZIP, or as a list of links and one ZIP for each category. A team's export holds
many people, so every record names its account.
"""

import re
from collections import Counter
from collections.abc import Iterator

from pam_core.errors import ExportIncomplete
from pam_core.importer_kit import Export, FileKind, Importer, Record, Sample
from pam_core.importer_kit.content import accounts_in
from pam_core.importer_kit.fields import peek
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.warnings import PART_MISSING, UPLOAD_UNREAD
from pam_core.importers.claude.blocks import Artifacts, is_artifact_file
from pam_core.importers.claude.conversations import read_conversation, read_design_chat
from pam_core.importers.claude.memories import Projects, read_memories
from pam_core.sources import Member
from pam_schemas.catalogue import Generation

_PART_NAME = re.compile(r"[\w-]{1,80}\.zip")
_MOST_NAMED = 20
TEXT_ONLY = Generation(
    "claude-importer/2024.10", "Messages as plain text, with artifacts inline", "files"
)
WEB_APP = Generation("claude-importer/2024.11", "One chat, saved from the web app", "files")
BLOCKS = Generation(
    "claude-importer/2025.02", "Messages as blocks of text, thinking and tool use", "files"
)
BRANCHING = Generation(
    "claude-importer/2026.05",
    "Messages that name their parent, in one ZIP with folders or in one ZIP for each category",
    "files",
)


def _chats_with(fields: str, generation: Generation) -> FileKind:
    return FileKind(with_fields(f"chat_messages {fields}", maybe_in="conversations"), generation)


def _is_design_chat(sample: Sample) -> bool:
    filed = sample.member.folder.endswith("design_chats")
    telling = ("project", "messages.content.contentBlocks", "messages.content.authorAccountUuid")
    return sample.has("messages") and (
        filed or (sample.has("uuid") and any(map(sample.has, telling)))
    )


def _is_project(sample: Sample) -> bool:
    fields = ("is_starter_project", "prompt_template", "docs")
    return (sample.has("uuid") or sample.has("creator.uuid")) and any(map(sample.has, fields))


CHATS = (
    _chats_with("current_leaf_message_uuid", WEB_APP),
    _chats_with("chat_messages.parent_message_uuid", BRANCHING),
    _chats_with("chat_messages.content", BLOCKS),
    _chats_with("", TEXT_ONLY),
)
DESIGN_CHATS = FileKind(_is_design_chat, BRANCHING)
MEMORIES = FileKind(with_fields("conversations_memory", "project_memories", "memory_files"))
PROJECTS = FileKind(_is_project)
ARTIFACT = FileKind(with_fields("active_version", "id owner_account"))
MANIFEST = FileKind(with_fields("data_files.export_url", "data_files.category"))
CODE_SESSIONS = FileKind(with_fields("claude_code_cloud"))
USERS = FileKind(with_fields("uuid email_address", "uuid full_name"), companion=True)

_CATEGORIES = {
    "conversations": CHATS,
    "design_chats": (DESIGN_CHATS,),
    "memories": (MEMORIES,),
    "projects": (PROJECTS,),
    "frames": (ARTIFACT,),
    "claude_code_cloud": (CODE_SESSIONS,),
    "light_metadata": (USERS,),
}


def read(export: Export) -> Iterator[Record]:
    yield from accounts_in(export.files(USERS), "uuid", export)
    if manifests := export.files(MANIFEST):
        _check_parts(export, manifests)
    projects = Projects(export)
    for project in export.records(*export.files(PROJECTS), kind="projects"):
        with export.guard("projects"):
            yield from list(projects.read(project))
    yield from export.each(export.files(MEMORIES), read_memories, projects, kind="memories")

    artifacts = Artifacts(export, export.files(ARTIFACT))
    chats = export.files(*CHATS)
    yield from export.each(chats, read_conversation, artifacts, inside="conversations")
    yield from export.each(export.files(DESIGN_CHATS), read_design_chat, projects)
    yield from artifacts.files()
    _skip_code_sessions(export)


def _check_parts(export: Export, manifests: list[Member]) -> None:
    """Warn of missing parts. A manifest's links are secret, so only the names are read."""
    listed = {
        name: peek.text(part, "category")
        for manifest in export.records(*manifests, kind="manifests")
        for part in peek.objects(manifest, "data_files")
        if _PART_NAME.fullmatch(name := peek.text(part, "filename"))
    }
    # A part may be a ZIP or a folder, and under another name it can still be counted.
    names = {
        step.removesuffix(".zip")
        for member in export.members
        for step in f"{member.origin.name}/{member.folder}".split("/")
    }
    found = {
        name: len({(m.origin, m.folder.partition("artifacts/")[0]) for m in export.files(*kinds)})
        for name, kinds in _CATEGORIES.items()
    }
    wanted = Counter(listed.values())
    missing = [
        name
        for name, category in listed.items()
        if name.removesuffix(".zip") not in names and found.get(category, 0) < wanted[category]
    ]
    for name in missing:
        export.warn(PART_MISSING, f"The manifest lists {name}, which was not sent.")
    if missing or not listed:
        export.advise(
            ExportIncomplete(
                "This is Claude's list of download links, which holds no chats. Open each link in "
                "it while logged in to Claude, and send the ZIP files together: "
                f"{', '.join(missing[:_MOST_NAMED]) or 'one for each link'}. The links work once "
                "and last 24 hours; after that, export again."
            )
        )


def _skip_code_sessions(export: Export) -> None:
    """Their records have no known shape, so neither their text nor their owner can be told."""
    kind, key = "Claude Code records", "claude_code_cloud"
    for member in export.files(CODE_SESSIONS):
        records = export.records(member, kind=kind, inside=key)
        if count := sum(key in export.place.path for _ in records):
            export.at(member)
            export.skip(kind, "their format is not known", count)
            hint = "Keep the export for them."
            export.warn(UPLOAD_UNREAD, "Claude Code sessions are not converted.", hint)


IMPORTER = Importer(
    provider="claude",
    name="Claude",
    how_to_export=(
        "In Claude on the web or the desktop (the mobile apps cannot export), open Settings, "
        "then Privacy, then Export data, and follow the link in the e-mail you receive. If it "
        "gives you a ZIP, send that. If it gives you a small manifest file, open the links in "
        "it within a day, and send all the ZIPs together. On a Team or Enterprise plan, only "
        "the Primary Owner can export."
    ),
    keeps=(
        "Every chat with its edits and retries, thinking, tool use, sources, artifacts and the "
        "text of attached documents. Design chats, Claude's memory, and each project's "
        "instructions and documents."
    ),
    lacks=(
        "Pictures and the original files that you attached, which model answered, and which "
        "project a chat belongs to. Claude Code sessions are not converted."
    ),
    generations=[TEXT_ONLY, WEB_APP, BLOCKS, BRANCHING],
    kinds=(*CHATS, DESIGN_CHATS, MEMORIES, PROJECTS, ARTIFACT, MANIFEST, CODE_SESSIONS, USERS),
    read=read,
    stores=is_artifact_file,
    holds_teams=True,
)
