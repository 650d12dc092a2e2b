"""What this service notes about a memory, in `metadata.pam_service`."""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from pam_core.documents.lenient_reading import Json
from pam_core.editing.items import block
from pam_core.spec.instants import is_before, utc_now
from pam_schemas import EXPORTER
from pam_schemas.documents import MemoryStatus

LIFE = "pam_service"
_US = EXPORTER.partition("/")[0] + "/"

Time = Annotated[datetime, Meta(tz=True)]
Decider = Literal["person", "model", "provider"]
Reason = Literal[
    "added", "reworded", "restored", "retracted", "replaced", "same", "ended", "unlisted"
]


class Decision(Struct, frozen=True, forbid_unknown_fields=True):
    """Who gave a memory its status, why and when."""

    status: MemoryStatus
    by: Decider
    reason: Reason
    at: Time


class Life(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    decision: Decision | None = None
    pinned: bool = False
    # When it was last pinned or unpinned.
    pinned_at: Time | None = None
    # Its source gave no date, so `created_at` is a guess.
    date_guessed: bool = False


_NOTHING = Life()


def life_of(memory: Json) -> Life:
    """A block that an editor has damaged counts as absent."""
    if not (noted := block(memory, "metadata").get(LIFE)):
        return _NOTHING
    try:
        return msgspec.convert(noted, Life)
    except msgspec.ValidationError:
        return _NOTHING


def note(memory: Json, **changes: object) -> None:
    life = msgspec.structs.replace(life_of(memory), **changes)
    metadata = block(memory, "metadata") | {LIFE: msgspec.to_builtins(life)}
    if life == _NOTHING:
        del metadata[LIFE]
    memory["metadata"] = metadata
    if not metadata:
        del memory["metadata"]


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


def date_of(memory: Json) -> str | None:
    """Give the last time at which it was said or changed, unless that is a guess."""
    temporal: dict[str, str] = memory["temporal"]
    created = None if life_of(memory).date_guessed else temporal["created_at"]
    return temporal.get("updated_at") or created
