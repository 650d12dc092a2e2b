"""Reads and writes the headers of tus 1.0."""

import base64
import re

from litestar.types import HTTPScope

from pam_core.errors import InvalidOption
from pam_schemas import problem_types
from pam_service.jobs import ServiceError
from pam_service.jobs.resumable.records import UploadMetadata

VERSION = "1.0.0"
PIECE_MEDIA_TYPE = "application/offset+octet-stream"
# It comes back in the answer to HEAD, whose headers must fit the 4 KiB that nginx allows them.
LONGEST_METADATA = 3072
_PAIR = re.compile(r"([!-+\--~]+)(?: ([A-Za-z0-9+/]*)={0,2})?")
RESPONSE_HEADERS = (
    "Tus-Extension",
    "Tus-Max-Size",
    "Tus-Resumable",
    "Tus-Version",
    "Upload-Expires",
    "Upload-Length",
    "Upload-Metadata",
    "Upload-Offset",
)


def adapt(scope: HTTPScope, headers: dict[str, str]) -> dict[bytes, bytes]:
    """Lets a POST stand for another method. Gives the headers that any answer must have."""
    if not f"{scope['path']}/".startswith("/v1/uploads/"):
        return {}
    method = headers.get("x-http-method-override", "").upper()
    # Never a GET, which other sites' pages may send; and the answer to a HEAD has no length.
    if scope["method"] == "POST" and method in ("PATCH", "DELETE"):
        scope["method"] = method  # type: ignore[typeddict-item]
    return {b"tus-resumable": VERSION.encode()}


def require_version(headers: dict[str, str]) -> None:
    if headers.get("tus-resumable") != VERSION:
        raise ServiceError(
            problem_types.TUS_VERSION_UNSUPPORTED,
            f"This route speaks the tus protocol. Send 'Tus-Resumable: {VERSION}'.",
            headers={"Tus-Version": VERSION},
        )


def require_plain_creation(headers: dict[str, str]) -> None:
    for name in ("Upload-Defer-Length", "Upload-Concat"):
        if name.lower() in headers:
            raise InvalidOption(
                f"{name} is not supported. Send one whole file, with its Upload-Length."
            )


def require_piece(headers: dict[str, str]) -> None:
    if headers.get("content-type", "").partition(";")[0].strip().lower() != PIECE_MEDIA_TYPE:
        detail = f"Send a piece with 'Content-Type: {PIECE_MEDIA_TYPE}'."
        raise ServiceError(problem_types.MEDIA_TYPE_UNSUPPORTED, detail)
    if headers.get("content-encoding", "").lower() not in ("", "identity"):
        raise ServiceError(
            problem_types.ENCODING_UNSUPPORTED,
            "A piece cannot have a Content-Encoding. To send less, upload a ZIP or .gz file.",
            headers={"Accept-Encoding": "identity"},
        )


def byte_count(headers: dict[str, str], name: str) -> int:
    text = headers.get(name.lower(), "").strip()
    if not re.fullmatch("[0-9]{1,100}", text):
        raise InvalidOption(f"{name} is required, and must be a whole number of bytes from 0 up.")
    return int(text)


def metadata(headers: dict[str, str]) -> UploadMetadata:
    header = headers.get("upload-metadata", "").replace("\n", ",").strip()
    if len(header) > LONGEST_METADATA:
        raise InvalidOption(
            f"Upload-Metadata is too long: the limit is {LONGEST_METADATA:,} bytes."
        )
    values: dict[str, bytes] = {}
    for text in header.split(",") if header else ():
        pair = _PAIR.fullmatch(text.strip(" "))
        if not pair or pair[1] in values or len(encoded := pair[2] or "") % 4 == 1:
            raise InvalidOption(
                "Upload-Metadata must list keys, each once and with its value in Base64, "
                "as in 'filename ZXhwb3J0LnppcA==,filetype YXBwbGljYXRpb24vemlw'."
            )
        values[pair[1]] = base64.b64decode(f"{encoded}==")
    try:
        filename = values.get("filename", b"").decode() or None
        return UploadMetadata(header=header, filename=filename, is_brief="brief" in values)
    except UnicodeError:
        raise InvalidOption(
            "The filename in Upload-Metadata must be UTF-8 before its Base64."
        ) from None
