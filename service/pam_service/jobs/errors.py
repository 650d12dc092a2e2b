"""Refusals and failures that come from the service and not from the content of an upload."""

import errno

from pam_core.errors import ProblemError
from pam_schemas import problem_types
from pam_schemas.problem import Problem, ProblemType

_TRY_AGAIN = {"Retry-After": "5"}
FAULT = Problem.of(
    problem_types.INTERNAL_ERROR.code,
    "Something went wrong in the service. Try again, or give its operator the request id.",
)


class ServiceError(ProblemError):
    """A request that will not be carried out, with the headers that say more."""

    def __init__(
        self, kind: ProblemType, detail: str, *, headers: dict[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.code = kind.code
        self.headers = headers or (_TRY_AGAIN if kind.status in (429, 503) else {})


class QueueUnavailable(ServiceError):
    def __init__(self) -> None:
        super().__init__(
            problem_types.QUEUE_UNAVAILABLE,
            "Redis cannot be reached or refuses writes, so jobs cannot be started or read. "
            "Try again shortly; small validations still work.",
        )


class StorageUnavailable(ServiceError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            problem_types.STORAGE_UNAVAILABLE,
            f"The service's storage cannot be used ({cause}). Try again shortly.",
        )
        self.cause = cause


class StorageFull(ServiceError):
    def __init__(self) -> None:
        super().__init__(
            problem_types.STORAGE_FULL,
            "The service has run out of disk space. Delete jobs that you no longer need, "
            "or ask the operator for more room, and send the upload again.",
        )


class QuotaExceeded(ServiceError):
    def __init__(self, most: int) -> None:
        super().__init__(
            problem_types.QUOTA_EXCEEDED,
            f"This would take what you have stored above the limit of {most:,} bytes "
            "(PAM_MAX_STORED_BYTES). Delete jobs and uploads that you do not need, or send less.",
        )


class UnreadableStoredFile(ServiceError):
    def __init__(self, why: str) -> None:
        super().__init__(
            problem_types.STORED_FILE_UNREADABLE,
            f"A file of this job {why}. Send the upload again.",
        )


class UnknownKey(UnreadableStoredFile):
    def __init__(self) -> None:
        super().__init__("was encrypted with a key that is not in PAM_ENCRYPTION_KEYS")


class WrongKey(ServiceError):
    def __init__(self) -> None:
        super().__init__(
            problem_types.STORAGE_UNAVAILABLE,
            "This process lacks the encryption key that the stored files or the other processes "
            "use. The operator must add it to PAM_ENCRYPTION_KEYS, or restore encryption.key.",
        )


def too_many_jobs(most: int) -> ServiceError:
    return ServiceError(
        problem_types.TOO_MANY_JOBS,
        f"You have {most:,} jobs and uploads that have not ended, which is the limit "
        "(PAM_MAX_OPEN_JOBS). Wait for one to end, or delete one.",
    )


def job_not_found() -> ServiceError:
    return ServiceError(
        problem_types.JOB_NOT_FOUND,
        "There is no job with this id. It may have expired or been deleted; send the upload again.",
    )


def upload_not_found() -> ServiceError:
    return ServiceError(
        problem_types.UPLOAD_NOT_FOUND,
        "There is no upload with this id. It may have expired or been deleted; send it again.",
    )


def is_out_of_space(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
