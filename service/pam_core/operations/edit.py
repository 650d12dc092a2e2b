"""Edit: a bundle with the person's corrections to its memories."""

from pam_core.bundles.saving import save
from pam_core.editing.edits import apply_edits
from pam_core.operations import Task
from pam_core.reporting.findings import with_findings
from pam_core.reporting.warnings import SIGNATURE_ENDED
from pam_schemas.options import EditOptions
from pam_schemas.report import Report


def run(task: Task[EditOptions]) -> Report:
    edited = apply_edits(task.bundle, task.options.edits, task.redactor)
    report = save(task.bundle, task.output, task.signer)
    report = with_findings(report, [SIGNATURE_ENDED.at()] if task.bundle.has_lost_signature else [])
    report.edit = edited
    return report
