"""Gathers the memories of all lineages: equal content once, in its newest state."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any

from pam_core.documents.lenient_reading import Json
from pam_core.editing.changes import ID_RENAMED, STATUS_CHANGED
from pam_core.editing.evidence import evidence_of, set_evidence, sources_of
from pam_core.editing.free_ids import FreeIds
from pam_core.operations.merge.inputs import instant, last_change
from pam_core.operations.merge.items import LocatedItem
from pam_core.operations.merge.lineages import Lineage
from pam_core.operations.merge.overlay import fingerprint
from pam_core.reporting.changes import ChangeKind
from pam_core.reporting.rules import quoted
from pam_core.spec.instants import Instant, latest
from pam_schemas import EXPORTER

MEMORY_MERGED = ChangeKind("memory-merged", "Memories with the same content became one.")
FIELD_REPLACED = ChangeKind("field-replaced", "A newer state of a memory overruled a value.")

_US = EXPORTER.partition("/")[0] + "/"
_FILLED_FROM_OTHERS = ("summary", "confidence", "embedding_ref")
_KEPT_OR_DERIVED = {
    *("id", "content", "tags", "provenance", "embedding_ref"),
    *(("temporal", "created_at"), ("temporal", "updated_at"), ("metadata", "origins")),
    *(("metadata", "evidence"), ("metadata", "evidence_sources")),
}
# At one time, a memory was set aside after it was active, and not before.
_FINALITY = {"active": 0, "deprecated": 1, "archived": 2, "superseded": 3, "retracted": 4}


@dataclass(eq=False, slots=True)
class Group:
    """The occurrences that become one memory, with the newest state last."""

    occurrences: tuple[LocatedItem, ...]
    # A later export holds this very memory in other words.
    reworded_as: "Group | None" = None

    @property
    def newest(self) -> LocatedItem:
        return self.occurrences[-1]

    @property
    def id(self) -> str:
        return self.newest.merged_id


def group_memories(lineages: list[Lineage]) -> list[Group]:
    """Each group has its id. One lineage is left as its deltas made it, repeats and all."""
    if len(lineages) == 1:
        groups = [Group((item,)) for item in lineages[0].memories.values()]
    else:
        groups = _by_content(lineages)
        for group in groups:
            if len(group.occurrences) > 1:
                group.occurrences = _in_order(group.occurrences)
        _find_rewordings(groups)
    _give_ids(groups)
    _log_ids(groups)
    return groups


def _by_content(lineages: list[Lineage]) -> list[Group]:
    """Most groups have one occurrence, so only the others get a list."""
    firsts: dict[int, LocatedItem] = {}
    others: dict[LocatedItem, list[LocatedItem]] = {}
    for item in (item for lineage in lineages for item in lineage.memories.values()):
        digest = int(item.read()["content_hash"].removeprefix("sha256:"), 16)
        if (first := firsts.setdefault(digest, item)) is not item:
            others.setdefault(first, []).append(item)
    items = list(firsts.values())
    firsts.clear()
    return [Group((first, *others.pop(first, ()))) for first in items]


def _in_order(occurrences: tuple[LocatedItem, ...]) -> tuple[LocatedItem, ...]:
    """A provider that still has a memory does not undo what the person decided about it.

    Conversion's dates tell when the provider wrote it, and are guesses unless a chat gave them.
    """
    memories = {item: item.read() for item in occurrences}
    statuses = {memory["status"] for memory in memories.values()}

    def has_a_say(memory: Json) -> bool:
        provenance = memory["provenance"]
        if memory["status"] != "active" or not provenance.get("extractor", "").startswith(_US):
            return True
        return statuses == {"active"} or (
            "retracted" not in statuses and "conversation_ref" in provenance
        )

    def key(item: LocatedItem) -> tuple[object, ...]:
        is_current, *rest = _newness(item, memories[item])
        return is_current, has_a_say(memories[item]), *rest

    return tuple(sorted(occurrences, key=key))


def _newness(item: LocatedItem, memory: Json) -> tuple[bool, Instant, int]:
    temporal = memory["temporal"]
    successor = item.source.lineage.memories.get(temporal.get("superseded_by"))
    gave_way_to_itself = successor and successor.read()["content_hash"] == memory["content_hash"]
    time = instant(last_change(memory))
    # An undated change of status may be as recent as its export.
    if memory["status"] != "active" and "updated_at" not in temporal:
        time = max(time, instant(item.source.date))
    return not gave_way_to_itself, time, _FINALITY[memory["status"]]


def _find_rewordings(groups: list[Group]) -> None:
    """One id, owner, platform and time of creation is one memory; anything less is a collision."""
    for sharing in _sharing_an_id(groups):
        versions: dict[object, list[tuple[tuple[bool, Instant, int], Group]]] = {}
        for item, group in sharing:
            memory, owner = item.read(), item.source.store["owner"]["id"]
            origin = memory["provenance"]["platform"], memory["temporal"]["created_at"]
            versions.setdefault((owner, origin), []).append((_newness(item, memory), group))
        for same in (same for same in versions.values() if len(same) > 1):
            newness, current = max(same, key=itemgetter(0))
            for group in (group for _, group in same if group is not current):
                state = group.newest.read()
                if state["status"] == "active" and _newness(group.newest, state) < newness:
                    group.reworded_as = current


def _sharing_an_id(groups: list[Group]) -> Iterable[list[tuple[LocatedItem, Group]]]:
    """For each id that stands in more than one group: its occurrences, with their groups."""
    counts = Counter(own for group in groups for own in {item.key for item in group.occurrences})
    by_id: dict[str, list[tuple[LocatedItem, Group]]] = {}
    for group in groups:
        for item in (item for item in group.occurrences if counts[item.key] > 1):
            by_id.setdefault(item.key, []).append((item, group))
    return by_id.values()


def _give_ids(groups: list[Group]) -> None:
    # Those with a choice choose last, so that as few as possible need a new id.
    in_turn = sorted(groups, key=lambda group: len({item.key for item in group.occurrences}))
    in_turn.sort(key=lambda group: group.reworded_as is not None)
    free = FreeIds()
    for group in in_turn:
        wishes = [item.key for item in sorted(group.occurrences, key=attrgetter("source.order"))]
        own = free.take(wishes) or free.claim(
            (), "memory", wishes[0], group.newest.read()["content_hash"]
        )
        for item in group.occurrences:
            item.merged_id = own


def _log_ids(groups: list[Group]) -> None:
    for group in groups:
        for item in group.occurrences:
            if item is not group.newest and item.key == group.id:
                # Two exports share most memories, so these many changes share their text.
                item.log.add(MEMORY_MERGED, "It was merged with a duplicate.", *item.path)
            elif item is not group.newest:
                old, new = quoted(item.key), quoted(group.id)
                message = f"Memory {old} has the same content as another. They are now {new}."
                item.log.add(MEMORY_MERGED, message, *item.path)
            elif item.key != group.id:
                message = f"Memory {quoted(item.key)} is now {quoted(group.id)}."
                item.log.add(ID_RENAMED, message, *item.path, "id")


def unite(group: Group, states: dict[LocatedItem, Json]) -> Json:
    """The one memory that a group's `states` become. Their references have been rewritten."""
    item = group.newest
    newest_first = [states[occurrence] for occurrence in reversed(group.occurrences)]
    memory = _united(newest_first) if len(newest_first) > 1 else states[item]
    for older in group.occurrences[:-1]:
        for path in _replaced(states[older], memory):
            message = f"A newer state of memory {quoted(group.id)} overrules this value."
            older.log.add(FIELD_REPLACED, message, *older.path, *path)
    memory = memory | {"id": group.id}
    if group.reworded_as:
        memory["status"] = "superseded"
        memory["temporal"] = memory["temporal"] | {"superseded_by": group.reworded_as.id}
        message = f"A later export rewords it, as {quoted(group.reworded_as.id)}."
        item.log.add(STATUS_CHANGED, f"{message} It is kept as superseded.", *item.path, "status")
    return memory


