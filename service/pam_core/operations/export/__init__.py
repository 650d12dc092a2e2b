"""Export: a bundle as the files that another tool imports."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import clear_notes
from pam_core.bundles.removals import Removals
from pam_core.bundles.saving import save, verdict_on
from pam_core.documents.writers import FileWriter
from pam_core.editing.account_ids import strip_accounts
from pam_core.editing.withdrawing import withdraw_words
from pam_core.exporter_kit import Contents, Exporter, FolderExporter, RecordExporter
from pam_core.exporter_kit.memories import may_leave
from pam_core.exporters import EXPORTERS, result_name
from pam_core.leaving_out import leave_out
from pam_core.leaving_out.removing import Unwanted
from pam_core.model.conversation import to_json
from pam_core.operations import Task
from pam_core.operations.export.files import write_files, write_records
from pam_core.redaction import Redactor
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import Fault
from pam_core.reporting.warnings import FILE_TOO_LARGE, NOTHING_EXPORTED, SECRETS_EXPORTED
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
    files = _hand_over(task.bundle, contents, task.output) if options.to == "pam" else len(sizes)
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


def _hand_over(bundle: Bundle, contents: Contents, out: FileWriter) -> int:
    """Write a bundle that tells nothing of its owner's accounts, or of what they left out.

    Give the number of files. `contents` gets the account of what left.
    """
    withheld: Counter[str] = Counter()
    current = {m["id"]: m["content_hash"] for m in may_leave(bundle.memories(), withheld)}
    still_said, retired = set(current.values()), {}
    for memory in (memory for memory in bundle.memories() if memory["id"] not in current):
        retired[memory["id"]] = "retired"
        if memory["content_hash"] not in still_said:
            withdraw_words(memory, bundle.removals)
    leave_out([bundle], Redactor(), Unwanted(retired, {}))
    strip_accounts(bundle)
    store = bundle.store
    for memory in contents.memories():
        contents.leaving(to_json(memory))
        contents.wrote("memories")
    for reason, count in withheld.items():
        contents.skip("memories", reason, count)
    for path, _ in contents.each(lambda _, conversation: to_json(conversation)):
        contents.wrote("messages", contents.outlines[path].message_count)
    for file in bundle.attachments.values():
        contents.carry(file)
    contents.wrote("relations", len(store.get("relations", ())))
    contents.wrote("embeddings", sum(len(d["embeddings"]) for d in bundle.embeddings.values()))
    bundle.removals = Removals()
    clear_notes(store)
    store.pop("signature", None)
    # Saving gives it a new id, and would note this one as the export that it was.
    store.pop("export_id", None)
    bundle.has_changed = True
    save(bundle, out)
    return len([*bundle.conversations, *bundle.attachments, *bundle.embeddings]) + bundle.has_store
