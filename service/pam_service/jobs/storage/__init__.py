"""Jobs' files, always encrypted, in a folder or an S3 bucket."""

import io
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pam_core.sources import InputFile
from pam_service.jobs.errors import UnknownKey, UnreadableStoredFile
from pam_service.jobs.records import JobRecord, bundle_file_name, is_job_id, is_upload_id
from pam_service.jobs.storage.backend import Backend
from pam_service.jobs.storage.encryption import CHUNK_BYTES, DecryptingReader, EncryptingWriter
from pam_service.jobs.storage.folder import FolderBackend
from pam_service.jobs.storage.keys import Keyring, key_file_secrets
from pam_service.settings import Settings, SettingsError


class Storage:
    """Methods raise `StorageUnavailable`, `StorageFull` or `UnreadableStoredFile`."""

    def __init__(self, backend: Backend, keyring: Keyring) -> None:
        self._backend = backend
        self.keyring = keyring
        self.place = backend.place.encode()
        # These touch no content, so the backend's own serve.
        self.delete, self.has_room, self.check = backend.delete, backend.has_room, backend.check

    def create(self, job_id: str, file: str) -> EncryptingWriter:
        return EncryptingWriter(
            self._backend.create(job_id, file), self.keyring, f"{job_id}/{file}"
        )

    def open(self, job_id: str, file: str) -> BinaryIO:
        blob = self._backend.open(job_id, file)
        reader = DecryptingReader(blob, self.keyring, f"{job_id}/{file}")
        return io.BufferedReader(reader, CHUNK_BYTES)

    def put(self, job_id: str, file: str, data: bytes) -> None:
        with self.create(job_id, file) as writer:
            writer.write(data)

    def get(self, job_id: str, file: str) -> bytes:
        with self.open(job_id, file) as stream:
            return stream.read()

    def has_key_for(self, job_id: str, files: list[str]) -> bool | None:
        """Give None if no file tells, as when they are half-written or gone."""
        for file in files:
            try:
                self.open(job_id, file).close()
                return True
            except UnknownKey:
                return False
            except UnreadableStoredFile:
                continue
        return None

    def bundle_of(self, job: JobRecord) -> InputFile:
        """Give a job's bundle as an input. With its receipt, it is not validated again."""
        receipt = self.get(job.id, job.file_of("receipt")) if "receipt" in job.outputs else None
        opener = partial(self.open, job.id, job.file_of("bundle"))
        return InputFile(bundle_file_name(job.id), job.outputs["bundle"], opener, receipt=receipt)

    def listing(self, job_id: str | None = None) -> dict[str, list[str]]:
        """The files of one job or upload, or of all, by id. What has no such name is not ours."""
        found = self._backend.listing(job_id)
        return {id: files for id, files in found.items() if is_job_id(id) or is_upload_id(id)}

    def erase(self, job_id: str) -> None:
        self.delete(job_id, self.listing(job_id).get(job_id, []))


def open_storage(settings: Settings) -> Storage:
    """Makes the folder and the key file if they are missing. Sends nothing to S3."""
    url = settings.storage_url or str(settings.data_dir / "storage")
    if url.startswith("s3://"):
        if not settings.encryption_keys:
            raise SettingsError(
                "S3 storage needs PAM_ENCRYPTION_KEYS, the same for every process. "
                "Make a key with: openssl rand -base64 32"
            )
        from pam_service.jobs.storage.s3 import S3Backend  # boto3 is large

        largest_file = max(settings.max_upload_bytes, settings.limits.max_unpacked_bytes)
        backend = S3Backend(url, settings.scratch_dir, largest_file)
        return Storage(backend, Keyring(settings.encryption_keys))
    try:
        secrets = settings.encryption_keys or key_file_secrets(settings.data_dir)
        return Storage(FolderBackend(Path(url)), Keyring(secrets))
    except OSError as error:
        raise SettingsError(
            f"{error.filename or url} cannot be used: {error.strerror}. "
            "Choose another place with PAM_DATA_DIR or PAM_STORAGE_URL."
        ) from error
