"""Defines the results that both JSON Schema engines give, and runs the fast engine."""

from collections.abc import Callable
from functools import cache, reduce
from operator import getitem
from typing import Any, NamedTuple, TypeVar

import jsonschema_rs

from pam_core.documents.decoding import without_surrogates
from pam_core.reporting.rules import JsonPath

Schema = dict[str, Any]
Result = TypeVar("Result")


class Violation(NamedTuple):
    path: JsonPath
    keyword: str
    schema: Schema  # the part of the schema that holds the keyword
    conditional: bool  # whether that part is a `then` or an `else`, or lies in one


class Checker(NamedTuple):
    is_valid: Callable[[Any], bool]
    violations: Callable[[Any], list[Violation]]


CONDITIONALS = frozenset({"then", "else"})


def compile_fast(schema: Schema) -> Checker:
    # The mask spares it from spelling out each faulty value in a message that is never read.
    validator = jsonschema_rs.Draft202012Validator(schema, validate_formats=True, mask="")

    @cache
    def place_in_schema(*steps: str | int) -> tuple[str, Schema, bool]:
        part: Any = reduce(getitem, steps[:-1], schema)  # type: ignore[arg-type]
        return str(steps[-1]), part, not CONDITIONALS.isdisjoint(steps[:-1])

    def violations(instance: Any) -> list[Violation]:
        return [
            Violation(tuple(error.instance_path), *place_in_schema(*error.schema_path))
            for error in validator.iter_errors(instance)
        ]

    return Checker(_despite_surrogates(validator.is_valid), _despite_surrogates(violations))


def _despite_surrogates(check: Callable[[Any], Result]) -> Callable[[Any], Result]:
    def tolerant(instance: Any) -> Result:
        try:
            return check(instance)
        except ValueError:  # Rust's strings cannot hold half a surrogate pair
            return check(without_surrogates(instance))

    return tolerant
