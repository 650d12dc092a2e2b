"""Makes a store or bundle that was edited by hand valid again."""

from pam_core.bundles import opening
from pam_core.documents import lenient_reading, syntax_mending
from pam_core.editing import items, leap_seconds, messages, sdk_form, successors
from pam_core.operations.repair import embeddings, index, memories, pipeline, sealing, values
from pam_core.operations.repair.pipeline import run
from pam_core.reporting.changes import ChangeKind
from pam_core.reporting.rules import declared_in

__all__ = ["CHANGES", "run"]

CHANGES = declared_in(
    ChangeKind,
    *(opening, lenient_reading, syntax_mending),
    *(items, leap_seconds, messages, sdk_form, successors),
    *(embeddings, index, memories, pipeline, sealing, values),
)
