"""Logs what an operation changed. Like findings, changes never quote memories or messages."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from pam_core.limits import Limits
from pam_core.reporting.rules import encodable, pointer
from pam_schemas.changes import Change

_LEAST_BYTES_IN_A_REPORT = 80

# The table in docs/moving.md is generated from these comments.
ChangeCode = Literal[
    "children-rebuilt",  # `children_ids` was rebuilt from the messages' parents.
    "content-hash",  # A memory's hash was recomputed.
    "conversation-listed",  # A conversation file was added to the index.
    "conversation-merged",  # Two exports of one conversation were merged.
    "conversation-removed",  # An index entry whose file is not in the bundle was removed.
    "copy-removed",  # An exact copy of another entry was removed.
    "derived-rebuilt",  # `derived_memories` was rebuilt from the `conversation_ref` fields.
    "embedding-removed",  # An embedding's memory is gone, reworded or has another one.
    "export-renewed",  # A store whose memories changed has a new `export_id`.
    "field-added",  # A required id, time or platform was filled in.
    "field-removed",  # A field without a value was removed.
    "field-renamed",  # A field is now named as the schema has it.
    "field-replaced",  # A newer copy of a memory replaced a value.
    "file-left-out",  # A link, or a file outside every bundle, is not in the result.
    "file-renamed",  # A file got its usual name, or a name that works on every system.
    "id-renamed",  # An id was taken, so the entry and its references got a new one.
    "integrity-checksum",  # The checksum was recomputed.
    "integrity-total",  # The count of memories was corrected.
    "json-duplicate-key",  # A key repeated with the same value is kept once.
    "json-encoding",  # A file was rewritten as UTF-8 without a byte-order mark.
    "json-surrogate",  # Half of a surrogate pair became U+FFFD.
    "json-syntax",  # A slip in the JSON was mended, such as a stray comma or a comment.
    "kept-away",  # Something that was dropped before is not in the result.
    "memory-merged",  # Memories with the same content became one.
    "memory-replaced",  # An incremental export replaced a memory's state.
    "message-count",  # An index entry's `message_count` is now that of its file.
    "not-exportable",  # A memory marked as not exportable was left out.
    "owner-changed",  # An input got the owner from `owner_id`, or from the bundle beside it.
    "parent-relinked",  # A message whose parent is gone follows its nearest ancestor.
    "reference-corrected",  # A reference now names the file or embedding that it meant.
    "reference-removed",  # A reference to something that is gone was removed.
    "relation-merged",  # Relations that say the same became one.
    "relation-removed",  # A relation lost one of its memories, or the two became one.
    "sdk-form",  # A memory is now in the form that the official SDK accepts too.
    "signature-added",  # The store was signed, as `sign` asked.
    "signature-removed",  # A signature that does not hold for the result was removed.
    "status-changed",  # A memory lost its successor, or was reworded and superseded.
    "tags-respelt",  # Tags are now in lower case, hyphenated, and listed once.
    "time-respelt",  # A time is now RFC 3339. One without a zone was taken as UTC.
    "url-encoded",  # A URL was percent-encoded.
    "value-respelt",  # A value now has the spelling or JSON type that the schema asks for.
]


@dataclass(frozen=True)
class ChangeLog:
    file: str | None = None
    changes: list[Change] = field(default_factory=list)
    # With these, a log that no report could hold is refused before it fills the memory.
    limits: Limits | None = None

    def of(self, file: str) -> "ChangeLog":
        """Give the same log, for changes to one file."""
        return ChangeLog(encodable(file), self.changes, self.limits)

    def add(self, code: ChangeCode, message: str, *path: str | int) -> None:
        self.changes.append(Change(code, message, self.file, pointer(path)))
        if self.limits:
            self.limits.require_report_size(len(self.changes) * _LEAST_BYTES_IN_A_REPORT)

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(change.code for change in self.changes))
