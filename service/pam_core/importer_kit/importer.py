"""Lets an importer describe itself and the files that it reads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pam_core.importer_kit.export import Export
from pam_core.importer_kit.records import Record
from pam_core.importer_kit.sample import FileKind, Sample
from pam_core.sources import Member
from pam_schemas.catalogue import Generation, ImporterInfo

# Files, each with the platform of its records.
Picks = Iterable[tuple[Member, str]]


def with_fields(*signs: str, maybe_in: str = "") -> Callable[[Sample], bool]:
    """Match JSON that shows any of the signs. A sign lists paths that must all be there."""
    return lambda sample: any(sample.has(*sign.split(), maybe_in=maybe_in) for sign in signs)


@dataclass(frozen=True, eq=False, kw_only=True)
class Importer:
    """An importer only reads: it yields records, writes no file and knows no other importer."""

    # These are the fields of its entry in the catalogue, which `ImporterInfo` explains.
    provider: str | None
    name: str
    how_to_export: str
    keeps: str
    lacks: str
    # They are listed oldest first.
    generations: list[Generation]
    # A file is of the first kind that matches.
    kinds: tuple[FileKind, ...]
    read: Callable[[Export], Iterable[Record]]
    # Whether a path is where this provider keeps attached files. Beside one of its exports, such
    # a file is neither unpacked nor taken for an export, whatever it holds.
    stores: Callable[[Member], bool] = lambda member: False
    # Among the files of an archive or folder, those that no importer may open: the credentials
    # and settings in a program's own folder.
    withholds: Callable[[list[Member]], Iterable[Member]] = lambda members: ()
    # Whether one archive or folder may hold a file several times, which the importer reads as one.
    unites_copies: bool = False
    # Whether one export can hold the data of several people.
    holds_teams: bool = False
    # Whether to warn of each record that holds what looks like a key or a password.
    may_hold_secrets: bool = False
    # For a format that several programs write, and that other files resemble. It is given the
    # matching files that no export claims, all that was sent with them, and `text_provider`.
    picks: Callable[[list[Member], list[Member], str | None], Picks] | None = None
    # The programs that `picks` tells apart.
    platforms: tuple[str, ...] = ()

    @property
    def info(self) -> ImporterInfo:
        return ImporterInfo(*(getattr(self, name) for name in ImporterInfo.__struct_fields__))
