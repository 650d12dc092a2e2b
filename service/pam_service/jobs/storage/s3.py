"""Files in an S3 bucket. The endpoint, region and credentials come from the `AWS_*` variables."""

import os
import shutil
import tempfile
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
from pam_service.settings import SettingsError

_PART_BYTES = 8 << 20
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


@contextmanager
def _reaching_s3() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code", "")
        if code == "NoSuchKey":
            raise UnreadableStoredFile("is missing from the storage") from error
        if code in _FULL_CODES:
            raise StorageFull from error
        raise StorageUnavailable(f"S3 answered {code}") from error
    except BotoCoreError as error:
        raise StorageUnavailable(type(error).__name__) from error


class S3Backend:
    def __init__(self, url: str, scratch_dir: Path | None) -> None:
        self._scratch_dir = scratch_dir
        parts = urlsplit(url)
        self._bucket = parts.netloc
        self._prefix = f"{parts.path.strip('/')}/".lstrip("/")
        try:
            self._client = boto3.session.Session().client("s3", config=_CONFIG)
        except (BotoCoreError, ValueError) as error:
            raise SettingsError(f"The AWS_* variables cannot be used: {error}") from error
        # A forked process must open connections of its own. A new client would cost it 100 ms.
        os.register_at_fork(after_in_child=self._client.close)

    def create(self, job_id: str, file: str) -> "S3Sink":
        return S3Sink(self._client, self._place(job_id, file))

    def open(self, job_id: str, file: str) -> "S3Blob":
        return S3Blob(self._client, self._place(job_id, file), self._scratch_dir)

    @_reaching_s3()
    def listing(self, job_id: str | None) -> dict[str, list[str]]:
        prefix = f"{self._prefix}{job_id}/" if job_id else self._prefix
        entries = [
            *self._list("list_objects_v2", "Contents", prefix),
            *self._list("list_multipart_uploads", "Uploads", prefix),
        ]
        found = defaultdict(list)
        for entry in entries:
            folder, _, file = entry["Key"].removeprefix(self._prefix).partition("/")
            found[folder].append(file)
        return dict(found)

    @_reaching_s3()
    def delete(self, job_id: str, files: list[str]) -> None:
        places = [self._place(job_id, file) for file in files]
        for upload in self._list("list_multipart_uploads", "Uploads", f"{self._prefix}{job_id}/"):
            place = {"Bucket": self._bucket, "Key": upload["Key"]}
            if place in places:
                with suppress(self._client.exceptions.NoSuchUpload):
                    self._client.abort_multipart_upload(**place, UploadId=upload["UploadId"])
        for place in places:
            self._client.delete_object(**place)

    def has_room(self, size: int) -> bool:
        return True  # a bucket does not tell

    @_reaching_s3()
    def check(self) -> None:
        self._client.head_bucket(Bucket=self._bucket)

    def _place(self, job_id: str, file: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": f"{self._prefix}{job_id}/{file}"}

    def _list(self, operation: str, field: str, prefix: str) -> list[dict[str, str]]:
        pages = self._client.get_paginator(operation).paginate(Bucket=self._bucket, Prefix=prefix)
        return [entry for page in pages for entry in page.get(field, ())]


class S3Sink:
    """One request for a small file; a multipart upload, a part at a time, for a large one."""

    def __init__(self, client: Any, place: dict[str, str]) -> None:
        self._client = client
        self._place = place
        self._pending = bytearray()
        self._upload: dict[str, str] = {}
        self._parts: list[dict[str, object]] = []

    def write(self, data: bytes) -> None:
        self._pending += data
        # Parts grow, since an object may have only 10,000.
        if len(self._pending) >= _PART_BYTES * (1 + len(self._parts) // 2000):
            self._send_part()

    @_reaching_s3()
    def commit(self) -> None:
        if not self._upload:
            self._client.put_object(**self._place, Body=self._pending)
        else:
            if self._pending:
                self._send_part()
            parts = {"Parts": self._parts}
            self._client.complete_multipart_upload(**self._upload, MultipartUpload=parts)
        self._pending = bytearray()

    def abandon(self) -> None:
        self._pending = bytearray()

    @_reaching_s3()
    def _send_part(self) -> None:
        if not self._upload:
            upload_id = self._client.create_multipart_upload(**self._place)["UploadId"]
            self._upload = {**self._place, "UploadId": upload_id}
        number = len(self._parts) + 1
        part = self._client.upload_part(**self._upload, PartNumber=number, Body=self._pending)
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
