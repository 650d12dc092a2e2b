"""Runs an operation: the one way in for workers, the API, the commands and the Python API."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from msgspec import Struct

from pam_core.dispatch.operation import Operation, Result
from pam_core.documents.grouping import gather_folders
from pam_core.documents.kinds import GLANCE_BYTES, looks_like_pam
from pam_core.documents.writers import FileWriter
from pam_core.errors import InvalidInput, NeedsConversion
from pam_core.limits import MIB
from pam_core.operations import Task
from pam_core.processes import in_background
from pam_core.reporting.findings import add_conversion, require_size, with_findings
from pam_core.runtime import Runtime
from pam_core.sources import Input, Source, open_source
from pam_schemas.advice import Advice
from pam_schemas.options import ImportOptions, ValidateOptions
from pam_schemas.progress import Progress
from pam_schemas.report import Report


def perform(
    operation: Operation,
    inputs: Sequence[Input],
    options: Struct,
    runtime: Runtime,
    out: FileWriter | None = None,
    *,
    may_convert: bool = True,
) -> Result:
    """After an error, what was written to `out` is to be thrown away.

    Without `may_convert`, an upload that holds exports, needs merging or has findings to explain
    raises `NeedsConversion`.
    """
    try:
        with open_task(operation, inputs, options, runtime, out, may_convert) as task:
            result: Result = operation.load().run(task)
    except InvalidInput as error:
        require_size(error.report, runtime.limits)
        raise
    if task.conversion:
        add_conversion(result, task.conversion)
    if isinstance(result, Report):
        result = with_findings(result, [f for f in task.warnings if f.code not in result.counts])
        result.merge = result.merge or task.merge
        require_size(result, runtime.limits)
    if isinstance(result, Report) and isinstance(options, ValidateOptions) and options.explain:
        _explain(result, inputs, runtime, may_convert)
    return result


def _explain(report: Report, inputs: Sequence[Input], runtime: Runtime, may_convert: bool) -> None:
    if not report.errors and not report.warnings:
        report.advice = Advice("pam")
        return
    if not may_convert:
        raise NeedsConversion
    from pam_core.loading.advice import explain  # which loads the importers

    explain(report, lambda: open_source(gather_folders(inputs), runtime))


@contextmanager
def open_task(
    operation: Operation,
    inputs: Sequence[Input],
    options: Struct,
    runtime: Runtime,
    out: FileWriter | None = None,
    may_convert: bool = True,
) -> Iterator[Task[Any]]:
    """Open the inputs as the operation takes them."""
    operation.check_options(options)
    signer = runtime.signer_for(getattr(options, "sign", False))
    runtime.on_progress(Progress("opening"))
    with open_source(gather_folders(inputs), runtime) as source:
        task = Task(options, source, out, signer)
        if may_convert and isinstance(options, ImportOptions):
            _take_checksum_ahead(source)
        if operation.reads != "upload":
            # These load slowly, and validating needs neither.
            from pam_core.loading.inputs import Loader, load_one_bundle

            if operation.takes_answers and isinstance(options, ImportOptions):
                from pam_core.loading.answers import take_answers

                task.answers = take_answers(source, options)
            if operation.reads == "one-bundle":
                load_one_bundle(task)
            else:
                Loader(
                    task,
                    operation.reads,
                    needs_store=operation.needs_store,
                    needs_attachments=operation.needs_attachments,
                    may_convert=may_convert,
                ).load()
        yield task


def _take_checksum_ahead(source: Source) -> None:
    """Converting must wait for a large export's checksum, so take it while the importers load."""
    file = max(source.members, key=lambda member: member.size, default=None)
    if file is None or file.known_sha256 or file.size < 8 * MIB or not file.name.endswith(".json"):
        return
    if source.runtime.processes() > 1 and not looks_like_pam(file.open, GLANCE_BYTES):
        with in_background(file.sha256) as checksum:
            import_module("pam_core.operations.convert")
            source.checksums[file] = checksum()
