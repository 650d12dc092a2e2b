"""A request's upload, held in memory if it is small and streamed into a job otherwise."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from functools import partial

from msgspec import Struct

from pam_core.dispatch.operation import Operation
from pam_core.errors import InvalidOption
from pam_schemas import problem_types
from pam_schemas.job import Job
from pam_service.api.problems import ClientGone
from pam_service.api.queries import LONGEST_UPLOAD_WAIT_SECONDS, UploadQuery, upload_query
from pam_service.api.state import ApiRequest
from pam_service.api.transport.query_string import Parameters
from pam_service.api.uploads.body import open_body
from pam_service.api.uploads.parts import (
    FilePiece,
    FileStart,
    OptionsPart,
    is_form,
    split_form,
    split_raw,
)
from pam_service.jobs import ServiceError
from pam_service.jobs.records import UploadedFile
from pam_service.jobs.results import SmallFile

IDEMPOTENCY_KEY = re.compile(r"[!-~][ -~]{0,254}")

# Roughly the boundary and headers of a part, so that a form is not judged by its wrapping.
_FORM_OVERHEAD_BYTES = 4096
_ADVICE = "The part named 'options' must hold one JSON object, such as {\"wait\": 60}."


class Arguments:
    """Holds the query string and the part named `options`, and checks each as it arrives."""

    def __init__(self, request: ApiRequest, operation: Operation) -> None:
        self._state = request.app_state
        self._operation = operation
        self._shape = upload_query(operation)
        self._parameters = Parameters(request.scope["query_string"], operation.options, self._shape)
        self._has_json = False
        self._check()

    def add_json(self, data: bytes) -> None:
        if self._has_json:
            raise InvalidOption("The form has two parts named 'options'. Send one.")
        self._has_json = True
        self._parameters.add_json(data, _ADVICE)
        self._check()

    def options(self) -> Struct:
        """Refuses the request if a required option is still missing."""
        return self._parameters.as_struct(self._operation.options)

    def _check(self) -> None:
        self.query: UploadQuery = self._parameters.as_struct(self._shape)
        self.inputs = tuple(dict.fromkeys(self.query.input))
        if len(self.inputs) > self._state.settings.max_upload_files:
            raise self._state.settings.exceeded("max_upload_files", "'input' names too many jobs")
        if not self._parameters.are_complete:
            return
        options = self.options()
        self._operation.check_options(options)
        if getattr(options, "sign", False) and self._state.runtime.signer is None:
            raise ServiceError(
                problem_types.SIGNING_KEY_UNUSABLE,
                "This service has no signing key (PAM_SIGNING_KEY_FILE). Leave out 'sign', "
                "and sign the bundle yourself with 'pam-service sign'.",
            )


class Submission:
    def __init__(self, request: ApiRequest, operation: Operation) -> None:
        """Checks the parameters and the headers, and reads nothing."""
        self.arguments = Arguments(request, operation)
        self._kind = operation.name
        headers, settings = request.context.headers, request.app_state.settings
        self._idempotency_key = headers.get("idempotency-key")
        if self._idempotency_key is not None and not IDEMPOTENCY_KEY.fullmatch(
            self._idempotency_key
        ):
            raise InvalidOption(
                "Idempotency-Key must be 1 to 255 printable ASCII characters, such as a UUID."
            )
        self._request = request
        self._declared_size = int(headers.get("content-length", 0))
        self._held: list[FilePiece] = []
        body = open_body(request.receive, headers, settings)
        if is_form(content_type := headers.get("content-type", "")):
            self._pieces = self._file_pieces(split_form(body, content_type, settings))
        else:
            self.arguments.options()  # none can follow, so refuse a missing one before the upload
            self._pieces = self._file_pieces(split_raw(body))

    async def read_if_small(self, max_bytes: int) -> list[SmallFile] | None:
        """The files, or None if the request needs a job. Either way it can still run as one."""
        is_large = not max_bytes or self._declared_size > max_bytes + _FORM_OVERHEAD_BYTES
        if is_large or self._needs_a_job:
            return None
        files: list[tuple[str | None, list[bytes]]] = []
        most_files = self._request.app_state.settings.max_upload_files
        size = size_of_names = 0
        async for piece in self._pieces:
            self._held.append(piece)
            if isinstance(piece, FileStart):
                files.append((piece.name, []))
                size_of_names += len(piece.name or "")
            else:
                files[-1][1].append(piece)
                size += len(piece)
            if max(size, size_of_names) > max_bytes or len(files) > most_files:
                return None
        if self._needs_a_job:  # as the options in the body say
            return None
        default_name = self.arguments.query.filename
        return [
            (UploadedFile.named(name, len(data), default_name), data)
            for name, pieces in files
            for data in [b"".join(pieces)]
        ]

    @property
    def _needs_a_job(self) -> bool:
        return bool(self.arguments.inputs) or not self.arguments.query.wait

    async def run_as_job(self) -> Job:
        """The job as it stands once it has ended, or after `wait` seconds."""
        job, wait = await self._submit(), self.arguments.query.wait
        if not wait or job.ended:
            return job
        request = self._request
        wait = min(wait, LONGEST_UPLOAD_WAIT_SECONDS)
        waiting = asyncio.create_task(request.app_state.jobs.get(job.id, request.caller, wait=wait))
        hanging_up = asyncio.ensure_future(request.receive())  # all else has been received
        try:
            await asyncio.wait([waiting, hanging_up], return_when=asyncio.FIRST_COMPLETED)
            if not waiting.done():
                waiting.cancel()
                await self.forget(job)
                raise ClientGone
            return waiting.result()
        except ServiceError as error:
            if error.code == problem_types.JOB_NOT_FOUND.code:
                raise
            return job  # Redis is away for now. The job was accepted, so its id must get out.
        finally:
            waiting.cancel()
            hanging_up.cancel()

    async def forget(self, job: Job) -> None:
        """Erase a job whose id the caller will never learn, unless a retry could ask for it."""
        if self._idempotency_key is None:
            with suppress(ServiceError):  # then it expires in the ordinary way
                await self._request.app_state.jobs.delete(job.id, self._request.caller)

    async def _submit(self) -> Job:
        request, arguments = self._request, self.arguments
        await self._require_inputs()
        admission = request.app_state.jobs.admit(
            self._kind, request.caller, self._idempotency_key, self._declared_size
        )
        async with admission as stored, aclosing(self._all_pieces()) as pieces:
            async for piece in pieces:
                if isinstance(piece, FileStart):
                    await stored.begin_file(piece.name)
                else:
                    await stored.write(piece)
            return await stored.submit(
                arguments.options(),
                request.context.request_id,
                inputs=arguments.inputs,
                default_name=arguments.query.filename,
            )

    async def _require_inputs(self) -> None:
        """A retry needs none, since its job may have outlived them."""
        jobs, caller = self._request.app_state.jobs, self._request.caller
        for id in self.arguments.inputs:
            try:
                await jobs.require_input(id, caller)
            except ServiceError as error:
                if self._idempotency_key and await jobs.is_retry(caller, self._idempotency_key):
                    return
                self._request.context.subject_id = id
                error.args = (f"What `input` names cannot be used. {error}",)
                raise

    async def _all_pieces(self) -> AsyncGenerator[FilePiece, None]:
        for piece in self._held:
            yield piece
        async for piece in self._pieces:
            yield piece

    async def _file_pieces(
        self, parts: AsyncIterator[FilePiece | OptionsPart]
    ) -> AsyncIterator[FilePiece]:
        """Takes the options out. No name and no bytes is no file, unless there is nothing else."""
        has_files = is_unnamed = False
        async for part in parts:
            if isinstance(part, OptionsPart):
                reading = partial(self.arguments.add_json, part.data)
                await self._request.app_state.pacing.run(self._request.caller.account, reading)
                await self._require_inputs()
            elif part == FileStart(None):
                is_unnamed = True
            else:
                if is_unnamed and isinstance(part, bytes):
                    yield FileStart(None)
                has_files, is_unnamed = True, False
                yield part
        if has_files or self.arguments.inputs:
            return
        if not is_unnamed:
            detail = "The form holds no file. Add a part named 'file', or name a job with 'input'."
            raise ServiceError(problem_types.UPLOAD_MALFORMED, detail)
        yield FileStart(None)
