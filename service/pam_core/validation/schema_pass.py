"""Runs an official JSON Schema over a document's head and batches."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import groupby
from operator import getitem
from typing import Any, NamedTuple

from pam_core.documents.reading import Batch, Document
from pam_core.reporting.rules import Fault, JsonPath
from pam_core.runtime import Runtime, SchemaEngine
from pam_core.validation.engines import Checker, Violation, compile_fast
from pam_core.validation.error_batches import violations_by_run, violations_of
from pam_core.validation.malformed import with_masks
from pam_core.validation.rules import schema as schema_rules
from pam_schemas.official import SCHEMA_NAMES, DocumentKind, load_schema

# Of the keywords that one value fails, only the first in this order is reported.
_MOST_SPECIFIC_FIRST = [
    *("type", "const", "enum"),
    *("minLength", "maxLength", "minimum", "maximum", "minItems"),
    *("pattern", "format", "uniqueItems"),
]


class _Breach(NamedTuple):
    fault: Fault
    hides: JsonPath | None


@cache
def _compiled(kind: DocumentKind, engine: SchemaEngine) -> tuple[Checker, dict[str, Checker]]:
    """Compile a checker for a document's head, and one for each of its top-level lists."""
    compile_schema = compile_fast
    if engine == "jsonschema":
        # Importing the reference engine takes longer than most validations.
        from pam_core.validation.reference_engine import compile_reference as compile_schema
    schema = load_schema(kind)
    return compile_schema(schema), {
        field: compile_schema({"$defs": schema["$defs"], **rules})
        for field, rules in schema["properties"].items()
        if rules.get("type") == "array"
    }


class SchemaPass:
    def __init__(self, kind: DocumentKind, runtime: Runtime) -> None:
        self._head, self.lists = _compiled(kind, runtime.schema_engine)
        self._limits = runtime.limits

    def check_head(self, head: dict[str, Any]) -> tuple[Any, list[Fault]]:
        """Give the head with each faulty value masked, and the faults."""
        if not (violations := violations_of(self._head, head, self._limits)):
            return head, []
        return self._masking(head, _breaches(head, violations))

    def check_batch(self, batch: Batch) -> Iterator[tuple[Batch, list[Any]]]:
        """Give the batch with its masked items. One with faults comes in parts that hold them."""
        check = self.lists[batch.field]
        find_breaches = _memory_breaches if batch.field == "memories" else _breaches
        for start, items, violations in violations_by_run(check, batch.items, self._limits):
            masked, faults = items, list[Fault]()
            if violations:
                masked, faults = self._masking(items, find_breaches(items, violations))
            yield Batch.placing(batch.field, batch.start + start, items, faults), masked

    def violations(self, document: dict[str, Any]) -> Iterator[Violation]:
        """Give the violations of a whole document, for a caller that mends them."""
        whole = Document.of_value(document)
        yield from violations_of(self._head, whole.head, self._limits)
        for batch in whole.batches(*self.lists):
            yield from self.violations_in(batch)

    def violations_in(self, batch: Batch) -> Iterator[Violation]:
        """Give a batch's violations, with paths from the root of the document."""
        check = self.lists[batch.field]
        for start, _, found in violations_by_run(check, batch.items, self._limits):
            for (index, *steps), keyword, schema, conditional in found:
                path = (batch.field, batch.start + start + int(index), *steps)
                yield Violation(path, keyword, schema, conditional)

    def _masking(self, instance: Any, breaches: Iterable[_Breach]) -> tuple[Any, list[Fault]]:
        # A head is one record, and so is each item of a list.
        record_depth, found = int(isinstance(instance, list)), []
        counts: Counter[JsonPath] = Counter()
        for breach in breaches:
            counts[record := breach.fault.path[:record_depth]] += 1
            self._limits.require_few_faults(counts[record])
            found.append(breach)
        found.sort(key=lambda breach: (breach.fault.path, breach.fault.message))
        masked = with_masks(instance, (breach.hides for breach in found if breach.hides))
        return masked, [breach.fault for breach in found]


def warm_up(runtime: Runtime) -> None:
    """Compile the schemas now, so that no request and no forked job has to."""
    for kind in SCHEMA_NAMES:
        SchemaPass(kind, runtime)


def _breaches(instance: Any, violations: list[Violation]) -> Iterator[_Breach]:
    by_path = sorted(violations, key=lambda violation: violation.path)
    for path, group in groupby(by_path, key=lambda violation: violation.path):
        value: Any = reduce(getitem, path, instance)
        # An engine may report a keyword once for each field that it concerns.
        distinct = {(violation.keyword, violation.conditional): violation for violation in group}
        of_value = []
        for violation in distinct.values():
            if violation.keyword == "required":
                for name in violation.schema["required"]:
                    if name not in value:
                        yield _Breach(schema_rules.missing_field(violation, name), (*path, name))
            elif violation.keyword == "additionalProperties":
                for name in value.keys() - violation.schema["properties"].keys():
                    yield _Breach(schema_rules.unknown_field(violation, name, value), None)
            else:
                of_value.append(violation)
        if of_value:
            first = min(of_value, key=_rank)
            still_usable = first.keyword == "uniqueItems"
            yield _Breach(schema_rules.wrong_value(first, value), None if still_usable else path)


def _rank(violation: Violation) -> tuple[int, bool]:
    return _MOST_SPECIFIC_FIRST.index(violation.keyword), not violation.conditional


def _memory_breaches(memories: list[Any], violations: list[Violation]) -> Iterator[_Breach]:
    """A memory's only conditional ties `custom_type` to `type`, and has a rule of its own."""
    explained = set()
    for index in {int(violation.path[0]) for violation in violations if violation.conditional}:
        if fault := schema_rules.custom_type(memories[index], index):
            explained.add((index, "custom_type"))
            yield _Breach(fault, None)
    others = [v for v in violations if not v.conditional and v.path not in explained]
    yield from _breaches(memories, others)
