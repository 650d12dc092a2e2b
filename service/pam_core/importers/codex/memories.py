"""AGENTS.md, which the person writes, and the two files in which Codex gathers its memories."""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, ImportedMemory, Sample, Snapshot
from pam_core.importer_kit.fields import Fields, leftovers
from pam_core.importer_kit.memory_text import split_entries
from pam_core.sources import Member
from pam_schemas.documents import MemoryType

_TYPES: dict[str, MemoryType] = {"user profile": "identity", "user preferences": "preference"}
_GROUP = "Task Group:"
# These say where to look, and tell nothing about the person.
_INDEX_SECTION = re.compile(r"what.s in memory|task \d", re.IGNORECASE)
_HEADING_OR_FENCE = re.compile(r"^(?:```|(#{1,2}) +(.+))", re.MULTILINE)
_VERSION = re.compile(r"\A\s*+v\d+[ \t]*\r?\n")
_GROUP_FIELD = re.compile(r"^(scope|applies_to):[ \t]*(.*)", re.MULTILINE)
_LONGEST_SCOPE = 120  # characters
_TASK_MARK = re.compile(r" ?\[Tasks? \d[\d,; Task–-]{0,80}\]")


def is_memory(sample: Sample, is_codex_folder: bool) -> bool:
    """Claude Code has a MEMORY.md too, in `memory/`, and people so name what they paste."""
    member = sample.member
    if member.name not in ("memory_summary.md", "MEMORY.md"):
        return False
    if is_codex_folder and f"/{member.folder}".endswith("/memories"):
        return True
    return bool(_VERSION.match(sample.glance)) or f"# {_GROUP}" in sample.glance


def read_memories(member: Member, export: Export) -> Iterator[ImportedMemory]:
    group: Fields = {}
    snapshot = Snapshot.of_file(member)
    for level, heading, body in _sections(_VERSION.sub("", export.read_text(member))):
        if level == 1:
            group = {}
        if heading.startswith(_GROUP):
            group = {"task_group": heading.removeprefix(_GROUP).strip()}
            group |= dict(_GROUP_FIELD.findall(body))
            body = _GROUP_FIELD.sub("", body)
        if _INDEX_SECTION.match(heading):
            export.skip("memories", "it is an index of past tasks")
            continue
        kind = _TYPES.get(heading.lower(), "context")
        scope = _scope(group)
        for entry in split_entries(_TASK_MARK.sub("", body), export):
            raw = leftovers({"file": member.name, "heading": heading, **group})
            yield ImportedMemory(
                scope + entry.text, kind, method="llm_inference", raw=raw, snapshot=snapshot
            )


def _scope(group: Fields) -> str:
    """What holds for one repository or kind of task would be untrue without saying so."""
    if not group:
        return ""
    limits = [group.get("scope", ""), group.get("applies_to", "").partition(";")[0]]
    said = "; ".join(limit.strip() for limit in limits if 0 < len(limit.strip()) <= _LONGEST_SCOPE)
    name = group["task_group"][:_LONGEST_SCOPE]
    return f"{name} ({said}): " if said else f"{name}: "


def _sections(text: str) -> Iterator[tuple[int, str, str]]:
    """The level, heading and body of each. Deeper headings stay in the body."""
    level, heading, start, in_fence = 0, "", 0, False
    for found in _HEADING_OR_FENCE.finditer(text):
        if not found[1]:
            in_fence = not in_fence
        elif not in_fence:
            yield level, heading, text[start : found.start()]
            level, heading, start = len(found[1]), found[2].strip(), found.end()
    yield level, heading, text[start:]
