"""Checks an embeddings file, by itself and against the store that came with it."""

from collections.abc import Iterator
from typing import Any

from pam_core.documents.layout import EMBEDDINGS_FILE
from pam_core.documents.reading import Batch
from pam_core.reporting.rules import Fault, Rule, quoted
from pam_core.validation.facts import DocumentFacts, EmbeddingsFacts, Ids, StoreFacts

DIMENSIONS = Rule(
    "embedding-dimensions",
    "error",
    summary="A vector's length is not the embedding's dimensions.",
    hint="Set dimensions to the vector's length, or write the whole vector.",
)
DUPLICATE_MEMORY = Rule(
    "embedding-duplicate-memory",
    "error",
    spec="12.1",
    summary="A memory has more than one embedding.",
    hint="Keep one embedding for each memory.",
)
UNKNOWN_MEMORY = Rule(
    "embedding-unknown-memory",
    "error",
    spec="12.1",
    summary="An embedding is for a memory that is not in the store.",
    hint="Correct memory_id, or remove the embedding.",
)
REF = Rule(
    "embedding-ref",
    "error",
    summary="embedding_ref names no embedding, or another memory's.",
    hint="Give the id of this memory's embedding. If the export has none, set it to null.",
)
EMPTY = Rule(
    "embedding-empty",
    "warning",
    summary="An embedding has neither a vector nor a storage reference.",
    hint="Give one of the two, or remove the embedding.",
)


class EmbeddingsCheck:
    def __init__(self, document: dict[str, Any]) -> None:
        self._ids = Ids(document, "embeddings")
        self.facts = EmbeddingsFacts(embeddings=self._ids)

    def add(self, batch: Batch, masked: list[Any]) -> Iterator[Fault]:
        yield from self._ids.add(masked)
        for index, embedding in enumerate(masked, batch.start):
            self.facts.memory_ids.append(embedding["memory_id"])
            vector, dimensions = embedding.get("vector"), embedding["dimensions"]
            if vector is None and embedding.get("storage") is None:
                message = f"Embedding {self._ids.name(index)} has neither vector nor storage."
                yield EMPTY.at("embeddings", index, message=message)
            elif isinstance(vector, list) and dimensions and len(vector) != dimensions:
                yield DIMENSIONS.at(
                    *("embeddings", index, "vector"),
                    message=f"The vector of embedding {self._ids.name(index)} has {len(vector)} "
                    f"numbers, but dimensions is {str(dimensions)[:20]}.",
                )

    def finish(self) -> Iterator[Fault]:
        first_index: dict[str, int] = {}
        for index, memory in enumerate(self.facts.memory_ids):
            if memory and (first := first_index.setdefault(memory, index)) != index:
                yield DUPLICATE_MEMORY.at(
                    *("embeddings", index, "memory_id"),
                    message=f"Memory {quoted(memory)} already has the embedding "
                    f"{self._ids.name(first)}.",
                )


def check_embedding_refs(
    store_name: str, store: StoreFacts, documents: dict[str, DocumentFacts], *, loose: bool
) -> Iterator[Fault]:
    files = {name: facts for name, facts in documents.items() if isinstance(facts, EmbeddingsFacts)}
    known = store.memories.first_index.keys()
    owners: dict[str, set[str]] = {}
    for name, file in files.items():
        for index, memory in enumerate(file.memory_ids):
            owners.setdefault(file.embeddings.in_order[index], set()).add(memory)
            if memory and memory not in known:
                yield UNKNOWN_MEMORY.at(
                    *("embeddings", index, "memory_id"),
                    message=f"There is no memory {quoted(memory)} in the store.",
                    severity=None if store.memories.complete else "note",
                    file=name,
                )
    if not store.embedding_refs:
        return
    unreadable = EMBEDDINGS_FILE in documents and EMBEDDINGS_FILE not in files
    if not files and (loose or unreadable):
        yield REF.at(
            *("memories", min(store.embedding_refs), "embedding_ref"),
            severity="note",
            message="No readable embeddings file came with the store, so embedding_ref was not "
            f"checked ({len(store.embedding_refs):,} in all).",
            hint=f"Send the store together with its {EMBEDDINGS_FILE}.",
            file=store_name,
        )
        return
    complete = all(file.embeddings.complete for file in files.values())
    for index, ref in store.embedding_refs.items():
        memory, theirs = store.memories.in_order[index], owners.get(ref)
        if theirs is None:
            message = f"There is no embedding {quoted(ref)}."
        # An owner that is no memory has been reported at the embedding.
        elif memory and len(theirs) == 1 and memory not in theirs and theirs <= known:
            message = f"Embedding {quoted(ref)} is that of memory {quoted(min(theirs))}."
        else:
            continue
        yield REF.at(
            *("memories", index, "embedding_ref"),
            message=message,
            severity=None if complete or ref in owners else "note",
            file=store_name,
        )
