"""Defines a job's stored record. A change that breaks a reader needs a new `version`."""

import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, BinaryIO, Literal, Self

from msgspec import Struct
from msgspec.structs import asdict

from pam_core.dispatch.operation import QueueName
from pam_core.dispatch.option_types import options_in
from pam_core.dispatch.table import SERVED
from pam_core.sources import InputFile
from pam_schemas.job import JobKind, JobLinks, JobStatus
from pam_schemas.progress import Progress
from pam_service.audit import short_id

# Callers never see a job whose upload is still arriving.
Stage = Literal["uploading"] | JobStatus
# One of an operation's `outputs`, or "problem", or the "receipt" of a valid bundle.
Output = str

REQUEST_FILE = "request"
# For each output of an operation: its field in `links`, which is also the end of its path.
_LINK_NAMES = {"report": "report", "bundle": "bundle", "rendering": "text", "export": "export"}


class Failure(Struct, frozen=True):
    code: str
    # None if the reason may name the user's files: it is then in the encrypted `problem` output.
    detail: str | None = None


class JobRecord(Struct, frozen=True, kw_only=True):
    """The one truth about a job. It lies in Redis, so it holds no content."""

    version: Literal[1] = 1
    id: str
    kind: JobKind
    stage: Stage = "uploading"
    owner: str | None
    account: str
    request_id: str | None = None
    idempotency_key: str | None = None
    fingerprint: str | None = None
    # Goes up each time the job is queued. Only the newest ticket's holder may change the job.
    ticket: int = 0
    tries: int = 0
    progress: Progress = Progress("queued")
    created_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    expires_at: datetime | None = None
    failure: Failure | None = None
    outputs: dict[Output, int] = {}  # the size of each published output
    valid: bool | None = None  # as its report says; before 0.2.0, only the report said so
    # Set once a validation worker has found that the upload must be converted.
    needs_conversion: bool = False

    @property
    def first_queue(self) -> QueueName:
        """The queue under which the job is listed, all its life."""
        return SERVED[self.kind].queue or "conversions"

    @property
    def queue(self) -> QueueName:
        """The queue whose workers are to run it."""
        return "conversions" if self.needs_conversion else self.first_queue

    @property
    def ended(self) -> bool:
        return self.stage in ("succeeded", "failed")

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= now()

    @property
    def ticket_id(self) -> str:
        """Names one attempt, and so also the results that it has published."""
        return f"{self.id}-{self.ticket}"

    @property
    def log_fields(self) -> dict[str, str | None]:
        return {"job": short_id(self.id), "kind": self.kind, "request_id": self.request_id}

    def continues(self, earlier: "JobRecord") -> bool:
        return (self.stage, self.ticket) == (earlier.stage, earlier.ticket)

    def file_of(self, output: Output) -> str:
        """Each attempt writes files of its own, so two that overlap cannot mix their bytes."""
        return f"{output}.{self.ticket}"

    def needs(self, file: str) -> bool:
        if self.ended:
            return file in map(self.file_of, self.outputs)
        _, _, ticket = file.partition(".")
        return ticket in ("", str(self.ticket))


class UploadedFile(Struct, frozen=True, omit_defaults=True):
    name: str
    size: int
    # Whether its name is a path, as of a folder that was sent file by file.
    is_in_folder: bool = False
    # Spares the job a reading of the file. A resumable upload has none.
    sha256: str | None = None

    @classmethod
    def named(cls, name: str | None, size: int, default_name: str | None) -> Self:
        """Only the name of a form's part can tell of a folder. `default_name` is a mere label."""
        return cls(name or default_name or "upload", size, "/" in (name or "").replace("\\", "/"))

    def as_input(self, opener: Callable[[], BinaryIO]) -> InputFile:
        return InputFile(self.name, self.size, opener, self.is_in_folder, self.sha256)


class JobRequest(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Holds the caller's file names and options. They are content, so this is an encrypted file."""

    version: Literal[1, 2]
    files: list[UploadedFile]
    options: dict[str, Any]
    # The resumable uploads, and the jobs whose bundles, are inputs too. New in version 2.
    inputs: tuple[str, ...] = ()

    @classmethod
    def of(cls, files: list[UploadedFile], options: Struct, inputs: tuple[str, ...]) -> Self:
        """Defaults are left out, so that a new option changes no request's fingerprint."""
        known = options_in(type(options))
        chosen = {name: v for name, v in asdict(options).items() if v != known[name].default}
        return cls(version=2, files=files, options=chosen, inputs=inputs)


def links_of(root_path: str, job_id: str, kind: JobKind) -> JobLinks:
    job = f"{root_path}/v1/jobs/{job_id}"
    outputs = SERVED[kind].outputs
    paths = {
        link: f"{job}/{link}" if name in outputs else None for name, link in _LINK_NAMES.items()
    }
    return JobLinks(job, **paths)


def upload_file(index: int) -> str:
    return f"upload-{index}"


def new_job_id() -> str:
    return secrets.token_hex(16)


def is_upload_id(text: str) -> bool:
    return re.fullmatch("u[0-9a-f]{32}", text) is not None


def is_job_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{32}", text) is not None


def now() -> datetime:
    return datetime.now(UTC)


def bundle_file_name(job_id: str) -> str:
    # Only a piece of the id: the whole of it would let anyone who sees the name fetch the file.
    return f"pam-bundle-{job_id[:8]}.zip"
