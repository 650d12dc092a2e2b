"""Writes a memory so that the specification and the official SDK give it the same checksum."""

from typing import Any

from pam_core.editing.items import block
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath
from pam_core.spec.canonical import MAX_SAFE_INTEGER
from pam_core.spec.instants import TIME_FIELDS, in_utc

_DATED_BLOCKS = ("temporal", "confidence", "provenance")
_BLOCKS = (*_DATED_BLOCKS, "access", "metadata")


def write_sdk_form(memory: Json, path: JsonPath, log: ChangeLog) -> None:
    done = {
        "nulls left out": _drop_nulls(memory),
        "defaults written out": _add_defaults(memory),
        "times in UTC, to the microsecond": _respell_times(memory),
        "integers beyond 2^53 as strings": _quote_large_integers(memory.get("metadata")),
    }
    if steps := "; ".join(step for step, was_needed in done.items() if was_needed):
        log.add("sdk-form", f"The memory was rewritten for the official SDK: {steps}.", *path)


def _drop_nulls(memory: Json) -> bool:
    holders = [memory, *(block(memory, name) for name in _BLOCKS)]
    nulls = [(holder, key) for holder in holders for key in holder if holder[key] is None]
    for holder, key in nulls:
        del holder[key]
    return bool(nulls)


def _add_defaults(memory: Json) -> bool:
    before = len(memory), len(block(memory, "access"))
    is_superseded = "superseded_by" in block(memory, "temporal")
    memory.setdefault("status", "superseded" if is_superseded else "active")
    memory.setdefault("tags", [])
    if isinstance(access := memory.get("access"), dict):
        access.setdefault("visibility", "private")
        access.setdefault("exportable", True)
        access.setdefault("shared_with", [])
    return before != (len(memory), len(block(memory, "access")))


def _respell_times(memory: Json) -> bool:
    changed = False
    for name in _DATED_BLOCKS:
        fields = block(memory, name)
        for key in TIME_FIELDS.intersection(fields):
            if (time := in_utc(fields[key])) and time != fields[key]:
                fields[key], changed = time, True
    return changed


def _quote_large_integers(holder: Any) -> bool:
    if not isinstance(holder, dict | list):
        return False
    changed = False
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER:
            holder[key], changed = str(value), True
        else:
            changed |= _quote_large_integers(value)
    return changed
