"""Orders memories by how much they matter to an assistant."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from time import time
from typing import NamedTuple

from pam_core.editing.evidence import origins_in, sources_of
from pam_core.editing.items import text
from pam_core.editing.life import Life, life_of, reason_of, status_of
from pam_core.exporter_kit.memories import HEADINGS, day_of, with_project
from pam_core.model import Json
from pam_core.sources.spool import Spool
from pam_core.spec.instants import epoch_seconds
from pam_schemas.documents import MemoryType

_YEAR = 365 * 86_400
# A memory counts as two months older for each type that is shown before its own.
_HANDICAPS = {kind: rank * _YEAR / 6 for rank, kind in enumerate(HEADINGS)}
_UNSTATED_CONFIDENCE = 0.75


class Item(NamedTuple):
    type: MemoryType
    length: int
    # Where its text lies in the spool.
    place: int


def counting_repeats(memories: Iterable[Json], repeats: Counter[str]) -> Iterator[Json]:
    """Count by successor the repeats that had no quotes to pass on to it."""
    for memory in memories:
        if reason_of(memory) == "same" and not sources_of(memory):
            repeats[memory["temporal"].get("superseded_by")] += 1
        yield memory


def most_useful_first(
    memories: Iterable[Json], repeats: Counter[str], written: Callable[[str], str], texts: Spool
) -> list[Item]:
    """Add each memory to `texts` as it is `written`, and give their order."""
    items, facts, a_year_ago = [], [], time() - _YEAR
    for memory in memories:
        kind, life, day = memory["type"], life_of(memory), day_of(memory)
        line = written(f"[{day}] - {with_project(memory)}" if day else with_project(memory))
        items.append(Item(kind, len(line), len(texts)))
        texts.append(line.encode())
        seconds = _last_touched(memory) - (0 if day else _YEAR)
        standing = 2 if life.pinned else int(status_of(memory) == "active")
        is_in_force = kind == "instruction" and bool(life.sightings or seconds > a_year_ago)
        sources, freshness = _sources(memory, life), seconds - _HANDICAPS[kind]
        facts.append((memory["id"], standing, is_in_force, sources, _confidence(memory), freshness))

    def worth(item: Item) -> tuple[float, ...]:
        own, standing, is_in_force, sources, confidence, freshness = facts[item.place]
        sources += repeats[own]
        is_instruction = item.type == "instruction"
        return standing, is_in_force or sources > 1, is_instruction, sources, confidence, freshness

    return sorted(items, key=worth, reverse=True)


def _sources(memory: Json, life: Life) -> int:
    """A provider that shows its list in every chat is one source."""
    origins = origins_in(memory)
    if life.sightings:
        platform = memory["provenance"]["platform"]
        origins[1:] = [{"platform": p} for o in origins if (p := o.get("platform")) != platform]
    places = (*origins, *sources_of(memory))
    return len({text(each, "conversation_ref") or text(each, "platform") for each in places})


def _confidence(memory: Json) -> float:
    confidence = memory.get("confidence", {})
    return float(confidence.get("current", confidence.get("initial", _UNSTATED_CONFIDENCE)))


def _last_touched(memory: Json) -> float:
    temporal, confidence = memory["temporal"], memory.get("confidence", {})
    times = temporal["created_at"], temporal.get("updated_at"), confidence.get("last_reinforced")
    return max(map(epoch_seconds, filter(None, times)))
