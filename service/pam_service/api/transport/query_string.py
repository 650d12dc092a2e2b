"""Reads a request's parameters into structs, refusing what the structs do not name."""

import json
import re
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from msgspec import Struct, inspect

from pam_core.dispatch.option_types import bare_type, options_in
from pam_core.errors import InvalidOption
from pam_schemas import problem_types
from pam_service.jobs import ServiceError

Query = TypeVar("Query", bound=Struct)
_IN_AN_ITEM = re.compile(r"at `\$\[(\d+)\][^`]*`$")


class Parameters:
    """The values given for the fields of some structs."""

    def __init__(self, query_string: bytes, *shapes: type[Struct]) -> None:
        self._known = options_in(*shapes)
        self._values: dict[str, Any] = {}
        self._required = _required_in(*shapes)
        for name, text in _pairs(query_string) if query_string else ():
            if name in self._known and self._known[name].private:
                raise InvalidOption(
                    f"Gateways log URLs, so '{name}' is not taken there. Send it in a form's part "
                    f'named \'options\', as in {{"{name}": ["…"]}}.'
                )
            is_list = name in self._known and self._is_list(name)
            items = [item.strip() for item in text.split(",") if item.strip()] if is_list else text
            self._add(name, items, strict=False)

    @property
    def are_complete(self) -> bool:
        return self._required <= self._values.keys()

    def add_json(self, data: bytes, advice: str) -> None:
        """Take more from a JSON object. A null is a value that is not given."""
        for name, value in _members(data, advice):
            if value is not None or name not in self._known:
                self._add(name, _as_plain(value), strict=True)

    def as_struct(self, shape: type[Query]) -> Query:
        if missing := _required_in(shape).difference(self._values):
            name = min(missing)
            detail = f"'{name}' is required. It must be {_expected(self._known[name].kind)}."
            raise InvalidOption(detail)
        fields = shape.__struct_fields__
        return shape(**{name: value for name, value in self._values.items() if name in fields})

    def _is_list(self, name: str) -> bool:
        return isinstance(self._known[name].kind, inspect.VarTupleType)

    def _add(self, name: str, given: object, *, strict: bool) -> None:
        if name not in self._known:
            raise _unknown(name, list(self._known))
        if name in self._values and not self._is_list(name):
            raise InvalidOption(f"'{name}' is given twice. Give it once.")
        option = self._known[name]
        try:
            value = msgspec.convert(given, option.annotation, strict=strict)
        except msgspec.ValidationError as error:
            listed = "an array" if strict else "a comma-separated list"
            detail = f"'{name}' must be {_expected(option.kind, listed)}. {option.hint}".rstrip()
            if place := _IN_AN_ITEM.search(str(error)):
                detail += f" Item {int(place[1]) + 1} (`{name}[{place[1]}]`) is not: {error}."
            raise InvalidOption(detail) from None
        self._values[name] = self._values[name] + value if name in self._values else value


@cache
def _required_in(*shapes: type[Struct]) -> frozenset[str]:
    return frozenset(name for name, option in options_in(*shapes).items() if option.required)


def _members(data: bytes, advice: str) -> tuple[tuple[str, Any], ...]:
    try:
        # Unlike msgspec, this reads UTF-16 and byte-order marks, and shows repeated names.
        members = json.loads(data, object_pairs_hook=tuple)
        msgspec.json.encode(members)  # fails for half a surrogate pair
    except (ValueError, RecursionError):
        members = None
    if not isinstance(members, tuple):
        raise InvalidOption(advice)
    return members


def _as_plain(value: Any) -> Any:
    """No option nests objects deeper than in a list."""
    if type(value) is list:
        return [dict(item) if type(item) is tuple else item for item in value]
    return dict(value) if type(value) is tuple else value


def _pairs(query_string: bytes) -> list[tuple[str, str]]:
    try:
        return parse_qsl(query_string.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise InvalidOption("The query string is not UTF-8. Percent-encode it as UTF-8.") from None


def _expected(kind: inspect.Type, listed: str = "a list") -> str:
    match kind:
        case inspect.BoolType():
            return "true or false"
        case inspect.LiteralType(values=values):
            return "one of " + ", ".join(map(str, values))
        case inspect.VarTupleType(item_type=item):
            return f"{listed}, each item {_expected(bare_type(item))}"
        case inspect.StructType(fields=fields):
            return "an object with some of " + ", ".join(field.name for field in fields)
        case inspect.IntType(ge=least, le=most):
            return f"a whole number from {least} " + ("up" if most is None else f"to {most}")
        case inspect.FloatType(ge=least):
            return f"a number from {least} up"
        case inspect.StrType(max_length=int(most)):
            return f"text of 1 to {most} characters"
    return "text"


def _unknown(name: str, known: list[str]) -> ServiceError:
    name = name[:100]
    if close := get_close_matches(name, known, n=1):
        advice = f"Did you mean '{close[0]}'?"
    else:
        advice = f"This route takes {', '.join(known) or 'none'}."
    return ServiceError(
        problem_types.PARAMETER_UNKNOWN, f"There is no parameter '{name}'. {advice}"
    )
