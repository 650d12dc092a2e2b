"""Makes reports and renderings in the form that a caller asked for, in the API's children."""

import io
from functools import partial
from typing import cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pam_core.dispatch.operation import Result
from pam_core.dispatch.running import perform
from pam_core.dispatch.table import SERVED
from pam_core.errors import NeedsConversion
from pam_core.report_formats import MEDIA_TYPES, format_report
from pam_schemas.options import ReportFormat
from pam_schemas.rendering import Rendering
from pam_schemas.report import Report
from pam_service.jobs.download import PIECE_BYTES
from pam_service.jobs.records import JobRecord, Output, UploadedFile
from pam_service.jobs.storage import open_storage
from pam_service.settings import Settings

SmallFile = tuple[UploadedFile, bytes]
# The API holds such an answer whole. A larger one comes from a job, in pieces.
_LARGEST_ANSWER_BYTES = 4 * PIECE_BYTES


class Formatted(Struct, frozen=True):
    body: bytes
    media_type: str
    valid: bool = True
    # Of a rendering: the memories that were included, left out and skipped.
    counts: tuple[int, int, int] | None = None


def format_result(result: Result, form: str) -> Formatted:
    if isinstance(result, Report):
        report_format = cast(ReportFormat, form)
        body = format_report(result, report_format)
        return Formatted(body, MEDIA_TYPES[report_format], result.valid)
    assert isinstance(result, Rendering)
    counts = result.included, result.left_out, sum(each.count for each in result.skip_reasons)
    if form == "json":
        return Formatted(msgspec.json.encode(result), MEDIA_TYPES["json"], counts=counts)
    return Formatted(result.text.encode(errors="replace"), MEDIA_TYPES["text"], counts=counts)


def format_stored(output: Output, stored: bytes, form: str) -> Formatted:
    if output == "report":
        return format_result(msgspec.json.decode(stored, type=Report), form)
    return format_result(msgspec.json.decode(stored, type=Rendering), form)


class SmallWork:
    """Small requests, inside a helper. It gives a packed `Formatted`, or nil if they need a job."""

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


class OpenResult:
    """A job's large report or rendering, inside its reader process."""

    def __init__(self, settings: Settings, record: JobRecord) -> None:
        self._settings = settings
        self._record = record
        self._forms: dict[str, Formatted] = {}

    def piece(self, output: Output, form: str, offset: int | None) -> bytes:
        """Gives a piece of the body. Without an offset, the first comes in a packed `Formatted`."""
        if form not in self._forms:
            stored = open_storage(self._settings).get(self._record.id, self._record.file_of(output))
            self._forms[form] = format_stored(output, stored, form)
        whole = self._forms[form]
        if offset is None:
            return msgspec.msgpack.encode(replace(whole, body=whole.body[:PIECE_BYTES]))
        return whole.body[offset : offset + PIECE_BYTES]
