"""Hides what the schema pass has reported, so that deep rules can trust the rest.

After masking, every value has the type that the schema gives it, or is `MALFORMED`; so is every
required field that was missing. That keeps a fault from being reported a second time.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from pam_core.reporting.rules import JsonPath


class _Malformed:
    """It is false and empty, but not None. Whatever is looked up in it is malformed too."""

    def __len__(self) -> int:
        return 0

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __getitem__(self, key: object) -> Any:
        return self

    def get(self, key: object, default: object = None) -> Any:
        return self


MALFORMED: Any = _Malformed()


def with_masks(value: Any, paths: Iterable[JsonPath]) -> Any:
    """Copy a value with `MALFORMED` at each path. What is not on the way to one is shared."""
    root = value.copy()
    copies = {id(root)}
    for *steps, last in paths:
        container = root
        for step in steps:
            if container[step] is not MALFORMED and id(container[step]) not in copies:
                container[step] = container[step].copy()
                copies.add(id(container[step]))
            container = container[step]
        if container is not MALFORMED:
            container[last] = MALFORMED
    return root
