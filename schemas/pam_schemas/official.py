"""The official JSON Schemas, read from the data files of the `portable-ai-memory` package."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, Literal

import msgspec

DocumentKind = Literal["memory-store", "conversation", "embeddings"]

# What a document of each kind holds in its `schema` field.
SCHEMA_NAMES: dict[DocumentKind, str] = {
    "memory-store": "portable-ai-memory",
    "conversation": "portable-ai-memory-conversation",
    "embeddings": "portable-ai-memory-embeddings",
}


@cache
def schema_bytes(kind: DocumentKind) -> bytes:
    # Located through the package's metadata: importing it would load Pydantic for nothing.
    path = f"portable_ai_memory/schemas/{SCHEMA_NAMES[kind]}.schema.json"
    return Path(str(distribution("portable-ai-memory").locate_file(path))).read_bytes()


def load_schema(kind: DocumentKind) -> dict[str, Any]:
    """A fresh copy, which the caller may change."""
    return msgspec.json.decode(schema_bytes(kind), type=dict[str, Any])
