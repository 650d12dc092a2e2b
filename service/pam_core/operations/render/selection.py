"""Which memories matter most to an assistant."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pam_core.documents.lenient_reading import Json
from pam_core.exporter_kit.memories import HEADINGS, with_project
from pam_core.sources.spool import Spool
from pam_core.spec.instants import parse_instant
from pam_schemas.documents import MemoryType

_TYPE_RANKS = {memory_type: rank for rank, memory_type in enumerate(HEADINGS)}
_UNSTATED_CONFIDENCE = 0.75


class Item(NamedTuple):
    type: MemoryType
    length: int
    # Where its text lies in the spool.
    place: int


def most_useful_first(
    memories: Iterable[Json], written: Callable[[str], str], texts: Spool
) -> list[Item]:
    """Add each memory to `texts` as it is `written`, and give their order."""
    items, times, ranks = [], [], []
    for memory in memories:
        kind, line = memory["type"], written(with_project(memory))
        items.append(Item(kind, len(line), len(texts)))
        texts.append(line.encode())
        times.append(_last_touched(memory))
        ranks.append((kind != "instruction", -_confidence(memory), _TYPE_RANKS[kind]))
    items.sort(key=lambda item: times[item.place], reverse=True)
    return sorted(items, key=lambda item: ranks[item.place])


def _confidence(memory: Json) -> float:
    confidence = memory.get("confidence", {})
    return float(confidence.get("current", confidence.get("initial", _UNSTATED_CONFIDENCE)))


def _last_touched(memory: Json) -> tuple[object, ...]:
    temporal, confidence = memory["temporal"], memory.get("confidence", {})
    times = temporal["created_at"], temporal.get("updated_at"), confidence.get("last_reinforced")
    return max(filter(None, map(parse_instant, times)))
