"""The Markdown files in which OpenClaw, Hermes and Gemini CLI keep what they remember."""

import re
from collections.abc import Iterator
from functools import partial
from operator import attrgetter

from pam_core.importer_kit import Export, FileKind, ImportedMemory, Importer, Snapshot
from pam_core.importer_kit.importer import Picks
from pam_core.importer_kit.memory_text import Entry, read_blocks, split_entries
from pam_core.importer_kit.memory_text.notes import read_note
from pam_core.importer_kit.program_folder import location
from pam_core.importer_kit.timestamps import parse_time
from pam_core.sources import Member
from pam_schemas.catalogue import Generation
from pam_schemas.documents import MemoryType

FILES = Generation("memory-files-importer/2026.12", "Markdown, or entries parted by §", "files")

# While it "dreams", OpenClaw lists what it might remember, in these folders or in a daily note.
_NOTE = r"memory/(?!\.dreams/|dreaming/)(?P<note>.+)"
_DREAM = re.compile(r"^## .*+\s*+<!-- openclaw:dreaming:.*+(?:\n(?!#{1,2} |<!--).*+)*+", re.M)
_PATH = re.compile(rf"(?P<top>.*?/)((memories/)?(MEMORY|USER|GEMINI)|{_NOTE})\.md")
# These folders hold other people's examples, under the same names.
_INSTALLED = re.compile(r"/(skills|extensions|plugins|node_modules|templates|hermes-agent)/")
_FOLDERS = {
    "openclaw": re.compile(r"(?<![a-z])(openclaw|clawd(bot)?|moltbot)(?![a-z])", re.IGNORECASE),
    "hermes": re.compile(r"(?<![a-z])hermes(?![a-z])", re.IGNORECASE),
    "gemini-cli": re.compile(r"/(\.|dot.?)gemini/"),
}
# OpenClaw and Hermes both have this file. It and its neighbours describe the agent.
_PERSONA = "SOUL.md"
_OF_THE_AGENT = re.compile(r"(SOUL|AGENTS|IDENTITY|TOOLS|HEARTBEAT|BOOT(STRAP)?)\.md|\.env")
# OpenClaw's USER.md begins as a form, and its advice mostly stays in the file.
_TEMPLATE = re.compile(
    r"[\W_]*+(Learn about the person you|What do they care about\?|The more you know, the better"
    r"|Store stable user preferences|Use one directive per entry|md\n|Begin each directive with"
    r"|Record the observation date|Keep only current directives|When a preference changes, "
    r"|Keep stable communication style|Save this file at the workspace|Replace the example below"
    r"|Prefer \.\.\.$|Agent workspace\])"
)
# On `/new`, OpenClaw saves the last messages of both speakers among the notes.
_TRANSCRIPT = re.compile(r"# Session: .*+\s++- \*\*Session Key")
_BLANK_FIELD = re.compile(r"\*\*[^*:]++:\*\*[\W_]*+(optional[\W_]*+)?")
_COMMENT = re.compile(r"<!--(?! observed:)(?:(?!<!--).)*?-->", re.DOTALL)
_OBSERVED = re.compile(r"<!-- observed: (\S++) \| status: (\w++)")
_SAVED_BY_GEMINI = re.compile(r"^## Gemini Added Memories", re.MULTILINE)
_USUAL_TYPES: dict[str, MemoryType] = {"USER.md": "identity", "GEMINI.md": "instruction"}


def _pick(files: list[Member], sent: list[Member], writer: str | None) -> Picks:
    paths = {location(member) for member in sent}
    is_alone = not any(path.endswith((".json", ".jsonl", ".html", ".csv")) for path in paths)
    for member in files:
        found = _PATH.fullmatch(location(member))
        if not found or _INSTALLED.search(top := found["top"]):
            continue
        program = next((name for name, folder in _FOLDERS.items() if folder.search(top)), None)
        if not program and top + _PERSONA in paths:
            program = "hermes" if found[3] else "openclaw"
        if program or is_alone or top.count("/") <= 2:
            yield member, program or writer or "other"


def _withholds(members: list[Member]) -> list[Member]:
    homes = {(member.origin, member.folder) for member in members if member.name == _PERSONA}
    return [m for m in members if (m.origin, m.folder) in homes and _OF_THE_AGENT.fullmatch(m.name)]


NOTES = FileKind(lambda sample: sample.member.name.endswith(".md") and bool(sample.glance), FILES)


def read(export: Export) -> Iterator[ImportedMemory]:
    days = {member: parse_time(member.name[:10]) for member in export.files(NOTES)}
    dated = sorted(filter(days.get, days), key=attrgetter("name"))
    last_days = {member.origin: days[member] for member in dated}
    for member, day in days.items():
        snapshot = Snapshot.of_file(member)
        snapshot.taken = last_days.get(member.origin)
        found = _PATH.fullmatch(location(member))
        is_topic = bool(found and found["note"])
        usual = _USUAL_TYPES.get(member.name, "context" if day else "fact")
        split = partial(_entries, member, export)
        for entry in read_note(member, export, split, is_topic=is_topic and not day):
            yield ImportedMemory(
                entry.text,
                entry.type("fact" if entry.heading in ("Facts", "Saved memories") else usual),
                entry.created or day,
                tags=[entry.heading],
                raw={"file": member.name, **entry.raw},
                snapshot=snapshot,
            )


def _entries(member: Member, export: Export, text: str) -> list[Entry]:
    if _TRANSCRIPT.match(text):
        export.skip("memories", "it is the transcript of a chat")
        return []
    text, dreams = _DREAM.subn("", text)
    export.skip("memories", "it is a draft that the program has not accepted", dreams)
    blocks = read_blocks(_SAVED_BY_GEMINI.sub("# Saved memories", _COMMENT.sub("", text)))
    # A title such as "USER.md - About Your Human" or "2026-03-01" is no subject.
    titles = (member.name[:10], "About the user")
    if blocks and blocks[0].level == 1 and blocks[0].text.startswith(titles):
        del blocks[0]
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        has_items = after is not None and after.indent > block.indent
        is_blank = block.listed and not has_items and _BLANK_FIELD.fullmatch(block.text)
        if is_blank or _TEMPLATE.match(block.text):
            block.skipped = "it is part of the program's template"
        elif after and (observed := _OBSERVED.match(block.text)):
            block.text, after.created = "", parse_time(observed[1])
            after.skipped = "" if observed[2] == "active" else "it is marked as superseded"
    return split_entries([block for block in blocks if block.text], export)


IMPORTER = Importer(
    provider=None,
    name="Memory files of OpenClaw, Hermes and Gemini CLI",
    how_to_export=(
        "Send `MEMORY.md`, `USER.md` and the folder `memory` from `~/.openclaw/workspace`, the "
        "folder `~/.hermes/memories`, or `~/.gemini/GEMINI.md`. Zip them in their folder, so "
        "that the memories name their program."
    ),
    keeps="Each entry as a memory, with the date of a daily note and the subject of any other.",
    lacks="Chats, and the files that describe the agent, such as `SOUL.md`.",
    generations=[FILES],
    kinds=(NOTES,),
    read=read,
    may_hold_secrets=True,
    withholds=_withholds,
    picks=_pick,
    platforms=tuple(_FOLDERS),
)
