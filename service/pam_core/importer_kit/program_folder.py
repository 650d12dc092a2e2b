"""A coding assistant's own folder, where transcripts lie among credentials and settings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pam_core.sources import Member
from pam_core.sources.source import ARCHIVE_NAME

_DEEPEST_TOP = 32  # folders
_COPY = re.compile(r"\d*|dot|my|backup|bak|copy|old|home|config|folder")


def location(member: Member) -> str:
    """The path with a leading slash, and with the name of a folder that was sent unpacked."""
    folder = member.origin.name
    is_folder = folder and not member.origin.depth and not ARCHIVE_NAME.search(folder)
    return f"/{folder}/{member.path}" if is_folder else f"/{member.path}"


@dataclass(frozen=True, kw_only=True)
class ProgramFolder:
    """People zip it whole, renamed or without its top level, or pick files out of it.

    The patterns are matched against paths from the top of the folder.
    """

    name: str
    # What shows that a folder of another name is this one.
    telltale: re.Pattern[str]
    # Under its own name, nothing else in it is opened.
    wanted: re.Pattern[str]
    # Under another name it may hold other exports too, so only these stay closed.
    private: re.Pattern[str]

    def holds(self, member: Member) -> bool:
        return f"/{self.name}/" in location(member)

    def is_meant(self, member: Member) -> bool:
        """Repositories have such files too, so tell whether it lies here or was picked by hand."""
        # People rename a copy, since a name with a dot is hidden.
        words = re.split(r"[\W_]+", member.folder.rpartition("/")[2].lower())
        is_copy = [word for word in words if not _COPY.fullmatch(word)] == [self.name.lstrip(".")]
        return self.holds(member) or not member.folder or is_copy

    def withheld(self, members: list[Member]) -> Iterator[Member]:
        tops = {
            (member.origin, top)
            for member in members
            for top, rest in _splits(member)
            if self.telltale.match(rest) or (member.loose and self.wanted.fullmatch(rest))
        }
        for member in members:
            if tops or self.holds(member):
                for top, rest in _splits(member):
                    is_named = top.endswith(f"/{self.name}/")
                    is_top = is_named or (member.origin, top) in tops
                    if (is_top and self.private.match(rest)) or (
                        is_named and not self.wanted.fullmatch(rest)
                    ):
                        yield member
                        break


def _splits(member: Member) -> Iterator[tuple[str, str]]:
    """The path as each folder above the file, and the rest."""
    path, end = location(member), 0
    for _ in range(_DEEPEST_TOP):
        if not (end := path.find("/", end) + 1):
            return
        yield path[:end], path[end:]
