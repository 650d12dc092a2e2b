"""A route declares these things about itself, beside its name and docstring."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from pam_schemas.problem_types import ProblemType
from pam_service.api.queries import NoQuery


@dataclass(frozen=True)
class Header:
    """A plain string in its place is the meaning of an optional header that holds text."""

    meaning: str
    schema: Mapping[str, Any] = field(default_factory=lambda: {"type": "string"})
    required: bool = False


@dataclass(frozen=True)
class Reply:
    description: str
    # By media type: the Python type of the body. `str` is text and `bytes` a file.
    bodies: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str | Header] = field(default_factory=dict)
    example: Struct | None = None  # of the JSON body


@dataclass(frozen=True)
class Contract:
    replies: Mapping[int, Reply]
    query: type[Struct] = NoQuery
    # Those of the operation, on a route that takes an upload.
    options: type[Struct] | None = None
    # The JSON body of a route that takes no upload.
    body: type[Struct] | None = None
    # The media type of a body that is neither.
    raw_body: str | None = None
    request_headers: Mapping[str, str | Header] = field(default_factory=dict)
    # Problems beyond those that any route, or any upload, may give.
    problems: tuple[ProblemType, ...] = ()

    def __deepcopy__(self, memo: object) -> "Contract":
        """Litestar copies its routes, and msgspec's annotations cannot be copied."""
        return self
