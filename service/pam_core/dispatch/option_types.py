"""Describes an options struct's fields for query strings, flags and the manual."""

from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, inspect


class Option(NamedTuple):
    annotation: Any
    # The type without its description, and without the None that stands for "not given".
    kind: inspect.Type
    description: str
    required: bool
    default: Any
    # Whether it holds the user's words, and so must not stand in a URL.
    private: bool
    # What to say after refusing a value.
    hint: str


@cache
def options_in(*shapes: type[Struct]) -> dict[str, Option]:
    return {
        field.name: _option(field.type, field.required, None if field.required else field.default)
        for shape in shapes
        for field in msgspec.structs.fields(shape)
    }


@cache  # Many operations share an option, and every command's start waits for all of them.
def _option(annotation: Any, required: bool, default: Any) -> Option:
    kind = inspect.type_info(annotation)
    meta = kind if isinstance(kind, inspect.Metadata) else inspect.Metadata(kind)
    description = (meta.extra_json_schema or {}).get("description", "")
    extra = meta.extra or {}
    private, hint = bool(extra.get("private")), extra.get("hint", "")
    return Option(annotation, bare_type(kind), description, required, default, private, hint)


def bare_type(kind: inspect.Type) -> inspect.Type:
    if isinstance(kind, inspect.Metadata):
        return bare_type(kind.type)
    if isinstance(kind, inspect.UnionType):
        return next(bare_type(one) for one in kind.types if not isinstance(one, inspect.NoneType))
    return kind
