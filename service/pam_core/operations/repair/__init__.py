"""Repair: makes a store or bundle that was edited by hand valid again."""

from pam_core.bundles.opening import FILE_LEFT_OUT
from pam_core.documents.lenient_reading import REENCODED, REPEATED_KEY_REMOVED, SURROGATE_REPLACED
from pam_core.documents.syntax_mending import SYNTAX_MENDED
from pam_core.editing.changes import (
    CONVERSATION_LISTED,
    EMBEDDING_REMOVED,
    FIELD_ADDED,
    FILE_RENAMED,
    ID_RENAMED,
    REFERENCE_REMOVED,
    RELATION_REMOVED,
    SIGNATURE_REMOVED,
    STATUS_CHANGED,
    TIME_RESPELT,
)
from pam_core.editing.items import COPY_REMOVED
from pam_core.editing.messages import CHILDREN_REBUILT, PARENT_RELINKED
from pam_core.editing.sdk_form import SDK_FORM
from pam_core.operations.repair.index import (
    CONVERSATION_REMOVED,
    DERIVED_REBUILT,
    MESSAGE_COUNT,
    REFERENCE_CORRECTED,
)
from pam_core.operations.repair.memories import CONTENT_HASH, NOT_EXPORTABLE
from pam_core.operations.repair.pipeline import SIGNATURE_ADDED, run
from pam_core.operations.repair.sealing import EXPORT_RENEWED, INTEGRITY_CHECKSUM, INTEGRITY_TOTAL
from pam_core.operations.repair.values import (
    FIELD_REMOVED,
    FIELD_RENAMED,
    TAGS_RESPELT,
    URL_ENCODED,
    VALUE_RESPELT,
)

__all__ = ["CHANGES", "run"]

CHANGES = (
    REENCODED,
    SURROGATE_REPLACED,
    REPEATED_KEY_REMOVED,
    SYNTAX_MENDED,
    FILE_LEFT_OUT,
    FILE_RENAMED,
    ID_RENAMED,
    FIELD_ADDED,
    REFERENCE_REMOVED,
    RELATION_REMOVED,
    EMBEDDING_REMOVED,
    CONVERSATION_LISTED,
    STATUS_CHANGED,
    TIME_RESPELT,
    SIGNATURE_REMOVED,
    COPY_REMOVED,
    PARENT_RELINKED,
    CHILDREN_REBUILT,
    SDK_FORM,
    CONTENT_HASH,
    NOT_EXPORTABLE,
    CONVERSATION_REMOVED,
    MESSAGE_COUNT,
    DERIVED_REBUILT,
    REFERENCE_CORRECTED,
    FIELD_REMOVED,
    FIELD_RENAMED,
    VALUE_RESPELT,
    TAGS_RESPELT,
    URL_ENCODED,
    INTEGRITY_TOTAL,
    INTEGRITY_CHECKSUM,
    EXPORT_RENEWED,
    SIGNATURE_ADDED,
)
