"""Runs the `jsonschema` library, corrected where its defaults depart from JSON Schema."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

from pam_core.spec.instants import parse_instant
from pam_core.spec.urls import encode_url
from pam_core.validation.engines import CONDITIONALS, Checker, Schema, Violation

# RFC 3986 keeps this form of host for later versions of IP. No URL in use has one.
_FUTURE_HOST = re.compile(r"^([^/]*//(?:[^/?#@]*@)?)\[[vV][0-9A-Fa-f]+\.[\w.~!$&'()*+,;=:-]+\]")


def _is_uri(value: object) -> bool:
    """A text is a URI if nothing in it needs encoding."""
    if not isinstance(value, str):
        return True
    return value.isascii() and encode_url(uri := _FUTURE_HOST.sub(r"\1[::]", value)) == uri


def _is_date_time(value: object) -> bool:
    return not isinstance(value, str) or parse_instant(value) is not None


@cache
def _as_ecmascript(pattern: str) -> re.Pattern[str]:
    """Python's `$` also matches before a final newline, and its `.` takes other line breaks."""
    pattern = re.sub(r"(?<!\\)\.", r"[^\\n\\r\\u2028\\u2029]", pattern)
    return re.compile(re.sub(r"\$$", r"\\Z", pattern))


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _as_ecmascript(pattern).search(value):
        yield ValidationError("does not match")


def compile_reference(schema: Schema) -> Checker:
    formats = FormatChecker(formats=())
    formats.checks("date-time")(_is_date_time)
    formats.checks("uri")(_is_uri)
    extend: Any = validators.extend
    # With `$schema` in place, the library would go back to its own `pattern`.
    rules = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    # A typed conversation has tuples where decoded JSON has lists.
    types = Draft202012Validator.TYPE_CHECKER.redefine(
        "array", lambda _, value: isinstance(value, list | tuple)
    )
    reference = extend(Draft202012Validator, {"pattern": _pattern}, type_checker=types)
    validator = reference(rules, format_checker=formats)

    def check(instance: Any) -> list[Violation]:
        return [
            Violation(
                tuple(error.absolute_path),
                error.validator,
                error.schema,
                not CONDITIONALS.isdisjoint(error.absolute_schema_path),
            )
            for error in validator.iter_errors(instance)
        ]

    return Checker(validator.is_valid, check)
