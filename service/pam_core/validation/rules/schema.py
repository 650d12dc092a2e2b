"""Puts schema violations into words. They name fields and never quote a value."""

import difflib
import re
from functools import cache, partial
from typing import Any, get_args

from pam_core.reporting.rules import Fault, JsonPath, Rule, quoted
from pam_core.validation.engines import Schema, Violation
from pam_schemas.documents import MemoryType
from pam_schemas.official import SCHEMA_NAMES, load_schema

_OWN_DATA = (
    "Data of your own goes in a memory's 'metadata', or in the 'raw_metadata' of a conversation "
    "or message."
)

REQUIRED = Rule(
    "schema-required",
    "error",
    summary="A required field is missing.",
    hint="Add the field.",
)
UNKNOWN_FIELD = Rule(
    "schema-unknown-field",
    "error",
    summary="An object has a field that PAM does not define.",
    hint=f"Remove it. {_OWN_DATA}",
)
TYPE = Rule(
    "schema-type",
    "error",
    summary="A value has the wrong JSON type.",
    hint="Write a value of the type that the schema gives.",
)
ENUM = Rule(
    "schema-enum",
    "error",
    summary="A value is not one of those allowed.",
    hint="Use one of the allowed values, in the same case.",
)
PATTERN = Rule(
    "schema-pattern",
    "error",
    summary="A string does not have the required shape.",
    hint="Rewrite it in the shape that the schema gives.",
)
FORMAT = Rule(
    "schema-format",
    "error",
    summary="A string is not an RFC 3339 time, or not a URI.",
    hint="Write times like 2026-03-01T10:00:00Z, and URIs with a scheme and percent-encoding.",
)
RANGE = Rule(
    "schema-range",
    "error",
    summary="A number or a length is out of bounds.",
    hint="Bring it within the bounds that the schema gives.",
)
UNIQUE = Rule(
    "schema-unique",
    "error",
    summary="A list holds the same item more than once.",
    hint="Remove the repeats.",
)
CUSTOM_TYPE = Rule(
    "custom-type",
    "error",
    spec="5.1",
    summary="A memory has the type 'custom' without a custom_type, or the reverse.",
    hint="Give custom_type exactly when the type is 'custom'.",
)

_PATTERNS_IN_WORDS = {
    r"^[0-9]+\.[0-9]+(-(rc|alpha|beta)[0-9]*)?$": "two numbers, such as 1.0 or 1.1-rc1",
    r"^[a-zA-Z0-9_-]+/[0-9]+\.[0-9]+\.[0-9]+$": "a name of letters, digits, '_' and '-', then a "
    "slash and a version of three numbers, such as my-exporter/1.0.0",
    r"^did:[a-z0-9]+:.+$": "a DID: 'did:', a lowercase method, ':' and an identifier, such as "
    "did:web:example.com",
    r"^sha256:[a-f0-9]{64}$": "'sha256:' and then 64 lowercase hex digits",
    r"^[a-z0-9][a-z0-9_-]*$": "lowercase ASCII letters, digits, '_' and '-', beginning with a "
    "letter or digit, such as machine-learning",
    r"^[a-z0-9_-]{2,32}$": "2 to 32 lowercase ASCII letters, digits, '_' and '-', such as chatgpt",
    r"^[a-z]{2,3}(-[A-Z][a-z]{3})?(-[A-Z]{2})?$": "a language tag, such as en, pt-BR or zh-Hant-TW",
}
_BOUNDS_IN_WORDS = {
    "minimum": "be at least {:g}",
    "maximum": "be at most {:g}",
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minItems": "have at least {} items",
}
_SCHEMA_TYPES_IN_WORDS = {
    "string": "a string",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "an array",
    "object": "an object",
    "null": "null",
}
_VALUES_IN_WORDS: dict[type, str] = {
    str: "a string",
    int: "a number",
    float: "a number",
    bool: "a boolean",
    list: "an array",
    dict: "an object",
    type(None): "null",
}
_TIME_WITHOUT_ZONE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?")
_BECAUSE_SIGNED = " A signed store needs it, since the signature covers it."


def missing_field(violation: Violation, name: str) -> Fault:
    return REQUIRED.at(
        *violation.path,
        message=f"The required field '{name}' is missing.",
        hint=f"Add '{name}' to this object." + (_BECAUSE_SIGNED if violation.conditional else ""),
    )


def unknown_field(violation: Violation, name: str, holder: dict[str, Any]) -> Fault:
    return UNKNOWN_FIELD.at(
        *violation.path,
        name,
        message=f"PAM defines no field {quoted(name)} here.",
        diagnose=partial(_field_suggestion, name, violation.schema["properties"], holder),
    )


