"""Changes a memory's status, and records who did so, why and when. Nothing is deleted."""

from datetime import MAXYEAR, UTC, datetime, timedelta

from msgspec.structs import replace

from pam_core.editing.life import Decider, Decision, Reason, life_of, note
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath
from pam_core.spec.instants import is_before, utc_now
from pam_schemas.documents import MemoryStatus


def retire(
    memory: Json,
    by: Decider,
    reason: Reason,
    successor: str | None = None,
    at: datetime | None = None,
) -> None:
    """It becomes superseded if it has a successor, and else archived or retracted."""
    status: MemoryStatus = "retracted" if reason == "retracted" else "archived"
    decide(memory, "superseded" if successor else status, by, reason, at)
    if successor:
        memory["temporal"]["superseded_by"] = successor


def restore(memory: Json, by: Decider, reason: Reason = "restored") -> None:
    """Make it current, even if its time had passed or not yet come."""
    decide(memory, "active", by, reason)
    temporal, now = memory["temporal"], utc_now()
    if is_before(temporal.get("valid_until"), now):
        del temporal["valid_until"]
    if is_before(now, temporal.get("valid_from")):
        del temporal["valid_from"]


def decide(
    memory: Json, status: MemoryStatus, by: Decider, reason: Reason, at: datetime | None = None
) -> None:
    """The memory's own dates stay, since they tell when the fact was said."""
    earlier = life_of(memory).decision
    at = at or after(earlier.at if earlier else None)
    note(memory, decision=Decision(status, by, reason, at))
    memory["status"] = status
    memory["temporal"] = {k: v for k, v in memory["temporal"].items() if k != "superseded_by"}


def drop_successor(memory: Json, path: JsonPath, log: ChangeLog) -> None:
    """The memory that replaced this one is gone. That does not make this one true again."""
    del memory["temporal"]["superseded_by"]
    message = "The memory that superseded this one is not in the store."
    log.add("reference-removed", message, *path, "temporal", "superseded_by")
    if memory.get("status") == "superseded":
        memory["status"] = "archived"
        if (decision := life_of(memory).decision) and decision.status == "superseded":
            note(memory, decision=replace(decision, status="archived"))
        log.add(
            "status-changed", "The memory has no successor, so it is archived.", *path, "status"
        )


def after(earlier: datetime | None, now: datetime | None = None) -> datetime:
    """The later decision wins a merge, so it must be later even if a clock is wrong."""
    now = now or datetime.now(UTC)
    is_ahead = earlier and earlier >= now and earlier.year < MAXYEAR
    return earlier + timedelta(microseconds=1) if earlier and is_ahead else now
