"""Builds a report from faults, and bounds its size. It lists the first faults of each code."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec
from msgspec.structs import replace

from pam_core.limits import Limits
from pam_core.reporting.rules import Fault, encodable, pointer
from pam_schemas.catalogue import Severity
from pam_schemas.contents import MemoryListing, SearchResult
from pam_schemas.rendering import Rendering
from pam_schemas.report import Finding, Report, ReportKind, Summary, Verdict

LISTED_PER_CODE = 100

# What no format escapes. Any other byte takes at most six.
_PLAIN = bytes(set(range(0x20, 0x7F)) - set(b"&<>\\"))
_LONGEST_ESCAPE = 6
# JUnit and SARIF repeat a name or message, and put this many bytes around it.
_REPEATS_AND_MARKUP: dict[type, tuple[int, int]] = {Finding: (5, 400), Verdict: (2, 250)}
_ITEMS_AT_ONCE = 100


class Findings:
    def __init__(self, ignore: Iterable[str] = ()) -> None:
        self._ignored = frozenset(ignore)
        # By severity too, so that a code's notes never crowd out its errors.
        self._tally: dict[tuple[str, Severity], int] = {}
        self.listed: list[Fault] = []
        # Which files have faults of which severity, listed or not.
        self.files: set[tuple[str | None, Severity]] = set()
        # How many faults were added, the ignored ones included.
        self.total = 0

    def add(self, fault: Fault, file: str | None = None) -> None:
        self.total += 1
        if fault.code in self._ignored:
            return
        self.files.add((fault.file or file, fault.severity))
        key = (fault.code, fault.severity)
        count = self._tally[key] = self._tally.get(key, 0) + 1
        if count <= LISTED_PER_CODE:
            fault.file = fault.file or file
            self.listed.append(fault.diagnosed())

    def extend(self, faults: Iterable[Fault], file: str | None = None) -> None:
        for fault in faults:
            self.add(fault, file)

    @contextmanager
    def tentative(self) -> Iterator[None]:
        """Forget what was added in this block, if the block raises."""
        tally, listed = self._tally.copy(), len(self.listed)
        try:
            yield
        except Exception:
            self._tally = tally
            del self.listed[listed:]
            raise

    def report(self, kind: ReportKind, summary: Summary, *, strict: bool = False) -> Report:
        errors, warnings = self._of("error"), self._of("warning")
        counts: Counter[str] = Counter()
        for (code, _), count in self._tally.items():
            counts[code] += count
        return Report(
            valid=not errors and not (strict and warnings),
            kind=kind,
            errors=errors,
            warnings=warnings,
            notes=self._of("note"),
            counts=dict(counts),
            summary=summary,
        )

    def _of(self, severity: Severity) -> list[Finding]:
        return [
            Finding(
                fault.code,
                encodable(fault.message),
                encodable(fault.hint),
                fault.file and encodable(fault.file),
                pointer(fault.path),
                fault.line,
                fault.column,
            )
            for fault in self.listed
            if fault.severity == severity
        ]


def add_conversion(
    result: Report | Rendering | SearchResult | MemoryListing, converted: Report
) -> None:
    """Put a conversion's warnings and account into the result that came of it."""
    result.conversion = converted.conversion
    result.warnings = converted.warnings + result.warnings
    if isinstance(result, Report):
        result.counts = converted.counts | result.counts


def with_findings(report: Report, faults: Iterable[Fault]) -> Report:
    """Copy a report, with an operation's own warnings and notes before those of validation."""
    findings = Findings()
    findings.extend(faults)
    own = findings.report(report.kind, report.summary)
    return replace(
        report,
        warnings=own.warnings + report.warnings,
        notes=own.notes + report.notes,
        counts=own.counts | report.counts,
    )


def require_size(report: Report, limits: Limits) -> None:
    """Refuse a report that would be too large in some format, without writing it in any."""
    size = 0
    for piece in _pieces(report):
        repeats, markup = _REPEATS_AND_MARKUP.get(type(piece[0]), (1, 0))
        text = msgspec.json.encode(piece)
        escaping = len(text.translate(None, _PLAIN)) * (_LONGEST_ESCAPE - 1)
        size += (len(text) + escaping) * repeats + markup * len(piece)
        limits.require_report_size(size)


def _pieces(section: msgspec.Struct) -> Iterator[list[object]]:
    """Give the lists of a report and its sections. Nothing else grows with the input."""
    for value in msgspec.structs.astuple(section):
        if isinstance(value, list):
            for start in range(0, len(value), _ITEMS_AT_ONCE):
                yield value[start : start + _ITEMS_AT_ONCE]
        elif isinstance(value, msgspec.Struct):
            yield from _pieces(value)
