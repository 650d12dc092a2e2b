"""Sends a file whole or in part (RFC 9110), and describes that for the OpenAPI document."""

import re
from typing import Any
from urllib.parse import quote

from litestar import Response
from litestar.response import Stream

from pam_schemas import problem_types
from pam_service.api.openapi.contract import Reply
from pam_service.api.state import ApiRequest
from pam_service.jobs import ServiceError
from pam_service.jobs.download import Download

_ONE_RANGE = re.compile(r"bytes=([0-9]{0,30})-([0-9]{0,30})", re.IGNORECASE)
# Should a browser show a file after all, it has no origin and runs nothing.
_POLICY = "default-src 'none'; frame-ancestors 'none'; sandbox"
_FILE_HEADERS = {
    "Content-Disposition": "A name for the file.",
    "ETag": "Stays the same for as long as the file is kept.",
}
DOWNLOAD_PROBLEMS = (problem_types.RANGE_NOT_SATISFIABLE, problem_types.RESULT_INVALID)
RANGE_HEADERS = {
    "Range": "One range of bytes, such as `bytes=1000-`, to resume a download.",
    "If-Range": "Honour `Range` only if the file has this `ETag`.",
    "If-None-Match": "Answer 304 if the file has this `ETag`.",
}


def download_replies(what: str, *media_types: str) -> dict[int, Reply]:
    bodies = dict.fromkeys(media_types, bytes)
    return {
        200: Reply(f"The {what}.", bodies, _FILE_HEADERS),
        206: Reply(
            "The part that `Range` asked for.",
            bodies,
            _FILE_HEADERS | {"Content-Range": f"Where the part lies in the {what}."},
        ),
        304: Reply(f"The {what} is the one that `If-None-Match` names."),
    }


def download_answer(request: ApiRequest, file: Download) -> Response[Any]:
    etag = f'"{file.version}"'
    if is_unchanged(request.context.headers, etag):
        return Response(b"", status_code=304, headers={"ETag": etag})
    part = _requested_range(request.context.headers, etag, file.size)
    sent = part or range(file.size)
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Disposition": _disposition(file.file_name),
        "Content-Security-Policy": _POLICY,
        "Content-Length": str(len(sent)),
        "ETag": etag,
    }
    if part:
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{file.size}"
    status = 206 if part else 200
    if request.method == "HEAD":
        return Response(b"", status_code=status, media_type=file.media_type, headers=headers)
    chunks = file.read(sent.start, sent.stop)
    return Stream(chunks, status_code=status, media_type=file.media_type, headers=headers)


def is_unchanged(headers: dict[str, str], etag: str) -> bool:
    known = headers.get("if-none-match", "").replace(",", " ").split()
    return any(tag.removeprefix("W/") in (etag, "*") for tag in known)


def _requested_range(headers: dict[str, str], etag: str, size: int) -> range | None:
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


def _disposition(file_name: str) -> str:
    """RFC 6266. A name from a bundle may hold any character."""
    encoded = quote(file_name, safe="")
    if encoded == file_name:
        return f'attachment; filename="{file_name}"'
    return f"attachment; filename*=UTF-8''{encoded}"
