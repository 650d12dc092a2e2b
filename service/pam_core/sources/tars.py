"""Lists the files in a tar archive, and reads them in place."""

import tarfile
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from pam_core.sources.archives import ArchiveFile, Entry, damaged, explaining_damage
from pam_core.sources.budget import Budget
from pam_core.sources.streams import open_window


def tar_entries(stream: BinaryIO, name: str, budget: Budget) -> Iterator[Entry]:
    file = ArchiveFile(stream)
    with explaining_damage(name), tarfile.TarFile(fileobj=file) as archive:
        for info in archive:
            budget.add_entries(1)
            if info.isfile() and not info.issparse():
                if not 0 <= info.size <= file.size - info.offset_data:
                    raise damaged(name)
                opener = partial(open_window, file.read_at, info.offset_data, info.size)
                yield Entry(info.name, info.size, opener)
            elif not info.isdir():
                yield Entry(info.name, 0, None)
        # tarfile takes a damaged header for the end of the archive.
        if file.read_at(archive.offset, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise damaged(name)
