"""A request's body as it arrives: timed, unzipped, and held to the upload limit."""

import asyncio
from collections.abc import AsyncIterator

from isal import isal_zlib
from litestar.types import Receive

from pam_core.errors import LimitExceeded
from pam_core.limits import MIB
from pam_core.sources.archives import INFLATE_ERROR
from pam_schemas import problem_types
from pam_service.api.problems import ClientGone
from pam_service.jobs import ServiceError
from pam_service.settings import Settings

_GZIP_WINDOW = 16 + isal_zlib.MAX_WBITS
_UNZIPPED_PIECE_BYTES = MIB // 4
_BYTES_FREE_OF_RATIO = 32 * MIB
_FREE_MEMBERS, _BYTES_PER_MEMBER = 1000, 4096


def open_body(
    receive: Receive, headers: dict[str, str], settings: Settings
) -> AsyncIterator[bytes]:
    """Refuses at once what the headers rule out. Nothing is read until the result is iterated."""
    if int(headers.get("content-length", 0)) > settings.max_upload_bytes:
        raise too_large(settings)
    encoding = headers.get("content-encoding", "").lower()
    if encoding in ("", "identity"):
        return _received(receive, settings)
    if encoding in ("gzip", "x-gzip"):
        return _unzipped(_received(receive, settings), settings)
    raise ServiceError(
        problem_types.ENCODING_UNSUPPORTED,
        "This Content-Encoding is not supported. Send the body as it is, or with gzip.",
        headers={"Accept-Encoding": "gzip"},
    )


async def _received(receive: Receive, settings: Settings) -> AsyncIterator[bytes]:
    size = 0
    while True:
        try:
            async with asyncio.timeout(settings.max_upload_stall_seconds):
                message = await receive()
        except TimeoutError:
            raise ServiceError(
                problem_types.UPLOAD_STALLED,
                f"Nothing arrived for {settings.max_upload_stall_seconds} seconds "
                "(PAM_MAX_UPLOAD_STALL_SECONDS). Send the upload again.",
                headers={"Connection": "close"},
            ) from None
        if message["type"] != "http.request":
            raise ClientGone
        size += len(message["body"])
        if size > settings.max_upload_bytes:
            raise too_large(settings)
        if message["body"]:
            yield message["body"]
        if not message["more_body"]:
            return


async def _unzipped(chunks: AsyncIterator[bytes], settings: Settings) -> AsyncIterator[bytes]:
    member = isal_zlib.decompressobj(_GZIP_WINDOW)
    zipped_size = size = members = 0
    async for chunk in chunks:
        zipped_size += len(chunk)
        allowed = max(_BYTES_FREE_OF_RATIO, zipped_size * settings.limits.max_expansion_ratio)
        while True:
            if member.eof:  # gzip streams may follow one another
                members += 1
                if members > _FREE_MEMBERS + size // _BYTES_PER_MEMBER:
                    raise _not_gzip("is made of very many tiny gzip streams")
                member = isal_zlib.decompressobj(_GZIP_WINDOW)
            try:
                piece = member.decompress(chunk, _UNZIPPED_PIECE_BYTES)
            except INFLATE_ERROR:
                raise _not_gzip("is not sound gzip data") from None
            size += len(piece)
            if size > settings.max_upload_bytes:
                raise too_large(settings)
            if size > allowed:
                raise settings.limits.exceeded("max_expansion_ratio", "The body expands too much")
            if piece:
                yield piece
            chunk = member.unused_data if member.eof else member.unconsumed_tail
            if not chunk and (member.eof or not piece):
                break
            await asyncio.sleep(0)  # one chunk may unzip to a great deal; let others in
    if not member.eof:
        raise _not_gzip("ends before its gzip data does")


def too_large(settings: Settings) -> LimitExceeded:
    return settings.exceeded("max_upload_bytes", "The upload has too many bytes")


def _not_gzip(fault: str) -> ServiceError:
    return ServiceError(
        problem_types.UPLOAD_MALFORMED,
        f"The body {fault}. Compress it again, or leave out 'Content-Encoding: gzip'.",
    )
