"""The kinds of change that several modules make. The others stand beside their code."""

from pam_core.reporting.changes import ChangeKind

FILE_RENAMED = ChangeKind(
    "file-renamed",
    "A file has another path: the store its usual one, or a file a free and portable one.",
)
ID_RENAMED = ChangeKind(
    "id-renamed", "An id was taken, or two copies became one. References follow the new id."
)
FIELD_ADDED = ChangeKind("field-added", "A required id, time or platform was filled in.")
REFERENCE_REMOVED = ChangeKind(
    "reference-removed", "A reference to something that is not in the result was removed."
)
RELATION_REMOVED = ChangeKind(
    "relation-removed", "A relation names a memory that is gone, or its two memories became one."
)
EMBEDDING_REMOVED = ChangeKind(
    "embedding-removed", "An embedding's memory is gone, was reworded, or has another embedding."
)
CONVERSATION_LISTED = ChangeKind(
    "conversation-listed", "A conversation file that the index lacked was added to it."
)
STATUS_CHANGED = ChangeKind(
    "status-changed",
    "A memory lost its successor and is archived, or was reworded and is superseded.",
)
TIME_RESPELT = ChangeKind(
    "time-respelt", "A time is now RFC 3339, without a leap second. One without a zone is UTC."
)
KEPT_AWAY = ChangeKind("kept-away", "A filter dropped it for good, so it is not in the result.")
SIGNATURE_REMOVED = ChangeKind(
    "signature-removed", "A signature that does not hold for the result was removed."
)
