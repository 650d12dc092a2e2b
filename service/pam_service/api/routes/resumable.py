"""Resumable uploads, by tus 1.0 with its extensions creation, expiration and termination."""

from email.utils import format_datetime
from typing import Any

from litestar import HttpMethod, Request, Response, delete, head, patch, post, route
from litestar.params import FromPath

from pam_schemas import problem_types
from pam_service.api.openapi.contract import Contract, Header, Reply
from pam_service.api.state import ApiRequest
from pam_service.api.transport import tus
from pam_service.api.uploads.body import open_body, too_large
from pam_service.jobs.resumable.records import UploadRecord

_BYTES = {"type": "integer", "format": "int64", "minimum": 0}
_TUS = {
    "Tus-Resumable": Header(
        "The protocol's version.", {"type": "string", "enum": [tus.VERSION]}, required=True
    )
}
_LENGTH = {"Upload-Length": Header("The size of the whole file.", _BYTES, required=True)}
_OFFSET = {"Upload-Offset": Header("How many bytes have arrived so far.", _BYTES, required=True)}
_METADATA = {
    "Upload-Metadata": Header(
        "Comma-separated pairs of a key and a Base64 value. `filename` names the file.",
        {"type": "string", "maxLength": tus.LONGEST_METADATA},
    )
}
_STATE = _TUS | _OFFSET | {"Upload-Expires": Header("When the upload will be erased.")}
_PROBLEMS = (
    problem_types.TUS_VERSION_UNSUPPORTED,
    problem_types.QUEUE_UNAVAILABLE,
    problem_types.STORAGE_UNAVAILABLE,
)
_LOOKUP_PROBLEMS = (
    *_PROBLEMS,
    problem_types.UPLOAD_NOT_FOUND,
    problem_types.NOT_FOUND,
    problem_types.STORED_FILE_UNREADABLE,
)


async def _open_to_all(request: Request[Any, Any, Any]) -> None:
    """Clients ask what the server supports before they have anything to send."""


@route(
    "/uploads",
    http_method=HttpMethod.OPTIONS,
    status_code=204,
    before_request=_open_to_all,
    contract=Contract(
        {
            204: Reply(
                "What is supported.",
                headers={
                    "Tus-Version": "The versions of the protocol.",
                    "Tus-Extension": "The extensions, comma-separated.",
                    "Tus-Max-Size": Header("The largest `Upload-Length`.", _BYTES),
                },
            )
        },
    ),
)
async def describe_uploads(request: ApiRequest) -> Response[None]:
    """Learn what resumable uploads support."""
    headers = {
        "Tus-Version": tus.VERSION,
        "Tus-Extension": "creation,expiration,termination",
        "Tus-Max-Size": str(request.app_state.settings.max_upload_bytes),
    }
    return Response(None, headers=headers)


@post(
    "/uploads",
    contract=Contract(
        {
            201: Reply(
                "The upload is ready for its pieces.",
                headers={"Location": "The upload's path. Its last segment is the id.", **_STATE},
            )
        },
        request_headers=_TUS | _LENGTH | _METADATA,
        problems=(
            *_PROBLEMS,
            problem_types.LIMIT_EXCEEDED,
            problem_types.QUOTA_EXCEEDED,
            problem_types.TOO_MANY_JOBS,
            problem_types.STORAGE_FULL,
        ),
    ),
)
async def create_upload(request: ApiRequest) -> Response[bytes]:
    """Begin a resumable upload.

    These routes follow tus 1.0, so any tus client can send a file in pieces that a gateway lets
    through. Once finished, the upload serves any number of jobs through `input`. It is kept until
    it expires or is deleted.
    """
    headers, state = _checked_headers(request), request.app_state
    tus.require_plain_creation(headers)
    length = tus.byte_count(headers, "Upload-Length")
    if length > state.settings.max_upload_bytes:
        raise too_large(state.settings)
    upload = await state.jobs.uploads.create(request.caller, length, tus.metadata(headers))
    location = f"{request.context.prefix}/v1/uploads/{upload.id}"
    return Response(b"", media_type="text/plain", headers={"Location": location} | _state(upload))


@head(
    "/uploads/{upload:str}",
    contract=Contract(
        {200: Reply("The upload as it stands.", headers=_STATE | _LENGTH | _METADATA)},
        request_headers=_TUS,
        problems=_LOOKUP_PROBLEMS,
    ),
)
async def head_upload(request: ApiRequest, upload: FromPath[str]) -> Response[None]:
    """Learn where to resume an upload."""
    _checked_headers(request)
    uploads = request.app_state.jobs.uploads
    record = await uploads.get(upload, request.caller)
    headers = _state(record) | {"Upload-Length": str(record.length)}
    if metadata := (await uploads.metadata(record)).header:
        headers["Upload-Metadata"] = metadata
    return Response(None, headers=headers)


@patch(
    "/uploads/{upload:str}",
    status_code=204,
    contract=Contract(
        {204: Reply("The piece is stored.", headers=_STATE)},
        raw_body=tus.PIECE_MEDIA_TYPE,
        request_headers=_TUS | _OFFSET,
        problems=(
            *_LOOKUP_PROBLEMS,
            problem_types.UPLOAD_STALLED,
            problem_types.UPLOAD_CONFLICT,
            problem_types.LIMIT_EXCEEDED,
            problem_types.MEDIA_TYPE_UNSUPPORTED,
            problem_types.ENCODING_UNSUPPORTED,
            problem_types.SHUTTING_DOWN,
            problem_types.STORAGE_FULL,
        ),
    ),
)
async def append_to_upload(request: ApiRequest, upload: FromPath[str]) -> Response[None]:
    """Send the next piece of an upload.

    A piece may have any size. If the connection breaks, what has arrived is kept.
    """
    headers, state = _checked_headers(request), request.app_state
    tus.require_piece(headers)
    offset = tus.byte_count(headers, "Upload-Offset")
    record = await state.jobs.uploads.get(upload, request.caller)
    body = open_body(request.receive, headers, state.settings)
    declared_size = int(headers.get("content-length", 0))
    record = await state.jobs.uploads.append(record, offset, body, declared_size)
    return Response(None, headers=_state(record))


@delete(
    "/uploads/{upload:str}",
    contract=Contract(
        {204: Reply("The upload is gone.", headers=_TUS)},
        request_headers=_TUS,
        problems=_LOOKUP_PROBLEMS,
    ),
)
async def delete_upload(request: ApiRequest, upload: FromPath[str]) -> None:
    """Delete an upload.

    Erases it, finished or not. Jobs that have yet to read it fail.
    """
    _checked_headers(request)
    await request.app_state.jobs.delete_upload(upload, request.caller)


def _checked_headers(request: ApiRequest) -> dict[str, str]:
    tus.require_version(request.context.headers)
    return request.context.headers


def _state(record: UploadRecord) -> dict[str, str]:
    expires = format_datetime(record.expires_at, usegmt=True)
    return {"Upload-Offset": str(record.offset), "Upload-Expires": expires}
