"""The official JSON Schemas, read from the data files of the `portable-ai-memory` package."""

from functools import cache
from importlib.util import find_spec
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
    # The package is only located, since importing it would load Pydantic for nothing.
    package = find_spec("portable_ai_memory")
    assert package and package.origin
    folder = Path(package.origin).with_name("schemas")
    return (folder / f"{SCHEMA_NAMES[kind]}.schema.json").read_bytes()


def load_schema(kind: DocumentKind) -> dict[str, Any]:
    """A fresh copy, which the caller may change."""
    return msgspec.json.decode(schema_bytes(kind), type=dict[str, Any])
