"""Finds out, by content, which importer reads each file of an upload."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from pam_core.errors import UnreadableArchive
from pam_core.importer_kit import FileKind, Importer, Sample
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import UPLOAD_UNREAD
from pam_core.importers import IMPORTERS
from pam_core.processes import map_in_order
from pam_core.sources import Member, Origin, Source

# These are ZIP files too, but never hold an export.
_ZIPPED_DOCUMENT = re.compile(r"\.(docx|xlsx|pptx|od[tsp]|epub|jar|apk|kmz|pages|numbers)$", re.I)

Claims = dict[Member, FileKind]
Sent = Member | Origin
_Kinds = dict[Importer, FileKind]
# Telling what a file is takes about as long as converting this much.
_BYTES_PER_FILE = 1 << 15


@dataclass
class Detection:
    claims: dict[Importer, Claims] = field(default_factory=dict)
    # Files that lie where a recognised export keeps its attachments.
    stored: list[Member] = field(default_factory=list)
    unclaimed: list[Member] = field(default_factory=list)
    # Credentials and settings in a program's own folder, which are never opened.
    withheld: list[Member] = field(default_factory=list)
    # For each file or folder that was sent: the file itself, and all that was found in it.
    sent: dict[Sent, list[Member]] = field(default_factory=dict)
    # The archives that were sent by themselves and cannot be opened.
    unreadable: list[UnreadableArchive] = field(default_factory=list)


class Detector:
    """Opens archives level by level, since only an export tells which are attachments."""

    def __init__(self, source: Source, log: ConversionLog) -> None:
        self._source = source
        self._log = log
        self._found = Detection()
        self._companions: list[tuple[Member, _Kinds]] = []
        self._sent_in: dict[Member, Sent] = {}

    def detect(self, examinable: Callable[[list[Member]], list[Member]] = list) -> Detection:
        """`examinable` picks, from the contents of an archive, the files to go on with."""
        level, self._source.members = self._source.members, []
        for member in level:
            self._trace([member], member if member.loose else member.origin)
        while level:
            level = examinable(self._examine_level(level))
        for member, kinds in self._companions:
            self._assign_companion(member, kinds)
        return self._found

    def _trace(self, members: list[Member], sent: Sent) -> None:
        self._found.sent.setdefault(sent, []).extend(members)
        self._sent_in.update(dict.fromkeys(members, sent))

    def _examine_level(self, members: list[Member]) -> list[Member]:
        withheld = {file for importer in IMPORTERS for file in importer.withholds(members)}
        keepers = {
            member: keepers
            for member in members
            if member not in withheld
            and (keepers := [each for each in IMPORTERS if each.stores(member)])
        }
        self._found.withheld += [member for member in members if member in withheld]
        nested = self._examine([m for m in members if m not in keepers], withheld)
        stored = [m for m in keepers if not self._found.claims.keys().isdisjoint(keepers[m])]
        self._found.stored += stored
        return nested + self._examine(list(keepers), set(stored))

    def _examine(self, members: list[Member], closed: set[Member]) -> list[Member]:
        """Record whose each file is, unless it stays `closed`. Give the contents of archives."""
        opened = {member: self._contents(member) for member in members if member not in closed}
        files = [member for member, inside in opened.items() if inside is None]
        kinds = [kind for importer in IMPORTERS for kind in importer.kinds]
        processes, shared = self._source.runtime.processes, [*files, *IMPORTERS, *kinds]
        matches = map_in_order(self._match, files, lambda _: _BYTES_PER_FILE, processes, shared)
        outcomes = opened | dict(zip(files, matches, strict=True))
        nested = []
        for member in members:
            if isinstance(outcome := outcomes.get(member), list):
                self._trace(outcome, self._sent_in[member])
                nested += outcome
                continue
            self._source.members.append(member)
            if isinstance(outcome, UnreadableArchive):
                self._note_damage(member, outcome)
            elif isinstance(outcome, tuple):
                self._found.claims.setdefault(outcome[0], {})[member] = outcome[1]
            elif outcome is not None:
                self._companions.append((member, outcome))
        return nested

    def _contents(self, member: Member) -> list[Member] | UnreadableArchive | None:
        try:
            return None if _ZIPPED_DOCUMENT.search(member.path) else self._source.contents(member)
        except UnreadableArchive as error:
            return error

    def _match(self, member: Member) -> tuple[Importer, FileKind] | _Kinds | UnreadableArchive:
        """Give the importer that claims the file, or else those whose companion it could be."""
        sample, companion_of = Sample(member), {}
        try:
            for importer in (each for each in IMPORTERS if not each.picks):
                kind = next((kind for kind in importer.kinds if kind.matches(sample)), None)
                if kind and not kind.companion:
                    return importer, kind
                if kind:
                    companion_of[importer] = kind
        except UnreadableArchive as error:
            return error
        return companion_of

    def _note_damage(self, member: Member, error: UnreadableArchive) -> None:
        if member.loose:
            self._found.unreadable.append(error)
        else:
            message = "The file is damaged or locked."
            self._log.warn(Place(member), UPLOAD_UNREAD, message, str(error))
        self._log.advise(error)

    def _assign_companion(self, member: Member, kinds: _Kinds) -> None:
        """Providers use the same names, such as user.json, so the nearest export has it."""

        def nearness(importer: Importer) -> int:
            return max(
                (other.origin is member.origin) * (1 + (other.folder == member.folder))
                for other, kind in self._found.claims[importer].items()
                if not kind.companion
            )

        present = [importer for importer in kinds if importer in self._found.claims]
        if present:
            nearest = max(present, key=nearness) if len(present) > 1 else present[0]
            self._found.claims[nearest][member] = kinds[nearest]
        else:
            self._found.unclaimed.append(member)
