"""Builds PAM documents, and runs operations on them in process."""

import copy
import json
import time
from dataclasses import dataclass

import portable_ai_memory as sdk
import time_machine

from pam_core.documents.layout import REMOVALS_FILE
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.sources import InputFile
from pam_core.spec.integrity import content_hash, seal
from tests.support.conversion import Converted, as_bytes, assert_officially_valid, unzipped, zipped
from tests.support.operations import result_of, written_by

STORE = "memory-store.json"


def day(number):
    return f"2025-01-{number:02}T00:00:00Z"


def memory(id, content, *, created=1, updated=None, platform="claude", chat=None, **fields):
    temporal = {"created_at": day(created)} | ({"updated_at": day(updated)} if updated else {})
    return {
        "id": id,
        "type": "fact",
        "status": "active",
        "content": content,
        "content_hash": content_hash(content),
        "tags": [],
        **fields,
        "temporal": temporal | fields.get("temporal", {}),
        "provenance": {"platform": platform}
        | ({"conversation_ref": chat} if chat else {})
        | fields.get("provenance", {}),
    }


def relation(id, start, end, type="related_to"):
    return {"id": id, "from": start, "to": end, "type": type, "created_at": day(1)}


def embedding(id, memory_id, value=0.5):
    fields = {"model": "m", "dimensions": 1, "created_at": day(1), "vector": [value]}
    return {"id": id, "memory_id": memory_id, **fields}


def message(id, text, parent=None, role="user", at=1, **fields):
    content = {"type": "text", "text": text}
    return {
        "id": id,
        "role": role,
        "created_at": day(at),
        "parent_id": parent,
        "content": content,
        **fields,
    }


def conversation(id, messages, platform="claude", provider_id=None, updated=1, **fields):
    """Children are filled in from the parents."""
    children = {m["id"]: [c["id"] for c in messages if c["parent_id"] == m["id"]] for m in messages}
    return {
        "schema": "portable-ai-memory-conversation",
        "schema_version": "1.0",
        "id": id,
        "provider": {"name": platform, "conversation_id": provider_id},
        "temporal": {"created_at": day(1), "updated_at": day(updated)},
        "messages": [m | {"children_ids": children[m["id"]]} for m in messages],
        **fields,
    }


def store(*memories, export="e1", date=10, owner="ada", base=None, **fields):
    delta = {"export_type": "incremental", "base_export_id": base, "since": day(1)} if base else {}
    document = {
        "schema": "portable-ai-memory",
        "schema_version": "1.0",
        "export_id": export,
        "export_date": day(date),
        "owner": {"id": owner},
        "memories": copy.deepcopy(list(memories)),
        **delta,
        **fields,
    }
    seal(document)
    return document


def bundle(document, *conversations, embeddings=(), files=None):
    """The files of a bundle, with the index written to fit."""
    chats = {f"conversations/{chat['id']}.json": chat for chat in conversations}
    refs = [(m["id"], m["provenance"].get("conversation_ref")) for m in document["memories"]]
    index = [
        {
            "id": chat["id"],
            "platform": chat["provider"]["name"],
            "message_count": len(chat["messages"]),
            "temporal": chat["temporal"],
            "derived_memories": [own for own, ref in refs if ref == chat["id"]],
            "storage": {"type": "file", "ref": path},
        }
        for path, chat in chats.items()
    ]
    result = {STORE: document | {"conversations_index": index}, **chats, **(files or {})}
    if embeddings:
        head = {"schema": "portable-ai-memory-embeddings", "schema_version": "1.0"}
        result["embeddings.json"] = head | {"embeddings": list(embeddings)}
    return copy.deepcopy(result)


def as_input(given, name="input"):
    """The files of a bundle are zipped. A document, text or bytes is sent loose."""
    if isinstance(given, dict) and "schema" not in given:
        return InputFile.of_bytes(f"{name}.zip", zipped(given))
    return InputFile.of_bytes(f"{name}.json", as_bytes(given))


@dataclass
class Result(Converted):
    @property
    def changes(self):
        return (self.report.repair or self.report.merge).changes

    @property
    def codes(self):
        return {change.code for change in self.changes}

    @property
    def by_id(self):
        return {memory["id"]: memory for memory in self.store["memories"]}

    @property
    def embeddings(self):
        listed = json.loads(self.files.get("embeddings.json", "{}")).get("embeddings", [])
        return {embedding["memory_id"]: embedding for embedding in listed}

    @property
    def errors(self):
        return [(error.code, error.pointer) for error in self.report.errors]


def run(name, inputs, runtime=DEFAULT_RUNTIME, **options):
    report, written = written_by(name, inputs, runtime, **options)
    return Result(report, unzipped(written))


def assert_conforms(files, *, loose=False):
    """Neither our validator, the official schemas nor the official SDK has anything to say."""
    inputs = [InputFile.of_bytes(*file) for file in files.items()] if loose else [as_input(files)]
    report = result_of("validate", inputs)
    assert report.errors + report.warnings == []
    assert "sdk-checksum-differs" not in report.counts
    names = [n for n in files if n.endswith(".json") and not n.startswith("attachments/")]
    documents = {name: json.loads(files[name]) for name in names if name != REMOVALS_FILE}
    for document in documents.values():
        assert_officially_valid(document)
    if "embeddings.json" in documents and STORE in documents:
        models = (sdk.load_dict(documents[name]) for name in ("embeddings.json", STORE))
        assert sdk.validate_embeddings(*models).issues == []


def try_repair(given, runtime=DEFAULT_RUNTIME, **options):
    return run("repair", [as_input(given)], runtime, **options)


def repair(given):
    """Repair, and require that the result conforms and that a second repair changes nothing."""
    result = try_repair(given)
    loose = as_input(given).name.endswith(".json")
    assert result.report.valid, result.report.errors
    assert_conforms(result.files, loose=loose)
    again = try_repair(next(iter(result.files.values())) if loose else result.files)
    assert (again.changes, again.files) == ([], result.files)
    return result


def merge(*given, **options):
    """Merge, and require that the result conforms and is the same in the reverse order."""
    inputs = [as_input(item, f"input-{number}") for number, item in enumerate(given)]
    with time_machine.travel(time.time(), tick=False):  # Converting an export reads the clock.
        result, in_reverse = (run("merge", each, **options) for each in (inputs, inputs[::-1]))
    assert result.report.valid, result.report.errors
    assert_conforms(result.files, loose=result.report.kind != "bundle")
    assert in_reverse == result
    return result


def filtered(given, **options):
    """Filter, and require that the result conforms and that filtering it again changes nothing."""
    result = run("filter", [as_input(given)], **options)
    assert result.report.valid, result.report.errors
    assert_conforms(result.files)
    assert run("filter", [as_input(result.files)], **options).files == result.files
    return result


def render(given, **options):
    return result_of("render", [as_input(given)], **options)
