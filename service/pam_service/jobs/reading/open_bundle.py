"""Holds a job's bundle open in its reader. Each public method answers one kind of request."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import BinaryIO

import msgspec

from pam_core.browsing.listing import Listing
from pam_core.browsing.search import Search
from pam_core.browsing.transcript import transcript
from pam_core.bundles.bundle import Bundle
from pam_core.bundles.reader import BundleReader, open_bundles
from pam_core.documents.layout import resolve_ref
from pam_core.exporter_kit import Contents
from pam_core.model.conversation import Conversation, as_typed
from pam_core.sources import InputFile, Member, open_source
from pam_core.sources.streams import discard
from pam_core.sources.text import as_utf8
from pam_core.validation.pipeline import check_decoded
from pam_schemas import problem_types
from pam_schemas.options import SearchRequest
from pam_schemas.transcript import DigestPart
from pam_service.cores import usable_cores
from pam_service.jobs.download import PIECE_BYTES
from pam_service.jobs.errors import ServiceError
from pam_service.jobs.records import JobRecord
from pam_service.jobs.storage import open_storage
from pam_service.settings import Settings
from pam_service.tuning import tune_for_one_operation

_MOST_PAUSED_DOWNLOADS = 16


class OpenBundle:
    def __init__(self, settings: Settings, record: JobRecord) -> None:
        tune_for_one_operation()
        self._settings = settings
        self._record = record
        # More helpers would only wait for this process, which writes the search index.
        processes = min(2, settings.conversion_processes or usable_cores())
        self._runtime = replace(settings.reading_runtime(), processes=lambda: processes)
        self._resources = ExitStack()  # open for as long as the process lives
        # A deflated file cannot be sought in, so each download waits here for its next request.
        self._paused: dict[tuple[Member, bool, int], BinaryIO] = {}
        self._parts = lru_cache(2)(self._parts_of)

    def memories(self, limit: int, cursor: str | None, types: tuple[str, ...]) -> bytes:
        return msgspec.json.encode(self._listing.memories(limit, cursor, types))

    def conversations(self, limit: int, cursor: str | None) -> bytes:
        return msgspec.json.encode(self._listing.conversations(limit, cursor))

    def search(self, request: SearchRequest) -> bytes:
        return msgspec.json.encode(self._index.search(request))

    def conversation(self, conversation_id: str, offset: int) -> bytes:
        member = self._listing.conversation_files[self._path_of(conversation_id)]
        return self._piece(member, offset, as_text=True)

    def transcript(self, conversation_id: str, through: str | None, offset: int | None) -> bytes:
        document = self._reader.document(self._path_of(conversation_id))
        faults = check_decoded(document, self._runtime)[1] if document else []
        if document is None or any(fault.severity == "error" for fault in faults):
            raise _not_found("a valid conversation with this id")
        conversation = as_typed(document, Conversation)
        return msgspec.json.encode(transcript(self._listing.bundle, conversation, through, offset))

    def digest(self, part: int, to: str, since: str | None) -> bytes:
        parts = self._parts(to, since)
        if part > max(len(parts), 1):
            raise _not_found("a digest of so many parts")
        return msgspec.json.encode(DigestPart(parts[part - 1] if parts else "", len(parts)))

    def file_size(self, path: str) -> bytes:
        return msgspec.json.encode(self._file(path).size)

    def file(self, path: str, offset: int) -> bytes:
        return self._piece(self._file(path), offset, as_text=False)

    def _path_of(self, conversation_id: str) -> str:
        if (path := self._listing.conversation_paths.get(conversation_id)) is None:
            raise _not_found("a conversation with this id, or has only its index entry")
        return path

    def _file(self, path: str) -> Member:
        if (member := self._reader.files.get(resolve_ref(path))) is None:
            raise _not_found("a file with this path")
        return member

    def _piece(self, member: Member, offset: int, *, as_text: bool) -> bytes:
        if (stream := self._paused.pop((member, as_text, offset), None)) is None:
            stream = as_utf8(member.open())[0] if as_text else member.open()
            discard(stream, offset)
        if len(piece := stream.read(PIECE_BYTES)) == PIECE_BYTES:
            self._paused[member, as_text, offset + PIECE_BYTES] = stream
            if len(self._paused) > _MOST_PAUSED_DOWNLOADS:
                del self._paused[next(iter(self._paused))]
        return piece

    @cached_property
    def _listing(self) -> Listing:
        return Listing(Bundle.read(self._reader))

    @cached_property
    def _reader(self) -> BundleReader:
        settings, record = self._settings, self._record
        opener = partial(open_storage(settings).open, record.id, record.file_of("bundle"))
        stored = InputFile("bundle.zip", record.outputs["bundle"], opener)
        source = self._resources.enter_context(open_source([stored], self._runtime))
        return open_bundles(source).bundles[0]

    @cached_property
    def _index(self) -> Search:
        return Search(self._listing)

    def _parts_of(self, to: str, since: str | None) -> list[str]:
        # These load slowly.
        from pam_core.inference.digest import digest_parts
        from pam_core.inference.known import cleanup_parts
        from pam_core.inference.requests import USUAL_PART_CHARS

        contents = Contents(self._listing.bundle, "reading", since=since)
        if to == "cleanup":
            return list(cleanup_parts(contents, USUAL_PART_CHARS))
        return list(digest_parts(contents, USUAL_PART_CHARS, tidies=True))


def _not_found(what: str) -> ServiceError:
    return ServiceError(problem_types.NOT_FOUND, f"The job's bundle does not have {what}.")
