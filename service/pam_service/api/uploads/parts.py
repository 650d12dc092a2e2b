"""Splits a body, raw or multipart, into the files and options of one upload."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from multipart import (  # type: ignore[import-untyped]
    MultipartError,
    MultipartSegment,
    PushMultipartParser,
    parse_options_header,
)

from pam_schemas import problem_types
from pam_service.jobs import ServiceError
from pam_service.settings import Settings

OPTIONS_PART = "options"


class FileStart(NamedTuple):
    name: str | None


class OptionsPart(NamedTuple):
    data: bytes


# Each file is its FileStart, followed by its bytes in any number of pieces.
FilePiece = FileStart | bytes


def is_form(content_type: str) -> bool:
    return content_type.partition(";")[0].strip().lower() == "multipart/form-data"


async def split_raw(body: AsyncIterator[bytes]) -> AsyncIterator[FilePiece]:
    yield FileStart(None)
    async for chunk in body:
        yield chunk


async def split_form(
    body: AsyncIterator[bytes], content_type: str, settings: Settings
) -> AsyncIterator[FilePiece | OptionsPart]:
    boundary = parse_options_header(content_type)[1].get("boundary")
    options: bytearray | None = None
    async for event in _events(body, boundary):
        if isinstance(event, MultipartSegment):
            await asyncio.sleep(0)  # one chunk may hold thousands of parts; let others in
            if event.name == OPTIONS_PART:
                options = bytearray()
            else:
                yield FileStart(_file_name(event) or None)
        elif options is None:
            if event:
                yield bytes(event)
        elif event is None:
            yield OptionsPart(bytes(options))
            options = None
        elif len(options) + len(event) <= settings.max_options_bytes:
            options += event
        else:
            raise settings.exceeded(
                "max_options_bytes", "The part named 'options' has too many bytes"
            )


async def _events(body: AsyncIterator[bytes], boundary: str | None) -> AsyncIterator[Any]:
    """Yield each part's segment, its bytes in pieces, and None. An empty body has no parts."""
    if (first := await anext(body, None)) is None:
        return
    if not boundary:
        raise _malformed("its Content-Type names no boundary")
    try:
        with PushMultipartParser(boundary) as parser:
            for event in parser.parse(first):
                yield event
            async for chunk in body:
                for event in parser.parse(chunk):
                    yield event
    except MultipartError as error:
        if isinstance(error.__context__, UnicodeError):
            detail = "A file's name in the form is not UTF-8. Rename the file, and send it again."
            raise ServiceError(problem_types.UPLOAD_MALFORMED, detail) from None
        raise _malformed(str(error.args[0]).lower()) from None


def _file_name(segment: MultipartSegment) -> str:
    if segment.filename is None and segment.name != "file":
        raise ServiceError(
            problem_types.PARAMETER_UNKNOWN,
            f"The form field '{(segment.name or '')[:100]}' is not a file. "
            "Name each file's part 'file'. Options go in the query string, or as one JSON object "
            "in a part named 'options'.",
        )
    return segment.filename or ""


def _malformed(fault: str) -> ServiceError:
    return ServiceError(
        problem_types.UPLOAD_MALFORMED,
        f"The multipart body cannot be read: {fault}. Let your HTTP client write both the form "
        "and its Content-Type, or send the file as the raw body.",
    )
