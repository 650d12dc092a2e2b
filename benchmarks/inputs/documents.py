"""PAM documents that the specification and the official SDK both accept, and one that is wrong."""

import hashlib
import json
import unicodedata
from pathlib import Path
from typing import Any

import rfc8785

from benchmarks.inputs.prose import Prose, stamp, write_array

_TYPES = ["fact", "preference", "skill", "context", "goal", "instruction", "project"]
_DIMENSIONS = 768


def store(path: Path, count: int) -> None:
    path.write_text(json.dumps(_store(count), ensure_ascii=False), encoding="utf-8")


def wrong_store(path: Path, count: int) -> None:
    """Every memory has a stale hash and a bad tag, which repair can mend."""
    document = _store(count)
    for memory in document["memories"]:
        memory.update(content=memory["content"] + " Edited.", tags=["Work"])
    path.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")


def embeddings(path: Path, count: int) -> None:
    prose = Prose()
    vectors = (
        {
            "id": prose.id(),
            "memory_id": prose.id(),
            "model": "made-up",
            "dimensions": _DIMENSIONS,
            "created_at": stamp(n),
            "vector": [round(prose.uniform(-1, 1), 8) for _ in range(_DIMENSIONS)],
        }
        for n in range(count)
    )
    head = '{"schema": "portable-ai-memory-embeddings", "schema_version": "1.0", "embeddings": '
    write_array(path, vectors, head=head, tail="}")


def long_conversation(path: Path, count: int) -> None:
    prose = Prose()
    messages = [
        {
            "id": f"m{n}",
            "role": "assistant" if n % 2 else "user",
            "created_at": stamp(n),
            "parent_id": f"m{n - 1}" if n else None,
            "children_ids": [f"m{n + 1}"] if n + 1 < count else [],
            "content": {"type": "text", "text": prose.prompt()},
        }
        for n in range(count)
    ]
    document = {
        "schema": "portable-ai-memory-conversation",
        "schema_version": "1.0",
        "id": prose.id(),
        "provider": {"name": "chatgpt"},
        "temporal": {"created_at": stamp(0)},
        "messages": messages,
    }
    path.write_text(json.dumps(document))


def _sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def _memory(prose: Prose, n: int, conversation: str) -> dict[str, Any]:
    content = prose.text(8, 40)
    normal = " ".join(unicodedata.normalize("NFC", content.lower()).split())
    return {
        "id": prose.id(),
        "type": prose.choice(_TYPES),
        "status": "active",
        "content": content,
        "content_hash": _sha256(normal.encode()),
        "tags": prose.sample(["work", "home", "code", "travel", "health"], 2),
        "confidence": {
            "initial": prose.choice([1.0, 0.9, 0.75]),
            "current": round(prose.random(), 3),
            "decay_model": "time_linear",
        },
        "temporal": {"created_at": stamp(n), "updated_at": stamp(n + 60)},
        "provenance": {
            "platform": "chatgpt",
            "conversation_ref": conversation,
            "extraction_method": "llm_inference",
        },
        "metadata": {"language": "en", "domain": "technical"},
    }


def _store(count: int) -> dict[str, Any]:
    prose = Prose()
    conversations = [prose.id() for _ in range(count // 10 + 1)]
    memories = [_memory(prose, n, conversations[n // 10]) for n in range(count)]
    return {
        "schema": "portable-ai-memory",
        "schema_version": "1.0",
        "owner": {"id": prose.id()},
        "memories": memories,
        "relations": [
            {
                "id": prose.id(),
                "from": memories[n]["id"],
                "to": memories[n + 1]["id"],
                "type": "supports",
                "created_at": stamp(n),
            }
            for n in range(0, count - 1, 4)
        ],
        "conversations_index": [
            {
                "id": conversation,
                "platform": "chatgpt",
                "temporal": {"created_at": stamp(0)},
                "derived_memories": [memory["id"] for memory in memories[n * 10 : n * 10 + 10]],
            }
            for n, conversation in enumerate(conversations)
        ],
        "integrity": {
            "checksum": _sha256(rfc8785.dumps(sorted(memories, key=lambda memory: memory["id"]))),
            "total_memories": count,
        },
    }
