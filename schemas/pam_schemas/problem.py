"""Why a request or a job failed, as RFC 9457 problem details."""

from typing import Annotated, Any, NamedTuple, Self

from msgspec import Meta, Struct

from pam_schemas.report import Report


class ProblemType(NamedTuple):
    status: int
    title: str


# A job's `error` and an HTTP answer both take their status and title from here.
PROBLEM_TYPES = {
    "parameter-invalid": ProblemType(400, "A parameter is invalid"),
    "parameter-unknown": ProblemType(400, "A parameter is unknown"),
    "request-malformed": ProblemType(400, "The request is not valid HTTP"),
    "upload-malformed": ProblemType(400, "The upload cannot be read"),
    "host-not-allowed": ProblemType(400, "The host name is not allowed"),
    "unauthenticated": ProblemType(401, "The caller is not identified"),
    "forbidden": ProblemType(403, "The request is not allowed"),
    "not-found": ProblemType(404, "There is nothing here"),
    "job-not-found": ProblemType(404, "There is no such job"),
    "method-not-allowed": ProblemType(405, "The method is not allowed"),
    "upload-stalled": ProblemType(408, "The upload stalled"),
    "job-not-finished": ProblemType(409, "The job has not ended"),
    "job-failed": ProblemType(409, "The job failed"),
    "limit-exceeded": ProblemType(413, "A limit was exceeded"),
    "encoding-unsupported": ProblemType(415, "The content encoding is not supported"),
    "range-not-satisfiable": ProblemType(416, "The range is outside the file"),
    "archive-unreadable": ProblemType(422, "The archive cannot be read"),
    "export-unrecognised": ProblemType(422, "The export was not recognised"),
    "export-incomplete": ProblemType(422, "The export is incomplete"),
    "export-empty": ProblemType(422, "The export is empty"),
    "owner-ambiguous": ProblemType(422, "The owner is ambiguous"),
    "base-mismatch": ProblemType(422, "The incremental export has another base"),
    "signing-key-unusable": ProblemType(422, "There is no usable signing key"),
    "input-invalid": ProblemType(422, "The input is not valid PAM"),
    "idempotency-key-reused": ProblemType(422, "The idempotency key belongs to another request"),
    "rate-limited": ProblemType(429, "Too many requests"),
    "too-many-jobs": ProblemType(429, "Too many open jobs"),
    "queue-full": ProblemType(429, "The queue is full"),
    "internal-error": ProblemType(500, "The service is at fault"),
    "worker-lost": ProblemType(500, "The job's process kept dying"),
    "stored-file-unreadable": ProblemType(500, "A stored file cannot be read"),
    "queue-unavailable": ProblemType(503, "The queue is unavailable"),
    "storage-unavailable": ProblemType(503, "The storage is unavailable"),
    "shutting-down": ProblemType(503, "The service is stopping"),
    "not-ready": ProblemType(503, "Jobs cannot run"),
    "storage-full": ProblemType(507, "The storage is full"),
}


class Problem(Struct, frozen=True, omit_defaults=True):
    """Why a request or a job failed (RFC 9457). Programs should branch on `code`."""

    type: Annotated[
        str,
        Meta(description="The code as a URI.", examples=["urn:pam-service:problem:export-empty"]),
    ]
    title: Annotated[
        str,
        Meta(description="The same for every problem of a code.", examples=["The export is empty"]),
    ]
    status: Annotated[int, Meta(description="The HTTP status of this code.", examples=[422])]
    code: Annotated[
        str, Meta(description="A stable name for the cause.", examples=["export-empty"])
    ]
    detail: Annotated[str, Meta(description="What happened, and what to do next.")]
    request_id: Annotated[
        str | None, Meta(description="Finds the request in the operator's logs.")
    ] = None
    report: Annotated[
        Report | None, Meta(description="With `input-invalid`: what is wrong with the input.")
    ] = None
    accounts: Annotated[
        dict[str, int] | None,
        Meta(description="With a team's export: values for `account`, and the records of each."),
    ] = None

    @classmethod
    def of(cls, code: str, detail: str, **members: Any) -> Self:
        status, title = PROBLEM_TYPES[code]
        return cls(f"urn:pam-service:problem:{code}", title, status, code, detail, **members)