def wrong_value(violation: Violation, value: Any) -> Fault:
    path, keyword, schema, _ = violation
    subject = _subject(path)
    if keyword == "type":
        return _wrong_type(violation, value)
    if keyword in ("enum", "const"):
        allowed = [choice for choice in schema.get("enum") or [schema["const"]] if choice]
        message = f"{subject} must be one of: {', '.join(allowed)}."
        return ENUM.at(*path, message=message, diagnose=partial(_suggestion, value, allowed))
    if keyword == "pattern":
        hint = f"Write {_PATTERNS_IN_WORDS[schema['pattern']]}."
        if value != value.strip():
            hint += " This one begins or ends with a space or line break."
        return PATTERN.at(*path, message=f"{subject} does not have the required shape.", hint=hint)
    if keyword == "format":
        return _wrong_format(path, schema, value)
    if keyword == "uniqueItems":
        return UNIQUE.at(*path, message=f"{subject} holds the same item more than once.")
    if keyword in ("minLength", "minItems") and not value:
        hint = "Give it a value, or leave it out if it is optional."
        return RANGE.at(*path, message=f"{subject} must not be empty.", hint=hint)
    bounds = " and ".join(w.format(schema[k]) for k, w in _BOUNDS_IN_WORDS.items() if k in schema)
    return RANGE.at(*path, message=f"{subject} is out of range.", hint=f"It must {bounds}.")


def custom_type(memory: Any, index: int) -> Fault | None:
    """Give None if the fault lies in one of the two fields alone, since it is reported there."""
    if not isinstance(memory, dict) or memory.get("type") not in get_args(MemoryType):
        return None
    if memory["type"] != "custom":
        return CUSTOM_TYPE.at(
            index,
            message=f"The memory has a custom_type, but its type is '{memory['type']}'.",
            hint="Remove custom_type, or set the type to 'custom'.",
        )
    if memory.get("custom_type") in (None, ""):
        return CUSTOM_TYPE.at(
            index,
            message="The memory has the type 'custom', but no custom_type.",
            hint="Name the type in custom_type, or use one of the standard types.",
        )
    return None


def _subject(path: JsonPath) -> str:
    if isinstance(path[-1], str):
        return f"'{path[-1]}'"
    return f"An item of '{path[-2]}'" if len(path) > 1 else "The item"


def _suggestion(given: str, known: list[str], likeness: float = 0.6) -> str | None:
    lowered = [name.lower() for name in known]
    nearest = difflib.get_close_matches(given[:64].lower(), lowered, n=1, cutoff=likeness)
    return next((f"Did you mean '{name}'?" for name in known if name.lower() in nearest), None)


def _field_suggestion(name: str, known: dict[str, Schema], holder: dict[str, Any]) -> str | None:
    """Never a field that is there already. The guess may be wrong, so the rule's hint follows."""
    guess = _suggestion(name, [field for field in known if field not in holder], likeness=0.75)
    for field, rules in known.items():
        if name in _definitions().get(rules.get("$ref", ""), rules).get("properties", ()):
            if isinstance(holder.get(field), dict) and name in holder[field]:
                return f"There is one inside '{field}' already, so remove this one. {_OWN_DATA}"
            guess = f"Did you mean '{name}' inside '{field}'?"
            break
    return guess and f"{guess} If not, remove it. {_OWN_DATA}"


@cache
def _definitions() -> dict[str, Schema]:
    """Map each `$ref` of the three schemas to its definition."""
    schemas = map(load_schema, SCHEMA_NAMES)
    return {f"#/$defs/{name}": rules for each in schemas for name, rules in each["$defs"].items()}


def _wrong_type(violation: Violation, value: Any) -> Fault:
    types = violation.schema["type"]
    names = [types] if isinstance(types, str) else types
    wanted = " or ".join(_SCHEMA_TYPES_IN_WORDS[name] for name in names)
    hint = f"Write {wanted}."
    if violation.conditional:
        hint += _BECAUSE_SIGNED
    elif value is None:
        hint += " An optional field that cannot be null is left out instead."
    elif isinstance(value, str) and {"number", "integer", "boolean"}.intersection(names):
        hint = f"Write {wanted}, without quotes."
    elif fields := violation.schema.get("properties"):
        hint = f"Write {wanted}. Its fields are: {', '.join(fields)}."
    elif violation.schema.get("format") == "date-time":
        hint = "Write an RFC 3339 time in quotes, such as 2026-03-01T10:00:00Z."
    found = _VALUES_IN_WORDS.get(type(value), "another type")
    if isinstance(value, float) and "integer" in names:
        found = "a fraction"
    message = f"{_subject(violation.path)} must be {wanted}, not {found}."
    return TYPE.at(*violation.path, message=message, hint=hint)


def _wrong_format(path: JsonPath, schema: Schema, value: str) -> Fault:
    if schema["format"] == "uri":
        return FORMAT.at(
            *path,
            message=f"{_subject(path)} is not a URI.",
            hint="Begin with a scheme such as https://, and percent-encode spaces, brackets and "
            "whatever is not ASCII.",
        )
    hint = "Write a real date, a T, the time with seconds, and a zone: 2026-03-01T10:00:00Z."
    if _TIME_WITHOUT_ZONE.fullmatch(value):
        hint = "The time zone is missing. Add Z for UTC, or an offset such as +02:00."
    return FORMAT.at(*path, message=f"{_subject(path)} is not an RFC 3339 time.", hint=hint)
