"""Every kind of problem, declared once for errors, the OpenAPI document and the manual."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProblemType:
    code: str
    status: int
    title: str
    cause: str


PARAMETER_INVALID = ProblemType(
    "parameter-invalid",
    400,
    "A parameter is invalid",
    "The parameter, option or header that `detail` names has a wrong value.",
)
PARAMETER_UNKNOWN = ProblemType(
    "parameter-unknown",
    400,
    "A parameter is unknown",
    "The route does not take the parameter or form field that `detail` names.",
)
REQUEST_MALFORMED = ProblemType(
    "request-malformed",
    400,
    "The request is not valid HTTP",
    "The HTTP is broken, or the headers are far larger than 64 KiB.",
)
UPLOAD_MALFORMED = ProblemType(
    "upload-malformed",
    400,
    "The upload cannot be read",
    "The multipart or gzip data is broken, or the form is empty.",
)
HOST_NOT_ALLOWED = ProblemType(
    "host-not-allowed",
    400,
    "The host name is not allowed",
    "The `Host` header names a host that the service does not answer for.",
)
UNAUTHENTICATED = ProblemType(
    "unauthenticated",
    401,
    "The caller is not identified",
    "The request has no valid key or token, or the gateway named no caller.",
)
FORBIDDEN = ProblemType(
    "forbidden",
    403,
    "The request is not allowed",
    "The request came from another site's page, or its token lacks the required scope. "
    "Or it needs an identified caller, or an administrator.",
)
NOT_FOUND = ProblemType(
    "not-found", 404, "There is nothing here", "The route or the job's result does not exist."
)
JOB_NOT_FOUND = ProblemType(
    "job-not-found",
    404,
    "There is no such job",
    "The job is unknown, expired or deleted, or it is another caller's.",
)
UPLOAD_NOT_FOUND = ProblemType(
    "upload-not-found",
    404,
    "There is no such upload",
    "The resumable upload is unknown, expired or deleted, or it is another caller's.",
)
METHOD_NOT_ALLOWED = ProblemType(
    "method-not-allowed", 405, "The method is not allowed", "See the `Allow` header."
)
UPLOAD_STALLED = ProblemType(
    "upload-stalled",
    408,
    "The upload stalled",
    "Nothing arrived for `PAM_MAX_UPLOAD_STALL_SECONDS`.",
)
JOB_NOT_FINISHED = ProblemType(
    "job-not-finished", 409, "The job has not ended", "There is no result yet."
)
JOB_FAILED = ProblemType(
    "job-failed", 409, "The job failed", "No result will come; `detail` has the reason."
)
UPLOAD_NOT_FINISHED = ProblemType(
    "upload-not-finished",
    409,
    "The upload is not finished",
    "`input` names a resumable upload that still lacks bytes.",
)
UPLOAD_CONFLICT = ProblemType(
    "upload-conflict",
    409,
    "The upload is at another offset",
    "`Upload-Offset` is wrong, or a later request has taken over. Ask for the offset with HEAD.",
)
TUS_VERSION_UNSUPPORTED = ProblemType(
    "tus-version-unsupported",
    412,
    "The tus version is not supported",
    "`Tus-Resumable` is missing, or is not `1.0.0`.",
)
LIMIT_EXCEEDED = ProblemType(
    "limit-exceeded", 413, "A limit was exceeded", "`detail` names the setting."
)
QUOTA_EXCEEDED = ProblemType(
    "quota-exceeded",
    413,
    "The caller has too much stored",
    "Your data would exceed `PAM_MAX_STORED_BYTES`. Delete some jobs or uploads.",
)
MEDIA_TYPE_UNSUPPORTED = ProblemType(
    "media-type-unsupported",
    415,
    "The content type is not supported",
    "A piece of a resumable upload must have the type `application/offset+octet-stream`.",
)
ENCODING_UNSUPPORTED = ProblemType(
    "encoding-unsupported",
    415,
    "The content encoding is not supported",
    "`Content-Encoding` can only be gzip, and a piece of a resumable upload can have none.",
)
RANGE_NOT_SATISFIABLE = ProblemType(
    "range-not-satisfiable", 416, "The range is outside the file", "The range begins after the end."
)
ARCHIVE_UNREADABLE = ProblemType(
    "archive-unreadable",
    422,
    "The archive cannot be read",
    "An archive is cut short, corrupt or password-protected.",
)
EXPORT_UNRECOGNISED = ProblemType(
    "export-unrecognised", 422, "The export was not recognised", "No importer knows the files."
)
EXPORT_INCOMPLETE = ProblemType(
    "export-incomplete",
    422,
    "The export is incomplete",
    "A file is cut short, or the part with the conversations is missing.",
)
EXPORT_EMPTY = ProblemType(
    "export-empty", 422, "The export is empty", "The export holds no conversation and no memory."
)
OWNER_AMBIGUOUS = ProblemType(
    "owner-ambiguous",
    422,
    "The owner is ambiguous",
    "The data belongs to several people. For a team's export, `accounts` has their ids.",
)
BASE_MISMATCH = ProblemType(
    "base-mismatch",
    422,
    "The incremental export has another base",
    "An incremental export was sent without its base.",
)
SIGNING_KEY_UNUSABLE = ProblemType(
    "signing-key-unusable",
    422,
    "There is no usable signing key",
    "The operator has set no key for `sign=true`, or the key cannot sign.",
)
INPUT_INVALID = ProblemType(
    "input-invalid",
    422,
    "The input is not valid PAM",
    "The operation needs valid PAM; the problem's `report` says what is wrong.",
)
REDACTION_WORDS_NEEDED = ProblemType(
    "redaction-words-needed",
    422,
    "The redacted words are needed again",
    "Words were redacted in one input. Send them as `redact_words`, or an empty list for none.",
)
RESULT_INVALID = ProblemType(
    "result-invalid",
    422,
    "The bundle is not valid",
    "The job's bundle still has errors, which its report lists. `allow_invalid=true` gives it.",
)
MODEL_NOT_CONFIGURED = ProblemType(
    "model-not-configured",
    422,
    "There is no answer and no model",
    "`extract` got no answer to the digest, and the operator has set no `PAM_MODEL_URL`.",
)
MODEL_CONTEXT_TOO_SMALL = ProblemType(
    "model-context-too-small",
    422,
    "The model's context is too small",
    "The model refuses parts of `PAM_MODEL_PART_CHARS` characters.",
)
IDEMPOTENCY_KEY_REUSED = ProblemType(
    "idempotency-key-reused",
    422,
    "The idempotency key belongs to another request",
    "The key was already used with other files or options, or on another route.",
)
FILE_UNUSABLE = ProblemType(
    "file-unusable",
    422,
    "A file cannot be read or written",
    "A path given to a command does not exist, or the system refuses it.",
)
RATE_LIMITED = ProblemType(
    "rate-limited",
    429,
    "Too many requests",
    "You have reached `PAM_MAX_REQUESTS_PER_MINUTE`. Wait for `Retry-After`.",
)
TOO_MANY_JOBS = ProblemType(
    "too-many-jobs",
    429,
    "Too many open jobs",
    "You have reached `PAM_MAX_OPEN_JOBS`. Wait for `Retry-After`.",
)
QUEUE_FULL = ProblemType(
    "queue-full",
    429,
    "The queue is full",
    "The queue has reached `PAM_MAX_QUEUE_LENGTH`. Wait for `Retry-After`.",
)
INTERNAL_ERROR = ProblemType(
    "internal-error", 500, "The service is at fault", "Give the operator the `request_id`."
)
WORKER_LOST = ProblemType(
    "worker-lost",
    500,
    "The job's process kept dying",
    "Most often the worker's machine is short of memory.",
)
STORED_FILE_UNREADABLE = ProblemType(
    "stored-file-unreadable",
    500,
    "A stored file cannot be read",
    "A job's file is gone or damaged, or its encryption key was retired.",
)
QUEUE_UNAVAILABLE = ProblemType(
    "queue-unavailable", 503, "The queue is unavailable", "Redis is down. See `Retry-After`."
)
STORAGE_UNAVAILABLE = ProblemType(
    "storage-unavailable",
    503,
    "The storage is unavailable",
    "The folder or bucket cannot be reached. See `Retry-After`.",
)
ISSUER_UNAVAILABLE = ProblemType(
    "issuer-unavailable",
    503,
    "The token's issuer is unavailable",
    "The token's key is not cached, and `PAM_OIDC_ISSUER` cannot be reached. See `Retry-After`.",
)
MODEL_UNAVAILABLE = ProblemType(
    "model-unavailable",
    503,
    "The model is unavailable",
    "The server at `PAM_MODEL_URL` is down or too slow, or it refuses the request.",
)
SHUTTING_DOWN = ProblemType(
    "shutting-down",
    503,
    "The service is stopping",
    "An upload outlasted `PAM_DRAIN_SECONDS` while the service was stopping.",
)
NOT_READY = ProblemType(
    "not-ready",
    503,
    "Jobs cannot run",
    "`/readyz` found a fault in Redis, the storage or the workers. See `Retry-After`.",
)
STORAGE_FULL = ProblemType(
    "storage-full", 507, "The storage is full", "The service is out of disk space."
)

PROBLEM_TYPES = {kind.code: kind for kind in list(globals().values()) if type(kind) is ProblemType}
