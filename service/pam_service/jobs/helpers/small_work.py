"""What a helper does for small requests. It needs neither Redis nor the storage."""

import io
from functools import partial

import msgspec
from msgspec import Struct

from pam_core.dispatch.running import perform
from pam_core.dispatch.table import SERVED
from pam_core.errors import NeedsConversion
from pam_service.jobs.helpers.messages import PIECE_BYTES
from pam_service.jobs.records import Output, UploadedFile
from pam_service.jobs.results import format_result, format_stored
from pam_service.settings import Settings

SmallFile = tuple[UploadedFile, bytes]
# The API holds such an answer whole. A larger one comes from a job, in pieces.
_LARGEST_ANSWER_BYTES = 4 * PIECE_BYTES


class SmallWork:
    """Each method gives a `Formatted` as MessagePack, or nil where a worker must do the work."""

    def __init__(self, settings: Settings) -> None:
        self._runtime = settings.reading_runtime()

    def perform(self, kind: str, files: list[SmallFile], options: Struct, form: str) -> bytes:
        inputs = [file.as_input(partial(io.BytesIO, data)) for file, data in files]
        try:
            result = perform(SERVED[kind], inputs, options, self._runtime, may_convert=False)
        except NeedsConversion:
            return msgspec.msgpack.encode(None)
        formatted = format_result(result, form)
        is_small = len(formatted.body) <= _LARGEST_ANSWER_BYTES
        return msgspec.msgpack.encode(formatted if is_small else None)

    def format(self, output: Output, stored: bytes, form: str) -> bytes:
        return msgspec.msgpack.encode(format_stored(output, stored, form))
