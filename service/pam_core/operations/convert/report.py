"""Writes up a conversion for its report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

from pam_core.importer_kit.log import ConversionLog
from pam_core.operations.convert.owners import warn_of_unknown_accounts
from pam_core.operations.convert.pipeline import Run
from pam_core.operations.convert.unread import UnreadUploads
from pam_core.reporting.rules import Fault, encodable
from pam_core.sources import Member, Source
from pam_core.sources.lines import locate_offsets
from pam_schemas.conversion import Conversion, ImporterUse, SkippedLine, SkipReason
from pam_schemas.report import Report, Summary

_KINDS = ("conversations", "messages", "memories", "attachments")
_MOST_FILES_LISTED = 1000
_LONGEST_LINE = 1000


def report_on(
    runs: Sequence[Run], source: Source, log: ConversionLog, unread: UnreadUploads
) -> Report:
    """The warnings and the account. It judges no bundle."""

    def shown(path: str) -> str:
        return reduce(lambda path, run: run[0].shown(path), runs, path)

    log.bytes_done = log.bytes_total
    source.runtime.on_progress(log.progress("finishing"))
    log.findings.extend(unread.faults(runs, shown, log.unread))
    warn_of_unknown_accounts([converter.accounts for converter, _ in runs], log)
    _locate_warnings(log, shown)
    report = log.findings.report("bundle", Summary())
    report.conversion = _account(runs, source, log, shown)
    if log.skipped_lines and any(converter.explains for converter, _ in runs):
        from pam_core.redaction import Redactor  # Its patterns take time to load.

        hide = Redactor(["secrets"]).redact
        report.conversion.skipped_lines = [
            SkippedLine(shown(line.file), line.reason, encodable(hide(line.text))[:_LONGEST_LINE])
            for line in log.skipped_lines
        ]
    return report


def _account(
    runs: Sequence[Run], source: Source, log: ConversionLog, shown: Callable[[str], str]
) -> Conversion:
    assignments = [assignment for _, some in runs for assignment in some]
    unlinked = [file for converter, _ in runs for file in converter.attachments.unlinked]
    uses = Counter(
        (assignment.platform, assignment.generation_of(member).version)
        for assignment in assignments
        for member in assignment.claims
    )
    used = {member for assignment in assignments for member in assignment.claims}
    used.update(*(converter.attachments.handled for converter, _ in runs))
    left_alone = [member.path for member in source.members if member not in used] + source.links
    skipped: Counter[str] = Counter()
    for (kind, _), count in log.skipped.items():
        skipped[kind] += count
    kinds = dict.fromkeys([*_KINDS, *skipped])
    for file in unlinked:
        file.name = file.name and shown(file.name)
    return Conversion(
        importers=[ImporterUse(*use, files) for use, files in uses.items()],
        read={kind: log.written[kind] + skipped[kind] for kind in kinds},
        written={kind: log.written[kind] for kind in kinds},
        skipped={kind: skipped[kind] for kind in kinds},
        skip_reasons=[SkipReason(*cause, count) for cause, count in log.skipped.items()],
        unlinked_attachments=unlinked,
        files_left_alone=[shown(path) for path in left_alone[:_MOST_FILES_LISTED]],
        files_left_alone_total=len(left_alone),
    )


def _locate_warnings(log: ConversionLog, shown: Callable[[str], str]) -> None:
    """Give the listed warnings the line and column of their record in the upload."""
    by_file: defaultdict[Member, list[tuple[int, Fault]]] = defaultdict(list)
    for fault, place in log.placed_warnings:
        fault.file, fault.line = shown(place.member.path), place.line
        if place.offset is not None:
            by_file[place.member].append((place.offset, fault))
    for member, faults in by_file.items():
        locate_offsets(faults, member.open)
