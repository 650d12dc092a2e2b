"""Files in an S3 bucket. The endpoint, region and credentials come from the `AWS_*` variables."""

import os
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from pam_service.jobs.errors import StorageFull, StorageUnavailable, UnreadableStoredFile
from pam_service.jobs.records import new_job_id
from pam_service.settings import SettingsError

_SMALLEST_PART_BYTES = 8 << 20
_LARGEST_PART_BYTES = 64 << 20  # each writer holds one in memory
_MOST_PARTS = 10_000
# While a file goes up in parts, an object beside it holds the id of that upload. MinIO does not
# list uploads by prefix, and a policy may not allow it. The number is the version of this format.
_NOTE_SUFFIX = ".multipart-1"
_SECONDS_BETWEEN_WRITE_CHECKS = 60  # writes are billed, and anyone may ask for a check
_FIRST_FETCH_BYTES = 256 << 10
_LARGEST_FETCH_BYTES = 8 << 20
_JUMPS_BEFORE_COPYING = 16
_FULL_CODES = ("XMinioStorageFull", "XMinioAdminBucketQuotaExceeded", "QuotaExceeded", "507")
_CONFIG = Config(
    connect_timeout=3,
    read_timeout=60,
    retries={"mode": "standard", "max_attempts": 3},
    max_pool_connections=32,
    # The encryption authenticates every byte, and many S3 servers lack the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


def _code_of(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code", ""))


@contextmanager
def _reaching_s3() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = _code_of(error)
        if code == "NoSuchKey":
            raise UnreadableStoredFile("is missing from the storage") from error
        if code in _FULL_CODES:
            raise StorageFull from error
        raise StorageUnavailable(f"S3 answered {code} to {error.operation_name}") from error
    except BotoCoreError as error:
        raise StorageUnavailable(type(error).__name__) from error


class S3Backend:
    def __init__(self, url: str, scratch_dir: Path | None, largest_file_bytes: int) -> None:
        self._scratch_dir = scratch_dir
        # Half as much again, since a bundle may be larger than what it was made from.
        needed = largest_file_bytes * 3 // 2 // _MOST_PARTS
        self._part_bytes = min(max(needed, _SMALLEST_PART_BYTES), _LARGEST_PART_BYTES)
        self._next_write_check = 0.0
        parts = urlsplit(url)
        self._bucket = parts.netloc
        self._prefix = f"{parts.path.strip('/')}/".lstrip("/")
        self.place = f"{self._bucket}/{self._prefix}"
        try:
            self._client = boto3.session.Session().client("s3", config=_CONFIG)
        except (BotoCoreError, ValueError) as error:
            raise SettingsError(f"The AWS_* variables cannot be used: {error}") from error
        # A forked process must open connections of its own. A new client would cost it 100 ms.
        os.register_at_fork(after_in_child=self._client.close)

    def create(self, job_id: str, file: str) -> "S3Sink":
        return S3Sink(self._client, self._place(job_id, file), self._part_bytes)

    def open(self, job_id: str, file: str) -> "S3Blob":
        return S3Blob(self._client, self._place(job_id, file), self._scratch_dir)

    @_reaching_s3()
    def listing(self, job_id: str | None) -> dict[str, list[str]]:
        prefix = f"{self._prefix}{job_id}/" if job_id else self._prefix
        keys = [key.removesuffix(_NOTE_SUFFIX) for key in self._keys(prefix)]
        keys += [upload["Key"] for upload in self._listed_uploads(prefix)]
        found = defaultdict(list)
        for key in dict.fromkeys(keys):
            folder, _, file = key.removeprefix(self._prefix).partition("/")
            found[folder].append(file)
        return dict(found)

    @_reaching_s3()
    def delete(self, job_id: str, files: list[str]) -> None:
        prefix = f"{self._prefix}{job_id}/"
        keys, stored = {prefix + file for file in files}, set(self._keys(prefix))
        for upload in self._listed_uploads(prefix):
            if upload["Key"] in keys:
                _abort(self._client, self._at(upload["Key"]), upload["UploadId"])
        for key in keys:
            if key + _NOTE_SUFFIX in stored:
                self._abort_noted_upload(self._at(key))
            self._client.delete_object(**self._at(key))

    def has_room(self, size: int) -> bool:
        return True  # a bucket does not tell

    @_reaching_s3()
    def check(self) -> None:
        """Stay within the prefix, since a policy may allow nothing outside it."""
        self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, MaxKeys=1)
        if time.monotonic() < self._next_write_check:
            return
        # The name is a job's, so that the sweeper erases the file if we are killed now.
        probe = self._place(new_job_id(), "probe")
        self._client.delete_object(**probe)  # first, or each check could leave a file behind
        self._client.put_object(**probe, Body=b"?")
        try:
            with suppress(self._client.exceptions.NoSuchKey):  # swept already
                self._client.get_object(**probe)["Body"].read()
        finally:
            self._client.delete_object(**probe)
        self._next_write_check = time.monotonic() + _SECONDS_BETWEEN_WRITE_CHECKS

    def _place(self, job_id: str, file: str) -> dict[str, str]:
        return self._at(f"{self._prefix}{job_id}/{file}")

    def _at(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": key}

    def _keys(self, prefix: str) -> list[str]:
        return [entry["Key"] for entry in self._list("list_objects_v2", "Contents", prefix)]

    def _listed_uploads(self, prefix: str) -> list[dict[str, str]]:
        """Where the server lists them, this also finds the uploads that have no note."""
        try:
            return self._list("list_multipart_uploads", "Uploads", prefix)
        except ClientError as error:
            if _code_of(error) in ("AccessDenied", "NotImplemented"):
                return []
            raise

    def _list(self, operation: str, field: str, prefix: str) -> list[dict[str, str]]:
        pages = self._client.get_paginator(operation).paginate(Bucket=self._bucket, Prefix=prefix)
        return [entry for page in pages for entry in page.get(field, ())]

    def _abort_noted_upload(self, place: dict[str, str]) -> None:
        with suppress(self._client.exceptions.NoSuchKey):  # its writer has just ended it
            upload_id = self._client.get_object(**_note_of(place))["Body"].read().decode()
            _abort(self._client, place, upload_id)


def _note_of(place: dict[str, str]) -> dict[str, str]:
    return {**place, "Key": place["Key"] + _NOTE_SUFFIX}


def _abort(client: Any, place: dict[str, str], upload_id: str) -> None:
    with suppress(client.exceptions.NoSuchUpload):
        client.abort_multipart_upload(**place, UploadId=upload_id)
    client.delete_object(**_note_of(place))


class S3Sink:
    """Sends a small file in one request, and a large one as a multipart upload.

    All parts but the last have one size, as Cloudflare R2 demands.
    """

    def __init__(self, client: Any, place: dict[str, str], part_bytes: int) -> None:
        self._client = client
        self._place = place
        self._part_bytes = part_bytes
        self._pending = bytearray()
        self._upload_id = ""
        self._parts: list[dict[str, object]] = []

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while len(rest) > (room := self._part_bytes - len(self._pending)):
            self._pending += rest[:room]
            rest = rest[room:]
            self._send_part()
        self._pending += rest

    @_reaching_s3()
    def commit(self) -> None:
        if not self._upload_id:
            self._client.put_object(**self._place, Body=self._pending)
            self._pending = bytearray()
            return
        self._send_part()
        self._client.complete_multipart_upload(
            **self._place, UploadId=self._upload_id, MultipartUpload={"Parts": self._parts}
        )
        self._upload_id = ""
        with suppress(BotoCoreError, ClientError):  # otherwise it goes with the file
            self._client.delete_object(**_note_of(self._place))

    def abandon(self) -> None:
        self._pending = bytearray()
        if self._upload_id:
            with suppress(BotoCoreError, ClientError):  # the sweeper finds the note
                _abort(self._client, self._place, self._upload_id)

    @_reaching_s3()
    def _send_part(self) -> None:
        if not self._upload_id:
            self._upload_id = self._client.create_multipart_upload(**self._place)["UploadId"]
            self._client.put_object(**_note_of(self._place), Body=self._upload_id.encode())
        number = len(self._parts) + 1
        if number > _MOST_PARTS:
            raise StorageFull
        part = self._client.upload_part(
            **self._place, UploadId=self._upload_id, PartNumber=number, Body=self._pending
        )
        self._parts.append({"PartNumber": number, "ETag": part["ETag"]})
        self._pending = bytearray()


class S3Blob:
    """Reads ahead, and further ahead the longer the reading goes on in order.

    A reader that jumps about, as in a ZIP of many small files, would pay a request for each
    jump. It gets a local copy instead, which is still ciphertext and has no name on the disk.
    """

    def __init__(self, client: Any, place: dict[str, str], scratch_dir: Path | None) -> None:
        self._client = client
        self._place = place
        self._scratch_dir = scratch_dir
        self._jumps = 0
        self._copy: IO[bytes] | None = None
        self._fetch(0, _FIRST_FETCH_BYTES)
        self._head = self._held  # kept, since opening a file reads its end before its start

    def read_at(self, offset: int, count: int) -> bytes | memoryview:
        if self._copy:
            return os.pread(self._copy.fileno(), count, offset)
        end = min(offset + count, self.size)
        if end <= len(self._head):
            return self._head[offset:end]
        held_end = self._start + len(self._held)
        if offset < self._start or end > held_end:
            in_order = self._start <= offset <= held_end
            ahead = min(4 * len(self._held), _LARGEST_FETCH_BYTES) if in_order else 0
            self._fetch(offset, max(count, ahead, _FIRST_FETCH_BYTES))
            self._jumps += not in_order
            if self._jumps == _JUMPS_BEFORE_COPYING and not in_order:
                self._copy_if_there_is_room()
        return self._held[offset - self._start : end - self._start]

    def close(self) -> None:
        self._head = self._held = memoryview(b"")
        if self._copy:
            self._copy.close()

    @_reaching_s3()
    def _fetch(self, offset: int, count: int) -> None:
        answer = self._client.get_object(
            **self._place, Range=f"bytes={offset}-{offset + count - 1}"
        )
        self._start, self._held = offset, memoryview(answer["Body"].read())
        # A server may answer a range that covers the whole file as a plain request.
        self.size = int(answer.get("ContentRange", "").rpartition("/")[2] or len(self._held))

    def _copy_if_there_is_room(self) -> None:
        with suppress(OSError), _reaching_s3(), ExitStack() as unless_done:
            folder = self._scratch_dir or tempfile.gettempdir()
            if shutil.disk_usage(folder).free < 2 * self.size:  # jobs need scratch space too
                return
            copy = unless_done.enter_context(tempfile.TemporaryFile(dir=folder))
            shutil.copyfileobj(self._client.get_object(**self._place)["Body"], copy, 1 << 20)
            copy.flush()
            unless_done.pop_all()
            self._copy = copy
