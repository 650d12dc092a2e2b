"""The memories as the `memories` command lists them."""

from datetime import datetime

from msgspec import Struct

from pam_schemas.conversion import Conversion
from pam_schemas.documents import MemoryStatus, MemoryType
from pam_schemas.report import Finding


class ListedMemory(Struct, kw_only=True):
    id: str
    short_id: str
    # None if it would be a guess.
    date: str | None
    type: MemoryType
    content: str
    status: MemoryStatus
    pinned: bool
    # The rest is for a memory that is not current.
    reason: str | None = None
    retired_at: datetime | None = None
    superseded_by: str | None = None


class MemoryListing(Struct):
    """Pinned memories come first, then the newest, and last those that are not current."""

    memories: list[ListedMemory]
    warnings: list[Finding] = []
    conversion: Conversion | None = None
