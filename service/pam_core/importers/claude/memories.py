"""Reads Claude's memory, and the projects whose texts are the user's standing context.

An account's memory is a summary, a summary for each project, and memory files.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from textwrap import shorten

from pam_core.importer_kit import Export, ImportedMemory, Snapshot
from pam_core.importer_kit.content import warn_if_renamed
from pam_core.importer_kit.fields import Fields, leftovers, peek, take
from pam_core.importer_kit.memory_text import (
    Block,
    Entry,
    read_blocks,
    split_entries,
    type_named_by,
)
from pam_core.importer_kit.memory_text.languages import ATTITUDES
from pam_core.importer_kit.memory_text.notes import (
    LONGEST_SUBJECT,
    split_front_matter,
    with_subject,
)
from pam_core.importer_kit.memory_text.wording import has_word, is_category, is_group, names_someone
from pam_core.importer_kit.timestamps import parse_time
from pam_core.reporting.rules import counted

_LONGEST_SUMMARY = 100  # characters, after the project's name
_STAMP = re.compile(
    r"data-(?:[0-9a-f-]{36}-(\d{10})-[0-9a-f]{8}|(\d{4}-\d\d-\d\d)-(\d\d)-(\d\d)-(\d\d))\b"
)
_TAG = re.compile(r"\[([a-z]{2,20})\]\s(\s*)")
_SOURCE = re.compile(r" ?\[s:([^\[\]]{1,200})\]")
_LONGEST_DESCRIPTION = 200
_OWNER = re.compile(r"\b(?!User)[A-Z][a-z]++['’]s\b")
_ABOUT_THE_USER = ("identity", "preference", "instruction")


def summary_within(project: str, text: str) -> str | None:
    """Names the project beside the content, which stays as it was written since ids rest on it."""
    opening = " ".join(text[: 2 * _LONGEST_SUMMARY].split())
    if len(opening) > _LONGEST_SUMMARY:
        opening = opening[:_LONGEST_SUMMARY].rsplit(" ", 1)[0] + "…"
    return f"{project}: {opening}" if project else None


class Projects:
    def __init__(self, export: Export) -> None:
        self._export = export
        # By project id, for the memories and design chats that name a project.
        self.names: dict[str, str] = {}
        self.owners: dict[str, str | None] = {}

    def read(self, project: Fields) -> Iterator[ImportedMemory]:
        project_id, name = peek.text(project, "uuid"), peek.text(project, "name")
        account = take.id(take.object(project, "creator"), "uuid")
        if project_id:
            self.names[project_id], self.owners[project_id] = name, account
        if project.get("is_starter_project") is True:
            self._export.skip("projects", "it is the provider's example")
            return
        fields = ("description", "prompt_template", "docs")
        warn_if_renamed(project, self._export, *fields, beside="name")
        created, updated = take.time(project, "created_at"), take.time(project, "updated_at")
        description, prompt = (
            take.text(project, "description"),
            take.text(project, "prompt_template"),
        )
        facts = [
            ImportedMemory(description, "project", created, updated, summary=name),
            ImportedMemory(
                prompt, "instruction", created, updated, summary=summary_within(name, prompt)
            ),
        ]
        facts = [fact for fact in facts if fact.content.strip()]
        for fact in facts if project_id else ():
            scope = f"{fact.type} of {project_id}"
            fact.snapshot = Snapshot(scope, "text", modified=_exported(self._export))
        for doc in take.objects(project, "docs"):
            warn_if_renamed(doc, self._export, "content", beside="filename")
            text, time = take.text(doc, "content"), take.time(doc, "created_at") or created
            summary = peek.text(doc, "filename")
            facts.append(ImportedMemory(text, "context", time, summary=summary, raw=leftovers(doc)))
        if not facts:
            self._export.skip("projects", "it has no description, instructions or documents")
        for fact in facts:
            fact.account, fact.tags, fact.method = account, [name], "explicit_user_input"
            fact.raw["project"] = leftovers(project)
            yield fact


def read_memories(record: Fields, export: Export, projects: Projects) -> Iterator[ImportedMemory]:
    account = take.id(record, "account_uuid")
    facts = list(_in_summary(take.text(record, "conversations_memory"), export))
    # Where memory files have taken the summary's place, an older export's summary is outdated.
    summary = None if facts else Snapshot("summary", modified=_exported(export))
    by_project = peek.object(record, "project_memories")
    for project_id in list(by_project):
        entries = _in_summary(take.text(by_project, project_id), export, project_id)
        facts += [_of_project(fact, project_id, projects) for fact in entries]
    for file in take.objects(record, "memory_files"):
        facts += _in_file(file, export, projects, summary)
    rest = leftovers(record).values()
    if unread := sum(isinstance(value, dict | list) or " " in str(value) for value in rest):
        problem = f"The memory has {counted(unread, 'field')} of an unknown shape."
        export.skip_unreadable("memories", problem, unread)
    for fact in facts:
        fact.account = account
        yield fact


def _in_summary(markdown: str, export: Export, project_id: str = "") -> Iterator[ImportedMemory]:
    snapshot = Snapshot.of_prose(f"summary {project_id}".strip(), markdown)
    snapshot.modified = _exported(export)
    for entry in split_entries(markdown, export):
        yield ImportedMemory(
            entry.text,
            entry.type("context"),
            tags=[entry.heading],
            raw=entry.raw,
            snapshot=snapshot,
        )


def _exported(export: Export) -> datetime | None:
    """An export may lack the latest chats, but the name of its ZIP tells when it was made."""
    member = export.place.member
    found = _STAMP.search(f"{member.origin.path}/{member.folder}")
    return found and parse_time(found[1] or "{}T{}:{}:{}Z".format(*found.groups()[1:]))


def _of_project(fact: ImportedMemory, project_id: str, projects: Projects) -> ImportedMemory:
    name = projects.names.get(project_id, "")
    fact.type, fact.summary = "project", summary_within(name, fact.content)
    fact.tags.append(name)
    fact.raw["project"] = leftovers({"uuid": project_id, "name": name})
    return fact


def _in_file(
    file: Fields, export: Export, projects: Projects, summary: Snapshot | None
) -> Iterator[ImportedMemory]:
    """A header, and bullets such as `- [stated] knits on the train [s:0123]`."""
    warn_if_renamed(file, export, "content", beside="path")
    header, body = split_front_matter(take.text(file, "content"))
    updated = take.time(file, "updated_at")
    path = peek.text(file, "path").strip("/")
    folder, _, rest = path.partition("/")
    project_id, _, in_project = rest.partition("/") if folder == "projects" else ("", "", "")
    subject = _subject(in_project or path, header)
    blocks = [_untagged(block) for block in read_blocks(body)]
    entries = split_entries(blocks, export)
    if not blocks:
        entries = [Entry(header.get("description", ""))]
        subject = _subject(in_project or path, header | {"description": ""})
    for entry in entries:
        fact = ImportedMemory(
            with_subject(subject, entry.text),
            type_named_by(folder, entry.type()),
            updated=updated,
            tags=[header.get("name", "")],
            method="llm_inference" if entry.details.get("tag") == "inferred" else "api_export",
            raw=leftovers({**header, **file, **entry.raw}),
            snapshot=Snapshot(path) if path else None,
            instead_of=None if in_project else summary,
        )
        yield _of_project(fact, project_id, projects) if in_project else fact


def _untagged(block: Block) -> Block:
    """A nested list comes flattened, with each item's indent after its tag."""
    if block.kind == "code":
        return block
    if tag := _TAG.match(block.text):
        block.text, block.details["tag"] = block.text[tag.end() :], tag[1]
        block.indent += len(tag[2])
        block.kind = "bullet" if block.kind == "text" else block.kind
    if references := _SOURCE.findall(block.text):
        block.text, block.details["references"] = _SOURCE.sub("", block.text), references
    return block


def _subject(path: str, header: dict[str, str]) -> str:
    """Whom or what a file is about, which its bullets leave out; "" if it is the user."""
    folder, _, filename = path.rpartition("/")
    stem = filename.removesuffix(".md")
    about = header.get("description", "").strip("\"'. ")
    # "Health" may be a mother's, and "Food" what to avoid.
    is_telling = names_someone(about) or bool(_OWNER.search(about)) or has_word(ATTITUDES, about)
    may_be_others = is_group(stem) or (is_telling and type_named_by(stem) not in _ABOUT_THE_USER)
    if not folder and (stem in ("", "index") or (is_category(stem) and not may_be_others)):
        return ""
    name = (header.get("name", "").strip("\"' ") or stem)[:LONGEST_SUBJECT]
    is_person = type_named_by(folder) == "relationship"
    if name.islower():
        words = re.sub(r"[-_]", " ", name)
        name = words.title() if is_person else words.capitalize()
    # A name alone does not tell a sister from a colleague.
    if is_telling or (is_person and 0 < len(about) <= LONGEST_SUBJECT):
        return f"{name} ({shorten(about, _LONGEST_DESCRIPTION, placeholder='…')})"
    return name
