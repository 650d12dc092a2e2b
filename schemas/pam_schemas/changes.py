"""What a repair or a merge changed."""

from msgspec import Struct


class Change(Struct):
    """One change and its place in the input."""

    code: str
    message: str
    file: str | None = None
    pointer: str = ""


class Repair(Struct):
    """Every change made. What could not be mended stands in the report's errors and warnings."""

    changes: list[Change]
    counts: dict[str, int]


class Merge(Struct):
    """What was combined, and every change that combining needed."""

    inputs: list[str]
    changes: list[Change]
    counts: dict[str, int]
