"""Checks a memory's status and the order of times, and what may be in an export."""

from collections.abc import Iterator
from typing import Any

from pam_core.reporting.rules import Fault, Rule
from pam_core.spec.instants import is_before
from pam_core.validation.facts import Ids
from pam_core.validation.malformed import MALFORMED

_CLOCK_HINT = "Correct one of the two. Times are compared as instants, so check their zones too."

STATUS_SUPERSEDED = Rule(
    "status-superseded",
    "warning",
    spec="7",
    summary="A memory has the status 'superseded' without superseded_by, or the reverse.",
    hint="Set temporal.superseded_by exactly when the status is 'superseded'.",
)
ORDER = Rule(
    "temporal-order",
    "error",
    summary="updated_at is before created_at, or valid_until is before valid_from.",
    hint=_CLOCK_HINT,
)
REINFORCED = Rule(
    "temporal-reinforced",
    "warning",
    summary="A memory's last_reinforced is before its created_at.",
    hint=_CLOCK_HINT,
)
NOT_EXPORTABLE = Rule(
    "not-exportable",
    "error",
    spec="21.1",
    summary="A memory that is marked as not exportable is in the export.",
    hint="Leave the memory out, as repair does, or set access.exportable to true.",
)
INCREMENTAL_INCOMPLETE = Rule(
    "incremental-incomplete",
    "warning",
    spec="16.2",
    summary="An incremental export has no base_export_id, or no since.",
    hint="Set base_export_id to the export_id of the export that this one builds on, and since to "
    "the time from which it holds changes.",
)


def check_lifecycle(memories: list[Any], start: int, ids: Ids) -> Iterator[Fault]:
    for index, memory in enumerate(memories, start):
        status, successor = memory.get("status"), memory["temporal"].get("superseded_by")
        if status == "superseded":
            if successor is None:
                message = f"Memory {ids.name(index)} is superseded, but has no superseded_by."
                yield STATUS_SUPERSEDED.at("memories", index, message=message)
        elif isinstance(successor, str) and status is not MALFORMED:
            message = f"Memory {ids.name(index)} has superseded_by, but is {status or 'active'}."
            yield STATUS_SUPERSEDED.at("memories", index, message=message)
        if (access := memory.get("access")) and access.get("exportable") is False:
            message = f"Memory {ids.name(index)} is marked as not exportable, yet was exported."
            yield NOT_EXPORTABLE.at("memories", index, "access", "exportable", message=message)


def check_incremental(store: dict[str, Any]) -> Iterator[Fault]:
    missing = [field for field in ("base_export_id", "since") if store.get(field) in (None, "")]
    if store.get("export_type") == "incremental" and missing:
        message = f"The export is incremental, but has no {' and no '.join(missing)}."
        yield INCREMENTAL_INCOMPLETE.at(message=message)


def check_update_time(temporal: Any, *path: str | int) -> Iterator[Fault]:
    """`path` leads to the owner of the `temporal` block."""
    if is_before(temporal.get("updated_at"), temporal["created_at"]):
        yield ORDER.at(*path, "temporal", "updated_at", message="updated_at is before created_at.")


def check_memory_times(memories: list[Any], start: int) -> Iterator[Fault]:
    for index, memory in enumerate(memories, start):
        temporal = memory["temporal"]
        if temporal.get("updated_at"):
            yield from check_update_time(temporal, "memories", index)
        if (until := temporal.get("valid_until")) and is_before(until, temporal.get("valid_from")):
            message = "valid_until is before valid_from."
            yield ORDER.at("memories", index, "temporal", "valid_until", message=message)
        reinforced = (confidence := memory.get("confidence")) and confidence.get("last_reinforced")
        if reinforced and is_before(reinforced, temporal["created_at"]):
            yield REINFORCED.at("memories", index, "confidence", "last_reinforced")
