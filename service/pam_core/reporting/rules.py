"""A rule is declared once, beside its check, and feeds reports, the catalogue and the docs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType

from msgspec import Struct

from pam_schemas.catalogue import Severity

JsonPath = tuple[str | int, ...]

_LONGEST_NAME = 80
_LONGEST_STEP = 200
_LONGEST_POINTER = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")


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
        diagnose: Callable[[], str | None] | None = None,
    ) -> "Fault":
        """Make a fault of this rule. What is not given is taken from the rule."""
        return Fault(
            self.code,
            severity or self.severity,
            path,
            message or self.summary,
            hint or self.hint,
            file,
            diagnose=diagnose,
        )


class Fault(Struct):
    """A fault becomes a finding if the report lists it. Only then is its line looked up."""

    code: str
    severity: Severity
    path: JsonPath
    message: str
    hint: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    # Works out a better hint. That may be costly, so it is called only if the fault is listed.
    diagnose: Callable[[], str | None] | None = None

    def diagnosed(self) -> "Fault":
        if self.diagnose is not None:
            self.hint, self.diagnose = self.diagnose() or self.hint, None
        return self


def declared_in(*modules: ModuleType) -> list[Rule]:
    """List the rules that these modules declare or import.

    One that several modules share takes the last of its places.
    """
    found = [each for module in modules for each in vars(module).values() if isinstance(each, Rule)]
    return list(dict.fromkeys(reversed(found)))[::-1]


def pointer(path: JsonPath) -> str:
    """Write a path as RFC 6901 does. A very long key is cut short, and so is a very long path."""
    text = ""
    for step in path:
        if len(text) > _LONGEST_POINTER:
            break
        text += "/" + _shortened(str(step), _LONGEST_STEP).replace("~", "~0").replace("/", "~1")
    return text


def quoted(name: str) -> str:
    """Quote an id, a key or a file name for a message."""
    return f"'{_shortened(name, _LONGEST_NAME)}'"


def counted(count: int, one: str, many: str | None = None) -> str:
    """Give "1 reply was" or "2 replies were". Without `many`, the plural adds an s."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def encodable(text: str) -> str:
    """Put U+FFFD in place of each half of a surrogate pair, which UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _shortened(text: str, longest: int) -> str:
    return encodable(text if len(text) <= longest else text[:longest] + "…")
