"""Takes the checksum of many memories. It needs their canonical forms in order of id."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeAlias

from pam_core.documents.spooled import Items, in_batches
from pam_core.limits import MIB
from pam_core.sources.scratch import Scratch
from pam_core.sources.spool import Spool
from pam_core.spec.canonical import canonical_each
from pam_core.spec.integrity import array_hash, checksum

# The forms of a larger store go to scratch space, which is slower.
HELD_BYTES = 64 * MIB

Forms: TypeAlias = list[bytes] | Spool


@contextmanager
def room_for_forms(store_bytes: int, scratch_dir: Path | None) -> Iterator[Forms]:
    if store_bytes <= HELD_BYTES:
        yield []
        return
    # Of its own, since a forked process must not write to its parent's.
    with closing(Scratch(scratch_dir)) as scratch:
        yield Spool(scratch)


def checksum_of_forms(forms: Forms, ids: list[str]) -> str:
    return array_hash(map(forms.__getitem__, sorted(range(len(ids)), key=ids.__getitem__)))


def checksum_of(memories: Items, scratch_dir: Path | None) -> str:
    """Raise `NotCanonical` if the memories can have no checksum."""
    if isinstance(memories, list):
        return checksum(memories)
    ids: list[str] = []
    with room_for_forms(memories.encoded.size, scratch_dir) as forms:
        for _, batch in in_batches(memories):
            ids += [memory["id"] for memory in batch]
            forms.extend(canonical_each(batch))
        return checksum_of_forms(forms, ids)
