"""Why an operation gave no result. Each message says what was found and what to do next."""

from typing import ClassVar

from pam_schemas.problem import Problem
from pam_schemas.report import Report


class PamError(Exception):
    """The input or the options are at fault. The message is for the caller, never for a log."""

    code: ClassVar[str]

    def problem(self) -> Problem:
        return Problem.of(self.code, str(self))


class InvalidOption(PamError):
    code = "parameter-invalid"


class LimitExceeded(PamError):
    code = "limit-exceeded"


class UnreadableArchive(PamError):
    code = "archive-unreadable"


class ExportUnrecognised(PamError):
    code = "export-unrecognised"


class ExportIncomplete(PamError):
    code = "export-incomplete"


class ExportEmpty(PamError):
    code = "export-empty"


class OwnerAmbiguous(PamError):
    code = "owner-ambiguous"

    def __init__(self, message: str, accounts: dict[str, int] | None = None) -> None:
        super().__init__(message)
        self.accounts = accounts

    def problem(self) -> Problem:
        return Problem.of(self.code, str(self), accounts=self.accounts)


class BaseMismatch(PamError):
    """An incremental export belongs to another base than the one it came with."""

    code = "base-mismatch"


class UnusableKey(PamError):
    code = "signing-key-unusable"


class InvalidInput(PamError):
    """The operation needs sound PAM documents, and the report says why these are not."""

    code = "input-invalid"

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def problem(self) -> Problem:
        return Problem.of(self.code, str(self), report=self.report)
