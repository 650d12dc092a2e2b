"""The knowledge graph of MCP's reference memory server: entities, observations and relations."""

import re
from collections.abc import Iterator
from operator import methodcaller
from typing import get_args

from msgspec.structs import replace

from pam_core.importer_kit import BrokenRecord, Export, FileKind, ImportedMemory, Importer, Snapshot
from pam_core.importer_kit.fields import Fields, leftovers, peek, take
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.json_records import json_lines
from pam_core.importer_kit.memory_text import type_named_by
from pam_core.importer_kit.memory_text.notes import with_subject
from pam_schemas.catalogue import Generation
from pam_schemas.documents import MemoryType, RelationType

GRAPH = Generation("mcp-memory-importer/2026.08", "The server's file, or `read_graph`", "files")

# The server's suggested system prompt calls the user `default_user`.
_USER = re.compile(r"(default|the)?[ _-]?user", re.IGNORECASE)
_PERSON = re.compile(r"person|user|human|individual|^$", re.IGNORECASE)
_NUMBERED = re.compile(r" \(\d+\)$")
_TYPES: dict[str, MemoryType] = {kind: kind for kind in get_args(MemoryType)}
_RELATIONS: dict[str, RelationType] = {kind: kind for kind in get_args(RelationType)}
_LINK = ("from", "relationType", "to")
_LONGEST_NAME = 200  # characters

LINES = FileKind(with_fields("entityType observations", "relationType"), GRAPH)
ANSWER = FileKind(with_fields("entities.entityType entities.observations"), GRAPH)


def read(export: Export) -> Iterator[ImportedMemory]:
    for member in export.files(LINES, ANSWER):
        is_answer = member in export.files(ANSWER)
        inside, cut = (("entities", "relations"), None) if is_answer else ((), json_lines)
        records = methodcaller("records", member, kind="memories", inside=inside, cut=cut)
        # Our own exporter writes an entity for each memory, and links the user to it by its type.
        owned = {link for link in map(_link, records(export.silent())) if link[0] == "default_user"}
        whole: dict[str, ImportedMemory] = {}
        snapshot = Snapshot("graph", "file", modified=member.modified)
        # The server writes all entities before the relations.
        for record in records(export):
            record.pop("type", None)
            with export.guard("memories"):
                start, verb, end = link = _link(record)
                if "relationType" not in record:
                    for fact in _of_entity(record, owned, whole, export):
                        yield replace(fact, snapshot=snapshot)
                elif start in whole and end in whole and verb in _RELATIONS:
                    whole[start].relations.append((_RELATIONS[verb], whole[end].content))
                elif not (link in owned and end in whole):
                    yield replace(_of_relation(record), snapshot=snapshot)


def _link(relation: Fields) -> tuple[str, ...]:
    return tuple(peek.text(relation, key) for key in _LINK)


def _of_entity(
    entity: Fields, owned: set[tuple[str, ...]], whole: dict[str, ImportedMemory], export: Export
) -> Iterator[ImportedMemory]:
    name, label = take.text(entity, "name"), take.text(entity, "entityType")
    if not name or not isinstance(entity.get("observations"), list):
        raise BrokenRecord("it is not an entity with a name and observations")
    said = take.texts(entity, "observations")
    # Such an entity is named after the memory's summary or text.
    places = (2, 1) if ("default_user", f"has_{label}", name) in owned else ()
    count = next((n for n in places if n <= len(said) and _is_named_after(name, said[n - 1])), 0)
    if count:
        kind = _TYPES.get(label or "fact", "custom")
        summary, custom = said[1] if count == 2 else None, label if kind == "custom" else None
        whole[name] = ImportedMemory(said[0], kind, custom_type=custom, summary=summary)
        yield whole[name]
    elif not said and not _USER.fullmatch(name):
        export.skip("entities", "they have no observations")
    # A program's table or class may be named "User" too.
    is_user = _USER.fullmatch(name) and (name != "User" or _PERSON.search(label))
    subject, label = "" if is_user else name[:_LONGEST_NAME], label[:_LONGEST_NAME]
    for text in said[count:]:
        raw = leftovers({**entity, "entity": subject, "entityType": label})
        yield ImportedMemory(with_subject(subject, text.strip()), type_named_by(label), raw=raw)
        entity = {}


def _is_named_after(name: str, text: str) -> bool:
    words, stem = " ".join(text.split()), _NUMBERED.sub("", name)
    return words in (name, stem) or (stem.endswith("…") and words.startswith(stem[:-1]))


def _of_relation(relation: Fields) -> ImportedMemory:
    start, verb, end = (take.text(relation, key) for key in _LINK)
    if not (start and verb and end):
        raise BrokenRecord("it is not a relation with two ends and a type")
    start = "The user" if _USER.fullmatch(start) else start
    end = "the user" if _USER.fullmatch(end) else end
    return ImportedMemory(f"{start} {verb.replace('_', ' ')} {end}", raw=leftovers(relation))


IMPORTER = Importer(
    provider="mcp-memory",
    name="MCP memory server",
    how_to_export=(
        "Send the file that `MEMORY_FILE_PATH` names where your MCP client starts "
        "`@modelcontextprotocol/server-memory`. By default it is the package's `memory.jsonl`."
    ),
    keeps="Each relation, and each observation with its entity's name, except the user's.",
    lacks="Dates, which the server does not keep.",
    generations=[GRAPH],
    kinds=(LINES, ANSWER),
    read=read,
    may_hold_secrets=True,
)
