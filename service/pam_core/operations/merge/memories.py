"""Gathers the memories of all lineages: equal content once, in its newest state."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any

from pam_core.bundles.fragment import note_in
from pam_core.editing.evidence import evidence_of, origins_in, set_evidence, sources_of
from pam_core.editing.ids import FreeIds
from pam_core.editing.items import fingerprint, last_change
from pam_core.editing.life import (
    LIFE,
    Life,
    Sighting,
    date_of,
    decider_of,
    is_ours,
    is_retired,
    life_of,
    note,
)
from pam_core.editing.retiring import retire
from pam_core.editing.snapshots import united
from pam_core.model import Json
from pam_core.operations.merge.inputs import Lineage, LocatedItem, instant
from pam_core.redaction import MARK
from pam_core.reporting.rules import quoted
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import as_datetime, is_before, latest

_FILLED_FROM_OTHERS = ("summary", "confidence", "embedding_ref")
_KEPT_OR_DERIVED = {
    *("id", "content", "tags", "provenance", "embedding_ref"),
    *(("temporal", "created_at"), ("temporal", "updated_at"), ("metadata", "origins")),
    *(("metadata", "evidence"), ("metadata", "evidence_sources"), ("metadata", LIFE)),
}
# At one time, a memory was set aside after it was active, and not before.
_FINALITY = {"active": 0, "deprecated": 1, "archived": 2, "superseded": 3, "retracted": 4}


@dataclass(eq=False, slots=True)
class Group:
    """Holds the occurrences that become one memory, with the newest state last."""

    occurrences: tuple[LocatedItem, ...]
    # A later export holds this very memory in other words.
    reworded_as: "Group | None" = None
    is_rewording: bool = False

    @property
    def newest(self) -> LocatedItem:
        return self.occurrences[-1]

    @property
    def id(self) -> str:
        return self.newest.merged_id


def group_memories(lineages: list[Lineage]) -> list[Group]:
    """Give each group its id. One lineage is left as its deltas made it, repeats and all."""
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
    memories = {item: item.read() for item in occurrences}
    pin_holds = _last_pin(map(life_of, memories.values())).pinned
    # In a tie, a state that has already taken in the other wins, so merging again changes none.
    keys = {item: (_weight(item, m, pin_holds), len(origins_in(m))) for item, m in memories.items()}
    counted = _counted(memories)
    return tuple(sorted(occurrences, key=lambda item: (item in counted, keys[item])))


def _counted(states: dict[LocatedItem, Json]) -> dict[LocatedItem, Json]:
    """Redaction makes different memories equal, and a retired one must not end a current one."""
    redacted = (item for item, memory in states.items() if MARK in memory["content"])
    current = {item.source.lineage for item in redacted if not is_retired(states[item])}
    return {i: m for i, m in states.items() if not (i.source.lineage in current and is_retired(m))}


def _weight(item: LocatedItem, memory: Json, pin_holds: bool = True) -> tuple[object, ...]:
    """The person's decision wins, then any other, then what conversion wrote; and then the later.

    So a provider that still lists a memory undoes nothing. `settle` weighs what providers say.
    """
    life, status, temporal = life_of(memory), memory["status"], memory["temporal"]
    decider, is_pinned = life.decision and decider_of(memory), life.pinned and pin_holds
    if decider == "person" or is_pinned:
        authority = 2
    else:
        is_converted = not decider and status == "active" and is_ours(memory)
        authority = 0 if is_converted or decider == "provider" else 1
    is_typed = bool(life.decision and life.decision.status != status)
    times = [as_datetime(date_of(memory))]
    if not authority:
        times += (each.seen for each in life.sightings if each.seen)
    elif life.decision:
        times = [life.decision.at]
    if is_pinned and life.pinned_at:
        times.append(life.pinned_at)
    # An undated change of status may be as recent as its export.
    if is_typed or not (life.decision or status == "active" or "updated_at" in temporal):
        times.append(as_datetime(item.source.date))
    successor = item.source.lineage.memories.get(temporal.get("superseded_by"))
    gave_way_to_itself = successor and successor.read()["content_hash"] == memory["content_hash"]
    # A source without dates has no end date either, and must not erase one.
    rank = authority or -life.date_guessed
    return not gave_way_to_itself, rank, max(times), is_typed, _FINALITY[status]


def _last_pin(lives: Iterable[Life]) -> Life:
    return max(lives, key=lambda life: (life.pinned_at or as_datetime(None), life.pinned))


def _find_rewordings(groups: list[Group]) -> None:
    """One id, owner, platform and time of creation is one memory; anything less is a collision.

    An id that conversion made from a memory's words needs no such proof, since it never collides.
    """
    for sharing in _sharing_an_id(groups):
        memories = {item: item.read() for item, _ in sharing}
        is_original = {item: _is_as_converted(memory) for item, memory in memories.items()}
        exports = {item.source.store.get("export_id") for item in memories} - {None}
        versions: dict[object, list[tuple[tuple[object, ...], Group]]] = {}
        for item, group in sharing:
            memory, store = memories[item], item.source.store
            origin = memory["provenance"]["platform"], memory["temporal"]["created_at"]
            is_edited = note_in(store, "edited") in exports
            age = not is_original[item], _weight(item, memory)[2:], is_edited
            identity = any(is_original.values()) or (store["owner"]["id"], origin)
            versions.setdefault(identity, []).append((age, group))
        for same in versions.values():
            newest, current = max(same, key=itemgetter(0))
            ties = {group for age, group in same if age == newest}
            for group in {group for _, group in same} - ties:
                decider = decider_of(state := group.newest.read())
                is_restored = decider == "person" and group.newest not in memories
                if decider == "provider" or (state["status"] == "active" and not is_restored):
                    group.reworded_as, current.is_rewording = current, True


def _is_as_converted(memory: Json) -> bool:
    own = derived_id("memory", memory["content_hash"])
    return memory["id"] == own and decider_of(memory) != "person"


def _sharing_an_id(groups: list[Group]) -> Iterable[list[tuple[LocatedItem, Group]]]:
    """Give the occurrences, with their groups, of each id that stands in several groups."""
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
                item.log.add("memory-merged", "The memory was merged with a duplicate.", *item.path)
            elif item is not group.newest:
                old, new = quoted(item.key), quoted(group.id)
                message = f"Memory {old} has the same content as another. They are now {new}."
                item.log.add("memory-merged", message, *item.path)
            elif item.key != group.id:
                message = f"Memory {quoted(item.key)} is now {quoted(group.id)}."
                item.log.add("id-renamed", message, *item.path, "id")


def unite(group: Group, states: dict[LocatedItem, Json]) -> Json:
    """Make one memory of a group's `states`, whose references have been rewritten."""
    item = group.newest
    newest_first = [*_counted(states).values()][::-1] if len(states) > 1 else []
    memory = _united(newest_first) if len(newest_first) > 1 else states[item]
    for older in group.occurrences[:-1]:
        for path in _replaced(states[older], memory):
            message = f"A newer copy of memory {quoted(group.id)} replaced this value."
            older.log.add("field-replaced", message, *older.path, *path)
    memory = memory | {"id": group.id}
    if group.is_rewording and not is_retired(memory):
        note(memory, sightings=())  # Another editor kept them, but they were the old words'.
    if group.reworded_as:
        if is_ours(memory):
            new = group.reworded_as.newest.read()
            decision = life_of(new).decision
            at = decision.at if decision else as_datetime(last_change(new))
            retire(memory, "person", "reworded", group.reworded_as.id, at)
        memory["status"] = "superseded"
        memory["temporal"] = memory["temporal"] | {"superseded_by": group.reworded_as.id}
        message = f"A later export rewords this memory as {quoted(group.reworded_as.id)}."
        item.log.add("status-changed", f"{message} It is kept as superseded.", *item.path, "status")
    return memory


