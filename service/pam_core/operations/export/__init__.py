"""Export: a bundle as the files that another tool imports."""

import posixpath
from collections.abc import Iterator

from pam_core.bundles.saving import verdict_on
from pam_core.exporter_kit import Contents, Exporter, FolderExporter, RecordExporter
from pam_core.exporter_kit.warnings import FILE_TOO_LARGE, NOTHING_EXPORTED, SECRETS_EXPORTED
from pam_core.exporters import EXPORTERS, result_name
from pam_core.operations import Task
from pam_core.operations.export.files import write_files, write_records
from pam_core.operations.export.handing_over import hand_over
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import Fault
from pam_schemas.export import MEDIA_TYPES, Export
from pam_schemas.options import ExportOptions
from pam_schemas.report import Report


def run(task: Task[ExportOptions]) -> Report:
    """The report is the verdict on the input, with the account of what left it."""
    options, exporter = task.options, EXPORTERS[task.options.to]
    verdict = verdict_on(task.bundle)
    contents, sizes = Contents(task.bundle, "exporting", options.max_chars, options.since), []
    if isinstance(exporter, RecordExporter):
        sizes = write_records(exporter, contents, options.max_bytes, task.output, task.source)
    elif isinstance(exporter, FolderExporter):
        sizes = write_files(exporter, contents, task.output)
    files = hand_over(task.bundle, contents, task.output) if options.to == "pam" else len(sizes)
    written, reasons = contents.account(verdict.summary)
    skipped = dict.fromkeys(written, 0)
    for reason in reasons:
        skipped[reason.kind] = skipped.get(reason.kind, 0) + reason.count
    name = result_name(options)
    media_type = MEDIA_TYPES[posixpath.splitext(name)[1]]
    how = exporter.info.how_to_import
    account = Export(options.to, name, media_type, files, written, skipped, reasons, how)
    account.with_secrets = {kind: list(ids) for kind, ids in contents.with_secrets.items()}
    account.skipped_in = contents.skipped_in
    faults = _warnings(account, sizes, exporter, options.max_bytes)
    report = with_findings(verdict, faults)
    report.export = account
    return report


def _warnings(
    account: Export, sizes: list[int], exporter: Exporter, max_bytes: int | None
) -> Iterator[Fault]:
    info = exporter.info
    if not any(account.written.values()):
        yield NOTHING_EXPORTED.at()
    if account.with_secrets:
        where = ", ".join(f"{kind} ({len(ids):,})" for kind, ids in account.with_secrets.items())
        yield SECRETS_EXPORTED.at(message=f"The result holds keys or passwords, in {where}.")
    largest = max(sizes, default=0)
    if info.max_file_bytes and largest > info.max_file_bytes:
        message = f"A file has {largest:,} bytes, and {info.name} takes {info.max_file_bytes:,}."
        hint = (
            f"Export again with `max_bytes` at {info.max_file_bytes} or less, and import each file."
        )
        yield FILE_TOO_LARGE.at(message=message, hint=hint)
    elif max_bytes and (over := sum(size > max_bytes for size in sizes)):
        message = f"{over:,} of the files are larger than `max_bytes`, since a chat is never cut."
        yield FILE_TOO_LARGE.at(message=message, hint="Each of them holds a single chat.")
