"""Runs an operation in process, as a worker does."""

import io
from contextlib import nullcontext

from pam_core.dispatch.running import perform
from pam_core.dispatch.table import OPERATIONS
from pam_core.documents.writers import OneFileWriter
from pam_core.documents.writers.zips import ZipWriter
from pam_core.runtime import DEFAULT_RUNTIME


def result_of(name, inputs, runtime=DEFAULT_RUNTIME, out=None, **options):
    operation = OPERATIONS[name]
    return perform(operation, inputs, operation.options(**options), runtime, out)


def exported(inputs, to, runtime=DEFAULT_RUNTIME, **options):
    """The report, and the result's bytes as a download has them."""
    stream, operation = io.BytesIO(), OPERATIONS["export"]
    is_one_file = operation.is_one_file(operation.options(to=to, **options))
    with nullcontext(OneFileWriter(stream)) if is_one_file else ZipWriter(stream) as out:
        report = result_of("export", inputs, runtime, out, to=to, **options)
    account = report.export
    assert all(reason.count > 0 for reason in account.skip_reasons), "Something was counted twice."
    for kind in ("messages", "memories", "relations"):
        assert account.written[kind] + account.skipped[kind] == getattr(report.summary, kind)
    return report, stream.getvalue()


def written_by(name, inputs, runtime=DEFAULT_RUNTIME, **options):
    """The report, and the bundle as a ZIP."""
    stream = io.BytesIO()
    with ZipWriter(stream) as out:
        report = result_of(name, inputs, runtime, out, **options)
    return report, stream.getvalue()
