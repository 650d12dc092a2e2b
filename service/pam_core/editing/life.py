"""Reads and writes what this service notes about a memory, in `metadata.pam_service`."""

from datetime import datetime
from functools import lru_cache
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from pam_core.editing.items import block
from pam_core.model import Json
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import is_before, utc_now
from pam_schemas import EXPORTER
from pam_schemas.documents import MemoryStatus, SnapshotKind

LIFE = "pam_service"
_US = EXPORTER.partition("/")[0] + "/"

Time = Annotated[datetime, Meta(tz=True)]
Decider = Literal["person", "model", "provider"]
Reason = Literal[
    "added", "reworded", "restored", "retracted", "replaced", "same", "ended", "unlisted"
]


class Decision(Struct, frozen=True, forbid_unknown_fields=True):
    """Records who gave a memory its status, why and when."""

    status: MemoryStatus
    by: Decider
    reason: Reason
    at: Time


class Sighting(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Names a snapshot in which a memory stood. Without a scope, the source was no snapshot."""

    platform: Annotated[str, Meta(pattern="^[a-z0-9_-]{0,32}$")]
    scope: str = ""
    # No text can be the default, since msgspec omits a default only if it is that very object.
    kind: SnapshotKind | None = None
    account: Annotated[str, Meta(pattern="^[0-9a-f]{0,4}$")] = ""
    # Its number among the export's files of that name.
    file: int = 0
    # Without a time, it counts only where the same scope has no dated sighting.
    seen: Time | None = None
    # The snapshot may have been incomplete, so it ends no other sighting.
    partial: bool = False
    # The time of the later snapshot that ended it.
    gone: Time | None = None


class Life(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    decision: Decision | None = None
    pinned: bool = False
    # When it was last pinned or unpinned.
    pinned_at: Time | None = None
    # Its source gave no date, so `created_at` is a guess.
    date_guessed: bool = False
    sightings: tuple[Sighting, ...] = ()
    # When its provider was last asked to forget it.
    forgotten: Time | None = None


_NOTHING = Life()


def life_of(memory: Json) -> Life:
    """A block that an editor has damaged counts as absent."""
    if not (noted := block(memory, "metadata").get(LIFE)):
        return _NOTHING
    try:
        return msgspec.convert(noted, Life)
    except msgspec.ValidationError:
        return _NOTHING


def as_json(life: Life) -> Json:
    noted: Json = msgspec.json.decode(msgspec.json.encode(life))
    return noted


def note(memory: Json, **changes: object) -> None:
    if (life := msgspec.structs.replace(before := life_of(memory), **changes)) == before:
        return
    metadata = block(memory, "metadata") | {LIFE: as_json(life)}
    if life == _NOTHING:
        del metadata[LIFE]
    memory["metadata"] = metadata
    if not metadata:
        del memory["metadata"]


@lru_cache(maxsize=16)
def tag_of(account: str | None) -> str:
    """Four digits tell a person's few accounts apart, and identify nobody."""
    return derived_id("account", account)[:4] if account else ""


def status_of(memory: Json) -> MemoryStatus:
    return memory.get("status") or "active"


def is_retired(memory: Json) -> bool:
    """A deprecated memory is still valid, and only counts for less (§7)."""
    return status_of(memory) not in ("active", "deprecated")


def is_current(memory: Json, now: str | None = None) -> bool:
    """A loop over many memories should pass `now`."""
    start, end = map(memory["temporal"].get, ("valid_from", "valid_until"))
    if is_retired(memory) or not (start or end):
        return not is_retired(memory)
    now = now or utc_now()
    return not (is_before(now, start) or is_before(end, now))


def is_pinned(memory: Json) -> bool:
    return life_of(memory).pinned


def is_ours(memory: Json) -> bool:
    return str(memory["provenance"].get("extractor")).startswith(_US)


def decider_of(memory: Json) -> Decider | None:
    """A status that differs from the one decided was typed in an editor."""
    if decision := life_of(memory).decision:
        return decision.by if decision.status == status_of(memory) else "person"
    return "person" if memory["provenance"]["platform"] == "manual" else None


def is_set_by_hand(memory: Json) -> bool:
    """Only the person may change such a memory."""
    return is_pinned(memory) or decider_of(memory) == "person"


def reason_of(memory: Json) -> Reason | None:
    """Tell why it is retired, if it is."""
    decision = life_of(memory).decision if is_retired(memory) else None
    return decision.reason if decision else None


def date_of(memory: Json) -> str | None:
    """Give the last time at which it was said or changed, unless that is a guess."""
    temporal: dict[str, str] = memory["temporal"]
    created = None if life_of(memory).date_guessed else temporal["created_at"]
    return temporal.get("updated_at") or created
