"""Says why an operation gave no result. Each message tells what was found and what to do next."""

from pam_schemas import problem_types
from pam_schemas.problem import Problem
from pam_schemas.report import Report


class ProblemError(Exception):
    """Every error that a caller is told of derives from this. Its text is never for a log."""

    code: str
    # The attributes that become members of the problem.
    members: tuple[str, ...] = ()

    def problem(self) -> Problem:
        return Problem.of(self.code, str(self), **{n: getattr(self, n) for n in self.members})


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
    members = ("accounts", "account_names", "owners")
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
    """The operation needs valid PAM documents, and the report says why these are not."""

    code = problem_types.INPUT_INVALID.code
    members = ("report", "input")

    def __init__(self, message: str, report: Report, input: str | None = None) -> None:
        super().__init__(message)
        self.report = report
        self.input = input
