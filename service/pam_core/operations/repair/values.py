"""Mends values that the official schema refuses, where there is one obvious answer."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from pam_core.documents.kinds import document_kind
from pam_core.documents.reading import Batch
from pam_core.documents.spooled import SpooledList, in_batches, spooled_lists
from pam_core.editing.items import value_at
from pam_core.editing.sdk_form import remove_leap_seconds
from pam_core.model import Json
from pam_core.reporting.changes import ChangeCode, ChangeLog
from pam_core.reporting.rules import JsonPath, quoted
from pam_core.runtime import Runtime
from pam_core.spec.instants import from_iso_8601
from pam_core.spec.normal_forms import normalised
from pam_core.spec.tags import as_tags
from pam_core.spec.urls import encode_url
from pam_core.validation.engines import Schema, Violation
from pam_core.validation.schema_pass import SchemaPass

_TAG = re.compile(r"[a-z0-9][a-z0-9_-]*")
_PLATFORM_PATTERN = "^[a-z0-9_-]{2,32}$"
_LANGUAGE_PATTERN = "^[a-z]{2,3}("


def mend_values(document: Json, runtime: Runtime, log: ChangeLog) -> None:
    kind = document_kind(document)
    assert kind is not None
    # One mend can bring the next fault to light, as under a key that is now spelt right.
    logged = -1
    while logged < len(log.changes):
        logged = len(log.changes)
        _mend_once(document, SchemaPass(kind, runtime), log)
    remove_leap_seconds(document, log)


def _mend_once(document: Json, schema: SchemaPass, log: ChangeLog) -> None:
    """Mend in the order of the paths. A spooled list takes its turn among the other fields."""
    lists = spooled_lists(document)
    by_field: dict[JsonPath, list[Violation]] = {(field,): [] for field in lists}
    for violation in _mendable(schema.violations(document | {f: [] for f in lists})):
        by_field.setdefault(violation.path[:1], []).append(violation)
    for path, violations in sorted(by_field.items()):
        _mend_each(document, violations, log)
        if path and (field := str(path[0])) in lists and field in schema.lists:
            _mend_items(field, lists[field], schema, log)


def _mend_items(field: str, items: SpooledList, schema: SchemaPass, log: ChangeLog) -> None:
    for start, batch in in_batches(items):
        found = _mendable(schema.violations_in(Batch(field, start, batch)))
        # Nothing can be done for an item that is no object.
        objects = {n: item for n, item in enumerate(batch, start) if isinstance(item, dict)}
        violations = [violation for violation in found if violation.path[1] in objects]
        _mend_each({field: objects}, violations, log)
        for index in {int(violation.path[1]) for violation in violations}:
            items[index] = objects[index]


def _mendable(violations: Iterable[Violation]) -> Iterator[Violation]:
    """A list of tags is mended as one, however many of them are faulty."""
    for each in violations:
        if not each.conditional and each.keyword != "required":
            yield each._replace(path=each.path[:-1]) if each.path[-2:-1] == ("tags",) else each


def _mend_each(document: Json, violations: list[Violation], log: ChangeLog) -> None:
    for _, violation in sorted({_place(violation): violation for violation in violations}.items()):
        with suppress(LookupError):  # an earlier mend has removed it
            _mend(document, violation, log)


def _place(violation: Violation) -> tuple[object, ...]:
    """Sorting by this gives the same order with both engines."""
    return tuple((isinstance(step, str), step) for step in violation.path), violation.keyword


def _mend(document: Json, violation: Violation, log: ChangeLog) -> None:
    path, rules = violation.path, violation.schema
    if violation.keyword == "additionalProperties":
        _respell_keys(value_at(document, path), rules, path, log)
    elif path[-1:] == ("tags",):
        _mend_tags(value_at(document, path[:-1]), path, log)
    elif path:
        holder, value = value_at(document, path[:-1]), value_at(document, path)
        is_blank = value is None or (value == "" and violation.keyword in ("format", "enum"))
        if is_blank and isinstance(holder, dict):
            del holder[path[-1]]
            log.add("field-removed", "A field without a value was removed.", *path)
        elif (mend := _obvious_mend(value, violation.keyword, rules)) and mend[0] != value:
            holder[path[-1]], kind, message = mend
            log.add(kind, message, *path)


def _obvious_mend(value: Any, keyword: str, rules: Schema) -> tuple[Any, ChangeCode, str] | None:
    mended: Any = None
    kind: ChangeCode = "value-respelt"
    message = "The value was respelt to match the schema."
    if keyword == "type":
        mended, message = _retyped(value, rules["type"]), "The value now has the right JSON type."
    elif keyword == "uniqueItems" and all(isinstance(item, str) for item in value):
        mended, message = list(dict.fromkeys(value)), "A repeated item was removed."
    elif not isinstance(value, str):
        return None
    elif keyword == "enum":
        mended = _named_alike(value, rules["enum"])
    elif keyword == "pattern" and rules["pattern"] == _PLATFORM_PATTERN:
        mended = _as_tag(value)
    elif keyword == "pattern" and rules["pattern"].startswith(_LANGUAGE_PATTERN):
        mended = _as_language(value, rules["pattern"])
    elif keyword == "format" and rules["format"] == "uri":
        mended, kind, message = encode_url(value), "url-encoded", "The URL was percent-encoded."
    elif keyword == "format":
        mended, kind = from_iso_8601(value), "time-respelt"
        message = "The time is now RFC 3339. If it had no zone, it was taken as UTC."
    return None if mended is None else (mended, kind, message)


def _retyped(value: Any, wanted: str | list[str]) -> Any:
    """Mend a value that has too many quotes, or too few."""
    types = [wanted] if isinstance(wanted, str) else wanted
    if "string" in types:
        # Other fractions may have lost a digit in reading; this one is the version of PAM.
        return str(value) if type(value) is int or repr(value) == "1.0" else None
    if isinstance(value, str):
        for name, shape in (("boolean", bool), ("integer", int), ("number", float)):
            with suppress(msgspec.DecodeError):
                if name in types:
                    return msgspec.json.decode(value.lower(), type=shape)
    return None


def _named_alike(name: str, known: list[Any]) -> str | None:
    """Find the known name that differs in nothing but case and separators."""

    def letters(spelling: str) -> str:
        return re.sub(r"[\s_-]", "", spelling).lower()

    return next((other for other in known if other and letters(other) == letters(name)), None)


def _respell_keys(fields: Json, rules: Schema, path: JsonPath, log: ChangeLog) -> None:
    known = rules["properties"]
    for key in [key for key in fields if key not in known]:
        if (meant := _named_alike(key, list(known))) and meant not in fields:
            fields[meant] = fields.pop(key)
            log.add("field-renamed", f"The field is now named {quoted(meant)}.", *path, key)


def _mend_tags(holder: Json, path: JsonPath, log: ChangeLog) -> None:
    given = holder["tags"]
    labels = given.split(",") if isinstance(given, str) else [] if given is None else given
    if not isinstance(labels, list) or any(isinstance(label, list | dict) for label in labels):
        return
    labels = [str(label) for label in labels if label is not None and str(label).strip()]
    tags = list(dict.fromkeys(_as_tag(label) or label for label in labels))
    if tags != given:
        holder["tags"] = tags
        log.add("tags-respelt", "Tags are now in lower case, hyphenated, and listed once.", *path)


def _as_tag(label: str) -> str | None:
    """Give None if a part of the meaning would be lost, as in C++ or in another script."""
    if _TAG.fullmatch(label):
        return label
    if label.rstrip().endswith(("+", "#")):
        return None
    if any(c.isalnum() and not c.isascii() for c in normalised("NFKD", label)):
        return None
    return next(iter(as_tags([label])), None)


def _as_language(name: str, pattern: str) -> str | None:
    """Turn a locale such as en_us into a language tag."""
    language, *rest = re.split("[_-]", name.strip().lower())
    tag = "-".join([language, *(part.title() if len(part) == 4 else part.upper() for part in rest)])
    return tag if re.fullmatch(pattern, tag) else None
