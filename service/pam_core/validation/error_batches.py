"""Keeps few violations in memory at once. An engine gathers all those of what it is given."""

import gc
from collections.abc import Iterator
from typing import Any

from pam_core.limits import Limits
from pam_core.reporting.rules import JsonPath
from pam_core.validation.engines import Checker, Violation

# A value has at most a few violations, and each takes some kilobytes.
_MOST_VALUES = 2000
# No schema looks deeper than this.
_DEEPEST = 8


def violations_by_run(
    check: Checker, records: list[Any], limits: Limits
) -> Iterator[tuple[int, list[Any], list[Violation]]]:
    """Give the records in runs, each with the index at which it starts and its violations."""
    if check.is_valid(records):
        yield 0, records, []
        return
    for start, run in _runs(records):
        if len(run) == 1:
            _require_few(check, run, limits)
        yield start, run, [] if check.is_valid(run) else check.violations(run)


def violations_of(check: Checker, record: Any, limits: Limits) -> list[Violation]:
    if check.is_valid(record):
        return []
    _require_few(check, record, limits)
    return check.violations(record)


def _require_few(check: Checker, record: Any, limits: Limits) -> None:
    """Only long lists can have many violations, so these are counted piece by piece."""
    count = 0
    for path, items in _pieces_of_lists(record, ()):
        alone: Any = items
        for step in reversed(path):
            alone = [alone] if isinstance(step, int) else {step: alone}
        found = () if check.is_valid(alone) else check.violations(alone)
        count += len({(v.path, v.keyword) for v in found if len(v.path) > len(path)})
        limits.require_few_faults(count)


def _pieces_of_lists(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, list[Any]]]:
    if len(path) >= _DEEPEST or _count_values(value) <= _MOST_VALUES:
        return
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _pieces_of_lists(inner, (*path, key))
        return
    for _, run in _runs(value):
        if _count_values(run) > _MOST_VALUES + 1:
            yield from _pieces_of_lists(run[0], (*path, 0))
        else:
            yield path, run


def _runs(items: list[Any]) -> Iterator[tuple[int, list[Any]]]:
    """Cut the items into runs that have few values, or else one item."""
    start = held = 0
    for index, count in enumerate(map(_count_values, items)):
        if held and held + count > _MOST_VALUES:
            yield start, items[start:index]
            start, held = index, 0
        held += count
    yield start, items[start:]


def _count_values(value: Any) -> int:
    """The count is exact only while there are few values."""
    count, level = 0, [value]
    while level and (count := count + len(level)) <= _MOST_VALUES:
        level = gc.get_referents(*level)
    return count
