"""A rule is declared once, beside its check, and feeds reports, the catalogue and the docs."""

from dataclasses import dataclass

from msgspec import Struct

from pam_schemas.catalogue import Severity

JsonPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    summary: str
    hint: str
    spec: str | None = None

    def at(
        self,
        *path: str | int,
        message: str | None = None,
        hint: str | None = None,
        severity: Severity | None = None,
        file: str | None = None,
    ) -> "Fault":
        """A breach of this rule. What is not given is taken from the rule."""
        return Fault(
            self.code,
            severity or self.severity,
            path,
            message or self.summary,
            hint or self.hint,
            file,
        )


class Fault(Struct):
    """A finding on its way to the report. Its line and column are looked up only if it is listed."""

    code: str
    severity: Severity
    path: JsonPath
    message: str
    hint: str
    file: str | None = None
    line: int | None = None
    column: int | None = None


def pointer(path: JsonPath) -> str:
    """The RFC 6901 form of a path."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
