"""Opens a SQLite database that keeps in scratch space all but the pages in use."""

from typing import Any

import apsw

from pam_core.sources.scratch import Scratch, Span

# The cache takes 16 MiB. Nothing is ever committed, so SQLite needs no journal and no syncing.
_SETUP = """
PRAGMA page_size = 16384; PRAGMA cache_size = -16384;
PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; BEGIN;
"""


def open_database(scratch: Scratch) -> apsw.Connection:
    """Closing the database closes the scratch space."""
    pages, flags = _Pages(scratch), apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
    database = apsw.Connection("file:pages?nolock=1", flags, pages.name)
    database.execute(_SETUP).fetchall()
    return database


class _Pages(apsw.VFS):
    """Serves SQLite as a file system and as its only file, so SQLite cannot reach the disk."""

    def __init__(self, scratch: Scratch) -> None:
        self.name, self._scratch, self._spans = f"pam-{id(self)}", scratch, dict[int, Span]()
        super().__init__(self.name)

    def xFullPathname(self, name: str) -> str:
        return name

    def xAccess(self, pathname: str, flags: int) -> bool:
        return False

    def xOpen(self, name: object, flags: list[int]) -> Any:
        return self

    def xFileControl(self, op: int, pointer: int) -> bool:
        return False

    def xDeviceCharacteristics(self) -> int:
        return 0

    def xSectorSize(self) -> int:
        return 4096

    def xFileSize(self) -> int:
        return 0  # SQLite asks only as a transaction begins.

    def xRead(self, amount: int, offset: int) -> bytes:
        return self._scratch.read(*self._spans[offset]) if self._spans else b""

    def xWrite(self, data: bytes, offset: int) -> None:
        self._spans[offset] = self._scratch.add([data])

    def xClose(self) -> None:
        self._scratch.close()