def _united(newest_first: list[Json]) -> Json:
    first = min(newest_first, key=lambda memory: instant(memory["temporal"]["created_at"]))
    memory = newest_first[0] | {"provenance": first["provenance"]}
    temporal = memory["temporal"] = memory["temporal"] | {
        "created_at": first["temporal"]["created_at"]
    }
    if (changed := latest(map(last_change, newest_first))) != temporal["created_at"]:
        temporal["updated_at"] = changed
    memory["tags"] = list(dict.fromkeys(tag for other in newest_first for tag in other["tags"]))
    # No copy lets out what another keeps in.
    if blocks := [other["access"] for other in newest_first if "access" in other]:
        memory["access"] = min(blocks, key=_openness)
    metadata: Json = {}
    for other in newest_first:
        memory |= {key: other[key] for key in _FILLED_FROM_OTHERS if key in other.keys() - memory}
        metadata |= {
            k: value for k, value in other.get("metadata", {}).items() if k not in metadata
        }
    origins = _distinct(origin for other in reversed(newest_first) for origin in origins_of(other))
    if len(origins) > 1:
        metadata["origins"] = origins
    memory |= {"metadata": metadata} if metadata else {}
    if any(map(sources_of, newest_first)):
        set_evidence(memory, [each for m in reversed(newest_first) for each in evidence_of(m)])
    return memory


def _openness(access: Json) -> tuple[bool, int]:
    return access["exportable"], ("private", "shared", "public").index(access["visibility"])


def _replaced(older: Json, united: Json) -> Iterator[tuple[str, ...]]:
    """The paths of what an older state says and the united memory does not."""
    for field, value in older.items():
        if field in _KEPT_OR_DERIVED or value == united.get(field):
            continue
        if isinstance(value, dict):
            differing = (key for key in value if value[key] != united.get(field, {}).get(key))
            yield from ((field, key) for key in differing if (field, key) not in _KEPT_OR_DERIVED)
        else:
            yield (field,)


def origins_of(memory: Json) -> list[Any]:
    """Every place where a memory was found. Some other tool may use `origins` in its own way."""
    listed = memory.get("metadata", {}).get("origins", [])
    return _distinct([memory["provenance"], *(listed if isinstance(listed, list) else [listed])])


def _distinct(origins: Iterable[Any]) -> list[Any]:
    """Conversion lists an origin by platform and conversation alone; a fuller block replaces it."""
    unique = {fingerprint(origin): origin for origin in origins}
    for origin in list(unique.values()):
        if isinstance(origin, dict):
            brief = {key: origin[key] for key in ("platform", "conversation_ref") if key in origin}
            if brief != origin:
                unique.pop(fingerprint(brief), None)
    return list(unique.values())
