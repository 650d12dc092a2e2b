"""What an operation changed. Like findings, changes never quote memories or messages."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from pam_core.limits import Limits
from pam_core.reporting.rules import encodable, pointer
from pam_schemas.changes import Change

_LEAST_BYTES_IN_A_REPORT = 80

# docs/moving.md explains each, and a test holds that table to this list.
ChangeCode = Literal[
    "children-rebuilt",
    "content-hash",
    "conversation-listed",
    "conversation-merged",
    "conversation-removed",
    "copy-removed",
    "derived-rebuilt",
    "embedding-removed",
    "export-renewed",
    "field-added",
    "field-removed",
    "field-renamed",
    "field-replaced",
    "file-left-out",
    "file-renamed",
    "id-renamed",
    "integrity-checksum",
    "integrity-total",
    "json-duplicate-key",
    "json-encoding",
    "json-surrogate",
    "json-syntax",
    "kept-away",
    "memory-merged",
    "memory-replaced",
    "message-count",
    "not-exportable",
    "owner-changed",
    "parent-relinked",
    "reference-corrected",
    "reference-removed",
    "relation-merged",
    "relation-removed",
    "sdk-form",
    "signature-added",
    "signature-removed",
    "status-changed",
    "tags-respelt",
    "time-respelt",
    "url-encoded",
    "value-respelt",
]


@dataclass(frozen=True)
class ChangeLog:
    file: str | None = None
    changes: list[Change] = field(default_factory=list)
    # With these, a log that no report could hold is refused before it fills the memory.
    limits: Limits | None = None

    def of(self, file: str) -> "ChangeLog":
        """The same log, for changes to one file."""
        return ChangeLog(encodable(file), self.changes, self.limits)

    def add(self, code: ChangeCode, message: str, *path: str | int) -> None:
        self.changes.append(Change(code, message, self.file, pointer(path)))
        if self.limits:
            self.limits.require_report_size(len(self.changes) * _LEAST_BYTES_IN_A_REPORT)

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(change.code for change in self.changes))
