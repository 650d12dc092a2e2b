"""Removes leap seconds from a document's times."""

import re

import msgspec

from pam_core.documents.decoding import walk
from pam_core.documents.spooled import SpooledList
from pam_core.editing.items import value_at
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath
from pam_core.spec.instants import TIME_FIELDS, in_utc

_LEAP_SECOND = re.compile(rb":60[.Zz+-]")
# What a provider or a tool put there is not PAM's to respell.
_FREE_FORM = frozenset({"metadata", "raw_metadata", "input"})


def remove_leap_seconds(document: Json, log: ChangeLog) -> None:
    """The schema allows them, and the official SDK cannot read them."""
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
