"""Defines an upload's stored record. A change that breaks a reader needs a new `version`."""

from datetime import datetime
from typing import Literal, NamedTuple

from msgspec import Struct

from pam_service.audit import short_id
from pam_service.jobs.records import now

METADATA_FILE = "metadata"


class Piece(NamedTuple):
    """One encrypted file. It holds the bytes from `start` to the next piece's."""

    start: int
    turn: int

    @property
    def file(self) -> str:
        return f"piece-{self.start}.{self.turn}"


class UploadRecord(Struct, frozen=True, kw_only=True):
    """The one truth about an upload, with its list of pieces. In Redis, so without content."""

    version: Literal[1] = 1
    id: str
    owner: str | None
    account: str
    length: int
    offset: int = 0
    # Goes up with each request that sends bytes. Only the newest may add pieces, so a client need
    # not wait for the service to notice that its last connection is dead.
    turn: int = 0
    last_piece: Piece | None = None
    expires_at: datetime
    is_brief: bool = False

    @property
    def finished(self) -> bool:
        return self.offset == self.length

    @property
    def expired(self) -> bool:
        return self.expires_at <= now()

    @property
    def log_fields(self) -> dict[str, str]:
        return {"upload": short_id(self.id)}


class UploadMetadata(Struct, frozen=True, kw_only=True):
    """Holds the caller's description of the file. It is content, so this is an encrypted file."""

    version: Literal[1] = 1
    header: str = ""  # tus has it given back as it came
    filename: str | None = None
    is_brief: bool = False  # it is to expire soon after a job has read it
