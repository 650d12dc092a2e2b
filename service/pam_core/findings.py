"""Collects faults, counting all of them and listing the first of each code."""

from collections import Counter
from collections.abc import Iterable

from pam_core.rules import Fault, pointer
from pam_schemas.catalogue import Severity
from pam_schemas.report import Finding, Report, ReportKind, Summary

LISTED_PER_CODE = 100


class Findings:
    def __init__(self, ignore: Iterable[str] = ()) -> None:
        self._ignored = frozenset(ignore)
        self._severities: set[Severity] = set()
        self.counts: Counter[str] = Counter()
        self.listed: list[Fault] = []

    def add(self, fault: Fault, file: str | None = None) -> None:
        if fault.code in self._ignored:
            return
        self.counts[fault.code] += 1
        self._severities.add(fault.severity)
        if self.counts[fault.code] <= LISTED_PER_CODE:
            fault.file = fault.file or file
            self.listed.append(fault)

    def extend(self, faults: Iterable[Fault], file: str | None = None) -> None:
        for fault in faults:
            self.add(fault, file)

    def report(self, kind: ReportKind, summary: Summary, *, strict: bool = False) -> Report:
        failing = {"error", "warning"} if strict else {"error"}
        return Report(
            valid=not failing & self._severities,
            kind=kind,
            errors=self._of("error"),
            warnings=self._of("warning"),
            notes=self._of("note"),
            counts=dict(self.counts),
            summary=summary,
        )

    def _of(self, severity: Severity) -> list[Finding]:
        return [
            Finding(f.code, f.message, f.hint, f.file, pointer(f.path), f.line, f.column)
            for f in self.listed
            if f.severity == severity
        ]
