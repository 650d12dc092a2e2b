"""Merge: incremental exports onto their base, and full stores and bundles into one."""

from pam_core.bundles.opening import FILE_LEFT_OUT
from pam_core.documents.lenient_reading import REENCODED, SURROGATE_REPLACED
from pam_core.editing.changes import (
    CONVERSATION_LISTED,
    EMBEDDING_REMOVED,
    FILE_RENAMED,
    ID_RENAMED,
    KEPT_AWAY,
    REFERENCE_REMOVED,
    RELATION_REMOVED,
    SIGNATURE_REMOVED,
    STATUS_CHANGED,
    TIME_RESPELT,
)
from pam_core.editing.messages import CHILDREN_REBUILT, PARENT_RELINKED
from pam_core.editing.sdk_form import SDK_FORM
from pam_core.operations.merge.conversations import CONVERSATION_MERGED
from pam_core.operations.merge.lineages import MEMORY_REPLACED
from pam_core.operations.merge.memories import FIELD_REPLACED, MEMORY_MERGED
from pam_core.operations.merge.owners import OWNER_CHANGED
from pam_core.operations.merge.pipeline import merge, run
from pam_core.operations.merge.references import RELATION_MERGED

__all__ = ["CHANGES", "merge", "run"]

CHANGES = (
    REENCODED,
    SURROGATE_REPLACED,
    FILE_LEFT_OUT,
    FILE_RENAMED,
    ID_RENAMED,
    REFERENCE_REMOVED,
    RELATION_REMOVED,
    EMBEDDING_REMOVED,
    CONVERSATION_LISTED,
    STATUS_CHANGED,
    TIME_RESPELT,
    SIGNATURE_REMOVED,
    PARENT_RELINKED,
    CHILDREN_REBUILT,
    SDK_FORM,
    OWNER_CHANGED,
    MEMORY_REPLACED,
    MEMORY_MERGED,
    FIELD_REPLACED,
    CONVERSATION_MERGED,
    RELATION_MERGED,
    KEPT_AWAY,
)
