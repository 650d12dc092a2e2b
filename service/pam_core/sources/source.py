"""Lists everything in an upload as one flat list of files."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path

from pam_core.runtime import DEFAULT_RUNTIME, Runtime
from pam_core.sources import archives
from pam_core.sources.archives import Entry
from pam_core.sources.budget import Budget
from pam_core.sources.inputs import Input, InputFile, InputFolder, NamedPath
from pam_core.sources.members import Member, Origin, clean_path, is_litter
from pam_core.sources.scratch import Scratch
from pam_core.sources.streams import chunks, open_path
from pam_core.sources.tars import tar_entries
from pam_core.sources.workbooks import Sheet, is_workbook, read_sheets
from pam_core.sources.zips import holds_loose_documents, zip_entries

_PLAUSIBLE_TIMES = range(10**9, 10**10)
ARCHIVE_NAME = re.compile(r"\.(zip|tgz|tar|gz|zst)$", re.IGNORECASE)
_COMPRESSED_SUFFIX = re.compile(r"\.(gz|zst)$", re.IGNORECASE)


class Source:
    def __init__(self, runtime: Runtime, resources: ExitStack) -> None:
        self.runtime = runtime
        self.members: list[Member] = []
        # The folders and archives that were opened, even if they proved empty.
        self.containers: list[Origin] = []
        # The containers in which `unpack` found a further archive.
        self.wrappers: set[Origin] = set()
        # Paths of links and devices, which are never followed.
        self.links: list[str] = []
        # Those that were taken so far, in hexadecimal.
        self.checksums: dict[Member, str] = {}
        self._resources = resources
        self._budget = Budget(runtime.limits)
        self._opened: dict[Member, list[Member] | None] = {}

    @cached_property
    def scratch(self) -> Scratch:
        scratch = Scratch(self.runtime.scratch_dir)
        self._resources.callback(scratch.close)
        return scratch

    def add_inputs(self, inputs: Sequence[Input]) -> None:
        loose = Origin("", loose=True)
        for given in inputs:
            name = None
            if isinstance(given, NamedPath):
                name, given = given.name, given.path
            if isinstance(given, InputFolder):
                self._budget.add_entries(len(given.files))
                entries = (Entry(file.name, file.size, file.open) for file in given.files)
                members = self._admit(entries, Origin(given.name))
            elif isinstance(given, Path) and given.is_dir():
                origin = Origin(name or given.resolve().name)
                members = self._admit(self._folder_entries(given), origin)
            else:
                file = _as_input_file(given)
                self.runtime.limits.require_path(name or file.name)
                path = clean_path(name or file.name) or "upload"
                modified = _modified(given) if isinstance(given, Path) else None
                known = file.sha256, file.receipt
                members = [Member(path, file.size, loose, file.open, modified, *known)]
                self._budget.add_entries(1)
            self.members += members
            self._budget.uploaded += sum(member.size for member in members)

    def part(self, members: list[Member]) -> "Source":
        """Make a source of some files. It shares limits and unpacked archives with the whole."""
        part = copy(self)
        part.members, part.containers, part.wrappers = members, [], set()
        return part

    def sha256(self, member: Member) -> str:
        if member not in self.checksums:
            self.checksums[member] = member.sha256()
        return self.checksums[member]

    def unpack(self) -> None:
        """Replace each archive by its contents, except for a bundle's attachments."""
        waiting, self.members = self.members[::-1], []
        while waiting:
            member = waiting.pop()
            named_so = ARCHIVE_NAME.search(member.path) and "attachments/" not in member.path
            inside = self.contents(member) if member.loose or named_so else None
            if inside is None:
                self.members.append(member)
            else:
                waiting += reversed(inside)
                if not inside or inside[0].origin is not member.origin:
                    self.wrappers.add(member.origin)

    def contents(self, member: Member) -> list[Member] | None:
        """Give the files inside an archive, or None if the member is no archive."""
        if member not in self._opened:
            self._opened[member] = self._open_archive(member)
        return self._opened[member]

    def sheets(self, workbook: Member) -> Iterator[Sheet]:
        return read_sheets(workbook, self._budget)

    def _open_archive(self, member: Member) -> list[Member] | None:
        parent, receipt = None if member.loose else member.origin, member.receipt
        origin = Origin(member.path, member.origin.depth + 1, parent=parent, receipt=receipt)
        limits, packing = self.runtime.limits, archives.packing(member.read(archives.HEAD_BYTES))
        if packing is None:
            return None
        limits.require("max_archive_depth", origin.depth, "Archives are nested too deeply")
        given = member
        if packing in archives.COMPRESSIONS:
            member = self._decompressed(member, packing, origin.depth)
            packing = archives.packing(member.read(archives.HEAD_BYTES))
            if packing is None:
                return [member]
            if packing in archives.COMPRESSIONS:
                return self.contents(member)
        list_entries = zip_entries if packing == "zip" else tar_entries
        stream = self._resources.enter_context(member.open())
        if not stream.seekable():
            stream = self.scratch.open(self.scratch.add(chunks(stream)))
        if packing == "zip" and holds_loose_documents(stream):
            origin = Origin(origin.name, origin.depth, loose=True, receipt=receipt)
        entries = list(list_entries(stream, origin.name, self._budget))
        if packing == "zip" and is_workbook(entries):  # One document, whatever its name.
            return None if member is given else [member]
        if packing == "zip":
            self._budget.weigh_entries(entries)
        return self._admit(entries, origin)

    def _decompressed(self, member: Member, packing: archives.Packing, depth: int) -> Member:
        with member.open() as stream:
            pieces = archives.decompressed(stream, packing, member.path)
            span = self.scratch.add(self._budget.counted(pieces))
        opener = partial(self.scratch.open, span)
        head = self.scratch.read(span.start, min(span.size, archives.HEAD_BYTES))
        # A plain file stays among its neighbours; gzip within gzip counts toward the depth.
        origin = Origin("", depth, member.loose) if archives.is_packed(head) else member.origin
        return Member(_COMPRESSED_SUFFIX.sub("", member.path), span.size, origin, opener)

    def _admit(self, entries: Iterable[Entry], origin: Origin) -> list[Member]:
        if not origin.loose:
            self.containers.append(origin)
        members = []
        for entry in entries:
            self.runtime.limits.require_path(entry.path)
            path = clean_path(entry.path) or "unnamed"
            if entry.open is None:
                self.links.append(path)
            elif not is_litter(path):
                members.append(Member(path, entry.size, origin, entry.open, entry.modified))
        # By path, so that the order in which a tool happened to pack them does not matter.
        return sorted(members, key=lambda member: member.path)

    def _folder_entries(self, root: Path) -> Iterator[Entry]:
        folders = [root]
        while folders:
            with os.scandir(folders.pop()) as listing:
                for item in listing:
                    self._budget.add_entries(1)
                    path = Path(item.path)
                    relative = path.relative_to(root).as_posix()
                    if item.is_dir(follow_symlinks=False):
                        folders.append(path)
                    elif item.is_file(follow_symlinks=False):
                        size = item.stat().st_size
                        yield Entry(relative, size, partial(open_path, path), _modified(item))
                    else:
                        yield Entry(relative, 0, None)


def _modified(file: Path | os.DirEntry[str]) -> datetime | None:
    """A pipe has no date, and neither has a file that came out of a ZIP without dates."""
    time = int(file.stat().st_mtime) if file.is_file() else 0
    return datetime.fromtimestamp(time, UTC) if time in _PLAUSIBLE_TIMES else None


def _as_input_file(given: InputFile | Path) -> InputFile:
    if isinstance(given, InputFile):
        return given
    if not given.is_file():  # A pipe can be read only once.
        return InputFile.of_bytes(given.name, given.read_bytes())
    return InputFile(given.name, given.stat().st_size, partial(open_path, given))


@contextmanager
def open_source(inputs: Sequence[Input], runtime: Runtime = DEFAULT_RUNTIME) -> Iterator[Source]:
    """Archives stay closed until `Source.unpack` or `Source.contents` opens them."""
    with ExitStack() as resources:
        source = Source(runtime, resources)
        source.add_inputs(inputs)
        yield source
