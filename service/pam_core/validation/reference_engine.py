"""The `jsonschema` library, corrected where its defaults depart from JSON Schema."""

import ipaddress
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

from pam_core.spec.instants import parse_instant
from pam_core.validation.engines import CONDITIONALS, Checker, Schema, Violation


def _uri_characters(extra: str) -> str:
    return rf"(?:[A-Za-z0-9._~!$&'()*+,;={extra}-]|%[0-9A-Fa-f]{{2}})*+"


# RFC 3986, appendix A.
_URI = re.compile(
    rf"""[A-Za-z][A-Za-z0-9+.-]*+:
    (?: //(?:{_uri_characters(":")}@)?
          (?:\[(?:(?P<ipv6>[0-9A-Fa-f:.]+)|[vV][0-9A-Fa-f]+\.[\w.~!$&'()*+,;=:-]+)\]
            |{_uri_characters("")})
          (?::[0-9]*)?
          (?:/{_uri_characters(":@/")})?
      | (?!//){_uri_characters(":@/")} )
    (?:\?{_uri_characters(":@/?")})?
    (?:\#{_uri_characters(":@/?")})?""",
    re.VERBOSE | re.ASCII,
)


def _is_uri(value: object) -> bool:
    if not isinstance(value, str):
        return True
    uri = _URI.fullmatch(value)
    if uri and uri["ipv6"]:
        ipaddress.IPv6Address(uri["ipv6"])
    return uri is not None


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
    formats.checks("uri", raises=ValueError)(_is_uri)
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
