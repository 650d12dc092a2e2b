"""Explains a validation: shows its findings' lines, tells what the input is, and tries a repair."""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from pam_core.documents.grouping import group_files
from pam_core.errors import PamError, UnreadableArchive
from pam_core.loading.answers import is_answer
from pam_core.loading.exports import Exports
from pam_core.loading.inputs import load_one_bundle
from pam_core.operations import Task, repair
from pam_core.sources import Source
from pam_core.validation.excerpts import add_excerpts
from pam_core.validation.rules.hashes import CHECKSUM
from pam_schemas.advice import Advice
from pam_schemas.options import ConvertOptions, RepairOptions
from pam_schemas.report import Finding, Report

# Each reading takes its source apart, and so needs one of its own.
SourceOpener = Callable[[], AbstractContextManager[Source]]


def explain(report: Report, open_source: SourceOpener) -> None:
    report.advice = advice = Advice("pam") if report.valid else _identify(report, open_source)
    if advice.input not in ("pam", "other"):
        return
    with suppress(UnreadableArchive), open_source() as source:
        add_excerpts(report, group_files(source).groups)
    if (repaired := _trial_repair(open_source)) and _mends_something(report, repaired):
        errors = _counts(repaired, repaired.errors).total()
        report.advice = Advice("pam", repair_helps=True, errors_after_repair=errors)


def _identify(report: Report, open_source: SourceOpener) -> Advice:
    if report.summary.files and report.kind not in ("unknown", "bundle"):
        return Advice("pam")
    try:
        with open_source() as source:
            if source.members and all(is_answer(member, source) for member in source.members):
                return Advice("answer")
            exports = Exports(source, ConvertOptions())
            if exports.pam:
                return Advice("pam")
            if exports:
                return Advice("export")
            if exports.has_pasted_text:
                return Advice("text")
            cause = exports.why_none()
    except PamError as error:
        cause = error
    return Advice("other", str(cause) if cause else None)


def _trial_repair(open_source: SourceOpener) -> Report | None:
    """Repair the input without writing anything. Give None if repair refuses it."""
    with suppress(PamError), open_source() as source:
        load_one_bundle(task := Task(RepairOptions(), source))
        return repair.run(task)
    return None


def _mends_something(before: Report, after: Report) -> bool:
    if after.valid:
        mended = _counts(before, before.warnings) - _counts(after, after.warnings)
        return not before.valid or bool(mended)
    mended = _counts(before, before.errors) - _counts(after, after.errors)
    # Correcting the rest by hand would make the checksum stale again.
    return bool(mended.keys() - {CHECKSUM.code})


def _counts(report: Report, findings: list[Finding]) -> Counter[str]:
    return Counter({finding.code: report.counts[finding.code] for finding in findings})
