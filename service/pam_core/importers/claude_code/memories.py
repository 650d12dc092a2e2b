"""CLAUDE.md and rules, which the person writes, and `memory/`, which Claude Code writes."""

import re
from collections.abc import Collection, Iterator

from pam_core.importer_kit import Export, ImportedMemory, Sample, Snapshot
from pam_core.importer_kit.fields import Fields, leftovers, take
from pam_core.importer_kit.memory_text import split_entries
from pam_core.importer_kit.memory_text.notes import split_front_matter
from pam_core.importer_kit.program_folder import location
from pam_core.sources import Member
from pam_schemas.documents import MemoryType

_TYPES: dict[str, MemoryType] = {
    "user": "identity",
    "feedback": "instruction",
    "project": "project",
    "reference": "context",
}
_INDEX = "MEMORY.md"
_TYPE_PREFIX = re.compile(f"^({'|'.join(_TYPES)})[-_]")
_LONGEST_NAME = 120  # characters
_PROJECT_MEMORY = re.compile(r"/projects/([^/]+)/memory/")
_RULES = re.compile(r"(/(\.|dot.)?claude|^/[^./][^/]*|^)/rules/")
_INDEX_LINE = re.compile(r"^[-*+ \t]*+(\[[^\[\]\n]*+\]\(([^()\n]++)\).*+)", re.MULTILINE)


def is_instructions(sample: Sample) -> bool:
    name = sample.member.name
    is_rule = name.endswith(".md") and bool(_RULES.search(location(sample.member)))
    return is_rule or name in ("CLAUDE.md", "CLAUDE.local.md")


def is_memory(sample: Sample) -> bool:
    member = sample.member
    if not member.name.endswith(".md"):
        return False
    if _PROJECT_MEMORY.search(location(member)):
        return True
    if member.folder and not may_be_memory(sample):
        return False
    header = split_front_matter(sample.text)[0]
    return header.get("type") in _TYPES and "name" in header and "description" in header


def may_be_memory(sample: Sample) -> bool:
    member = sample.member
    in_folder = member.name.endswith(".md") and f"/{member.folder}".endswith("/memory")
    return in_folder or (member.name == _INDEX and not member.folder)


def read_memories(members: list[Member], export: Export) -> Iterator[ImportedMemory]:
    sent = {(member.origin, member.path) for member in members}
    for member in members:
        header, body = split_front_matter(export.read_text(member))
        project = _PROJECT_MEMORY.search(location(member))
        raw = {"file": member.name, "project": project and project[1]}
        is_one_memory, snapshot = header and member.name != _INDEX, Snapshot.of_file(member)
        if project:
            snapshot.scope = f"{project[1]}/{member.name}"
            snapshot.kind = "text" if is_one_memory else "list"
        if is_one_memory:
            yield _whole_file(header, body, raw, snapshot)
            continue
        index_lines = {
            line[1].strip()
            for line in _INDEX_LINE.finditer(body)
            if (member.origin, f"{member.folder}/{line[2].removeprefix('./')}".lstrip("/")) in sent
        }
        for entry in split_entries(body, export):
            if _only_points(entry.text, index_lines):
                export.skip("memories", "it only points to a memory file")
            else:
                details = leftovers(raw | entry.raw)
                yield ImportedMemory(
                    entry.text, entry.type("context"), raw=details, snapshot=snapshot
                )


def _only_points(text: str, index_lines: Collection[str]) -> bool:
    """An entry may begin with the words of the heading or item that it stands under."""
    return all(line[max(line.find("["), 0) :] in index_lines for line in text.splitlines())


def _whole_file(header: Fields, body: str, raw: Fields, snapshot: Snapshot) -> ImportedMemory:
    description = take.text(header, "description")
    return ImportedMemory(
        _named(body.strip() or description, header),
        _TYPES.get(header.get("type", ""), "context"),
        updated=take.time(header, "modified"),
        chat_id=header.get("originSessionId"),
        summary=description if body.strip() else None,
        raw=leftovers({**header, **raw}),
        snapshot=snapshot,
    )


def _named(text: str, header: Fields) -> str:
    """The name may be all that says whom or what the text is about."""
    name = header.get("name", "")[:_LONGEST_NAME]
    if " " not in name:
        name = re.sub("[-_]", " ", _TYPE_PREFIX.sub("", name))
    if not text or name in _TYPES or f" {name.lower()} " in f" {' '.join(text.lower().split())} ":
        return text
    return f"{name[:1].upper()}{name[1:]}: {text}" if name else text
