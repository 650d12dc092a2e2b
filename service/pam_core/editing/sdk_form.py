"""Writes documents so that the official SDK reads them, and gives them the same checksum."""

import re
from typing import Any

import msgspec

from pam_core.documents.decoding import walk
from pam_core.documents.spooled import SpooledList
from pam_core.editing.items import block, value_at
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath
from pam_core.spec.canonical import MAX_SAFE_INTEGER
from pam_core.spec.instants import TIME_FIELDS, in_utc

_DATED_BLOCKS = ("temporal", "confidence", "provenance")
_BLOCKS = (*_DATED_BLOCKS, "access", "metadata")
_LEAP_SECOND = re.compile(rb":60[.Zz+-]")
# What a provider or a tool put there is not PAM's to respell.
_FREE_FORM = frozenset({"metadata", "raw_metadata", "input"})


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


def remove_leap_seconds(document: Json, log: ChangeLog) -> None:
    """The schema allows leap seconds, and the official SDK cannot read them."""
    for field, value in document.items():
        if isinstance(value, SpooledList):
            for index, data in enumerate(value.encoded):
                if _LEAP_SECOND.search(data):
                    _respell({field: {index: (item := value[index])}}, (field, index), log)
                    value[index] = item
        elif _LEAP_SECOND.search(msgspec.json.encode(value)):
            _respell(document, (field,), log)


def _respell(document: Json, start: JsonPath, log: ChangeLog) -> None:
    for path, value in walk(value_at(document, start), start):
        is_time = path and path[-1] in TIME_FIELDS and _FREE_FORM.isdisjoint(path)
        if is_time and isinstance(value, str) and value[17:19] == "60" and in_utc(value):
            value_at(document, path[:-1])[path[-1]] = in_utc(value)
            log.add("time-respelt", "A leap second became the microsecond before it.", *path)
