"""Conditional and partial requests (RFC 9110, sections 13 and 14)."""

import re

from pam_schemas import problem_types
from pam_service.jobs import ServiceError

_ONE_RANGE = re.compile(r"bytes=([0-9]{0,30})-([0-9]{0,30})", re.IGNORECASE)


def is_unchanged(headers: dict[str, str], etag: str) -> bool:
    known = headers.get("if-none-match", "").replace(",", " ").split()
    return any(tag.removeprefix("W/") in (etag, "*") for tag in known)


def requested_range(headers: dict[str, str], etag: str, size: int) -> range | None:
    """The bytes asked for. None is the whole file, also for several ranges or a malformed one."""
    match = _ONE_RANGE.fullmatch(headers.get("range", ""))
    if not match or headers.get("if-range", etag) != etag:
        return None
    first, last = match.groups()
    if (not first and not last) or (first and last and int(last) < int(first)):
        return None
    if first:
        wanted = range(int(first), min(int(last) + 1, size) if last else size)
    else:
        wanted = range(max(size - int(last), 0), size)
    if not wanted:
        raise ServiceError(
            problem_types.RANGE_NOT_SATISFIABLE,
            f"The file has {size:,} bytes. Ask for a range inside it.",
            headers={"Content-Range": f"bytes */{size}"},
        )
    return wanted
