"""Finds out, by content, which importer reads each file of an upload."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pam_core.errors import UnreadableArchive
from pam_core.importer_kit import FileKind, Importer, Sample
from pam_core.importer_kit.log import ConversionLog, Place
from pam_core.importer_kit.warnings import UPLOAD_UNREAD
from pam_core.sources import Member, Origin, Source

# These are ZIP files too, but never hold an export.
_ZIPPED_DOCUMENT = re.compile(r"\.(docx|xlsx|pptx|od[tsp]|epub|jar|apk|kmz|pages|numbers)$", re.I)

Claims = dict[Member, FileKind]
Sent = Member | Origin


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

    def __init__(self, source: Source, importers: Sequence[Importer], log: ConversionLog) -> None:
        self._source = source
        self._importers = importers
        self._log = log
        self._found = Detection()
        self._companions: list[tuple[Member, dict[Importer, FileKind]]] = []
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
        nested: list[Member] = []
        doubtful = []
        withheld = {file for importer in self._importers for file in importer.withholds(members)}
        for member in members:
            if member in withheld:
                self._found.withheld.append(member)
                self._source.members.append(member)
            elif keepers := [importer for importer in self._importers if importer.stores(member)]:
                doubtful.append((member, keepers))
            else:
                nested += self._examine(member)
        present = set(self._found.claims)
        for member, keepers in doubtful:
            if present.isdisjoint(keepers):
                nested += self._examine(member)
            else:
                self._found.stored.append(member)
                self._source.members.append(member)
        return nested

    def _examine(self, member: Member) -> list[Member]:
        """Record whose file it is; if it is an archive, give its contents instead."""
        try:
            if not _ZIPPED_DOCUMENT.search(member.path):
                inside = self._source.contents(member)
                if inside is not None:
                    self._trace(inside, self._sent_in[member])
                    return inside
            self._claim(Sample(member))
        except UnreadableArchive as error:
            if member.loose:
                self._found.unreadable.append(error)
            else:
                message = "The file is damaged or locked."
                self._log.warn(Place(member), UPLOAD_UNREAD, message, str(error))
            self._log.advise(error)
        self._source.members.append(member)
        return []

    def _claim(self, sample: Sample) -> None:
        companion_of = {}
        for importer in (each for each in self._importers if not each.picks):
            kind = next((kind for kind in importer.kinds if kind.matches(sample)), None)
            if kind and not kind.companion:
                self._found.claims.setdefault(importer, {})[sample.member] = kind
                return
            if kind:
                companion_of[importer] = kind
        self._companions.append((sample.member, companion_of))

    def _assign_companion(self, member: Member, kinds: dict[Importer, FileKind]) -> None:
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
