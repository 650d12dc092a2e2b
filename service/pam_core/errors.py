"""Why an operation gave no result. Each message says what was found and what to do next."""

from pam_schemas import problem_types
from pam_schemas.problem import Problem
from pam_schemas.report import Report


class ProblemError(Exception):
    """The base of every error that a caller is told of. Its text is never for a log."""

    code: str

    def problem(self) -> Problem:
        return Problem.of(self.code, str(self))


class PamError(ProblemError):
    """The input or the options are at fault."""


class NeedsConversion(Exception):
    """The upload must be converted or merged first, and this process is not to do that."""


class InvalidOption(PamError):
    """An option, or the choice of inputs, cannot be carried out."""

    code = problem_types.PARAMETER_INVALID.code


class LimitExceeded(PamError):
    """The input is beyond one of the `Limits`."""

    code = problem_types.LIMIT_EXCEEDED.code


class UnreadableArchive(PamError):
    """An archive is cut short, corrupt or locked."""

    code = problem_types.ARCHIVE_UNREADABLE.code


class ExportUnrecognised(PamError):
    """No importer knows the files."""

    code = problem_types.EXPORT_UNRECOGNISED.code


class ExportIncomplete(PamError):
    """A part of the export is missing or cut short."""

    code = problem_types.EXPORT_INCOMPLETE.code


class ExportEmpty(PamError):
    """The export holds nothing to convert."""

    code = problem_types.EXPORT_EMPTY.code


class OwnerAmbiguous(PamError):
    """The data is several people's."""

    code = problem_types.OWNER_AMBIGUOUS.code
    # In the message. `accounts` has them all.
    MOST_NAMED = 50

    def __init__(
        self,
        message: str,
        accounts: dict[str, int] | None = None,
        *,
        account_names: dict[str, str] | None = None,
        owners: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.accounts = accounts
        self.account_names = account_names
        self.owners = owners

    def problem(self) -> Problem:
        return Problem.of(
            self.code,
            str(self),
            accounts=self.accounts,
            account_names=self.account_names,
            owners=self.owners,
        )


class BaseMismatch(PamError):
    """An incremental export belongs to another base than the one it came with."""

    code = problem_types.BASE_MISMATCH.code


class RedactionWordsNeeded(PamError):
    """Words were redacted in one input, and the caller has not given them again."""

    code = problem_types.REDACTION_WORDS_NEEDED.code


class UnusableKey(PamError):
    """The key cannot be read, or cannot sign this store."""

    code = problem_types.SIGNING_KEY_UNUSABLE.code


class ModelNotConfigured(PamError):
    """There is no answer to read, and no model to ask."""

    code = problem_types.MODEL_NOT_CONFIGURED.code


class ModelUnavailable(PamError):
    """The model's server gave no answer."""

    code = problem_types.MODEL_UNAVAILABLE.code


class ModelContextTooSmall(PamError):
    """A part of the digest is more than the model can read."""

    code = problem_types.MODEL_CONTEXT_TOO_SMALL.code


class UnusableFile(PamError):
    """A path cannot be read or written. It is also the `OSError` that the system gave."""

    code = problem_types.FILE_UNUSABLE.code

    @classmethod
    def of(cls, error: OSError) -> "UnusableFile":
        # Made on the spot, so that `except FileNotFoundError` and the like catch it too.
        both = type(cls.__name__, (type(error), cls), {"__module__": __name__})
        details = (error.errno, error.strerror, error.filename) if error.errno else error.args
        unusable: UnusableFile = both(*details)
        return unusable


class InvalidInput(PamError):
    """The operation needs sound PAM documents, and the report says why these are not."""

    code = problem_types.INPUT_INVALID.code

    def __init__(self, message: str, report: Report, input: str | None = None) -> None:
        super().__init__(message)
        self.report = report
        self.input = input

    def problem(self) -> Problem:
        return Problem.of(self.code, str(self), report=self.report, input=self.input)
