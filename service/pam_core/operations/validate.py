"""Validate: the verdict on whatever was sent."""

from pam_core.operations import Task
from pam_core.validation.pipeline import validate_source
from pam_schemas.options import ValidateOptions
from pam_schemas.report import Report


def run(task: Task[ValidateOptions]) -> Report:
    return validate_source(task.source, task.options)