def _united(newest_first: list[Json]) -> Json:
    first = min(newest_first, key=_age)
    memory = newest_first[0] | {"provenance": first["provenance"]}
    temporal = memory["temporal"] = memory["temporal"] | {
        "created_at": first["temporal"]["created_at"]
    }
    if is_before(temporal["created_at"], changed := latest(map(_last_said, newest_first))):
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
    # The longest list comes first, so that merging an export again does not reorder it.
    lists = sorted(map(origins_of, reversed(newest_first)), key=len, reverse=True)
    origins = _distinct(chain([first["provenance"]], *lists))
    if len(origins) > 1:
        metadata["origins"] = origins
    memory |= {"metadata": metadata} if metadata else {}
    lives = list(map(life_of, newest_first))
    if lives[0].sightings and not lives[0].decision:
        _keep_what_snapshots_lack(memory, newest_first)
    if any(life.sightings for life in lives):
        # A copy from any other source keeps the memory, whatever the snapshots say.
        others = (m for m, life in zip(newest_first, lives, strict=True) if not life.sightings)
        sightings = [Sighting(other["provenance"]["platform"]) for other in others]
        note(memory, sightings=united(chain(sightings, *(life.sightings for life in lives))))
    if LIFE in metadata:
        note(
            memory,
            decision=lives[0].decision,
            pinned=_last_pin(lives).pinned,
            pinned_at=_last_pin(lives).pinned_at,
            date_guessed=life_of(first).date_guessed,
            forgotten=max((life.forgotten for life in lives if life.forgotten), default=None),
        )
    if any(map(sources_of, newest_first)):
        set_evidence(memory, [each for m in reversed(newest_first) for each in evidence_of(m)])
    return memory


def _keep_what_snapshots_lack(memory: Json, newest_first: list[Json]) -> None:
    """A snapshot has no custom type and no end date, so merely listing a memory erases neither."""
    for other in newest_first[1:]:
        if not is_before(date_of(other), date_of(newest_first[0])):
            period = {k: v for k, v in other["temporal"].items() if k.startswith("valid_")}
            memory["temporal"] |= period | memory["temporal"]
            if other["type"] == "custom" != memory["type"]:
                memory |= {"type": "custom", "custom_type": other["custom_type"]}


def _last_said(memory: Json) -> object:
    """A snapshot that merely lists the memory again does not say it anew."""
    is_listed = any(each.scope and not each.partial for each in life_of(memory).sightings)
    return memory["temporal"].get("updated_at") if is_listed else date_of(memory)


def _age(memory: Json) -> tuple[object, ...]:
    """A guess counts least. A bare day, as in a provider's list, is no earlier than its hours."""
    created = memory["temporal"]["created_at"]
    is_bare = created.endswith("T00:00:00Z")
    return life_of(memory).date_guessed, created[:10], is_bare, instant(created)


def _openness(access: Json) -> tuple[bool, int]:
    return access["exportable"], ("private", "shared", "public").index(access["visibility"])


def _replaced(older: Json, result: Json) -> Iterator[tuple[str, ...]]:
    """Give the paths of what an older state says and the united memory does not."""
    for field, value in older.items():
        if field in _KEPT_OR_DERIVED or value == result.get(field):
            continue
        if isinstance(value, dict):
            differing = (key for key in value if value[key] != result.get(field, {}).get(key))
            yield from ((field, key) for key in differing if (field, key) not in _KEPT_OR_DERIVED)
        else:
            yield (field,)


def origins_of(memory: Json) -> list[Any]:
    """List every place where a memory was found. Another tool may use `origins` its own way."""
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
