"""Lists the files in a tar archive, and reads them in place.

tarfile decodes each block. Extended headers are read here: it takes them at any size, and in some
versions of Python in quadratic time.
"""

import tarfile
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from pam_core.limits import Limits
from pam_core.sources.archives import ArchiveFile, Entry, damaged, explaining_damage
from pam_core.sources.budget import Budget
from pam_core.sources.streams import open_window

_BLOCK = tarfile.BLOCKSIZE
_PAX = (tarfile.XHDTYPE, tarfile.SOLARIS_XHDTYPE)
# A global header holds a comment, such as git's commit id, and nothing that is used here.
_EXTENDED = (*_PAX, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
# Where an old sparse header, and each block that continues it, says that another follows.
_CONTINUED_AT, _CONTINUED_AGAIN_AT = 482, 504
_LONGEST_LENGTH = 20
_LABEL = b"V"


def tar_entries(stream: BinaryIO, name: str, budget: Budget) -> Iterator[Entry]:
    file, offset = ArchiveFile(stream), 0
    with explaining_damage(name):
        while info := _read_headers(file, offset, budget.limits):
            budget.add_entries(1)
            has_data = info.isreg() or info.type not in tarfile.SUPPORTED_TYPES
            size = info.size if has_data else 0
            if not 0 <= size <= file.size - info.offset_data:
                raise damaged(name)
            if info.isreg() and info.type != tarfile.GNUTYPE_SPARSE:
                opener = partial(open_window, file.read_at, info.offset_data, size)
                yield Entry(info.name, size, opener)
            elif not info.isdir() and info.type != _LABEL:
                yield Entry(info.name, 0, None)
            offset = info.offset_data + _padded(size)


def _read_headers(file: ArchiveFile, start: int, limits: Limits) -> tarfile.TarInfo | None:
    """Give the entry whose headers begin at `start`, or None at the end of the archive."""
    offset = start
    fields: dict[bytes, bytes] = {}

    def take(size: int) -> bytes:
        nonlocal offset
        total = offset + size - start
        limits.require("max_tar_header_bytes", total, "A tar header has too many bytes")
        if size < 0 or len(data := file.read_at(offset, size)) < size:
            raise EOFError
        offset += _padded(size)
        return data

    while (block := take(_BLOCK)) != bytes(_BLOCK) or fields:
        info = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
        if info.type not in _EXTENDED:
            is_continued = info.type == tarfile.GNUTYPE_SPARSE and block[_CONTINUED_AT]
            while is_continued:
                is_continued = take(_BLOCK)[_CONTINUED_AGAIN_AT]
            info.offset_data = offset
            return _extended(info, fields)
        data = take(info.size)
        if info.type in _PAX:
            fields.update(_pax_fields(data))
        elif info.type == tarfile.GNUTYPE_LONGNAME:
            fields[b"path"] = data.partition(b"\0")[0]
    return None


def _pax_fields(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """A field is `LENGTH KEY=VALUE` and a line end, and its length counts all of that."""
    start = 0
    while start < len(data) and data[start]:
        space = data.index(b" ", start, start + _LONGEST_LENGTH)
        end = start + int(data[start:space])
        if not space < end <= len(data):
            raise ValueError("The length of a field is wrong.")
        key, _, value = data[space + 1 : end - 1].partition(b"=")
        yield key, value
        start = end


def _extended(info: tarfile.TarInfo, fields: dict[bytes, bytes]) -> tarfile.TarInfo:
    if path := fields.get(b"GNU.sparse.name") or fields.get(b"path"):
        info.name = path.decode(errors="surrogateescape")
    if size := fields.get(b"size"):
        info.size = int(size)
    if info.isreg() and any(key.startswith(b"GNU.sparse.") for key in fields):
        info.type = tarfile.GNUTYPE_SPARSE
    return info


def _padded(size: int) -> int:
    return size + -size % _BLOCK
