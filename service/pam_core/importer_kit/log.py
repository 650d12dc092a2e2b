"""Keeps a conversion's account: what was read, written and skipped, and the warnings."""

from collections import Counter, defaultdict
from datetime import UTC, datetime

from msgspec import Struct

from pam_core.errors import PamError
from pam_core.importer_kit.warnings import RECORD_SKIPPED, UPLOAD_UNREAD
from pam_core.processes import in_main_process
from pam_core.reporting.findings import Findings
from pam_core.reporting.rules import Fault, JsonPath, Rule
from pam_core.sources import Member
from pam_schemas.conversion import SkippedLine
from pam_schemas.progress import Progress

_MOST_LINES_LISTED = 1000
_MOST_NAMED = 100


class Place(Struct, frozen=True, gc=False):
    """A record in the upload. `offset` counts bytes of its file as UTF-8."""

    member: Member
    path: JsonPath = ()
    offset: int | None = None
    line: int | None = None

    def label(self) -> str:
        if self.line is None and self.path and isinstance(self.path[-1], int):
            return f"{self.member.path}, record {self.path[-1] + 1}"
        return f"{self.member.path}, line {self.line}" if self.line else self.member.path


class ConversionLog:
    def __init__(self) -> None:
        # One time for all bundles of an upload, so that their contents decide which is older.
        self.export_date = datetime.now(UTC).replace(microsecond=0)
        self.findings = Findings()
        self.written: Counter[str] = Counter()
        self.skipped: Counter[tuple[str, str]] = Counter()
        self.skipped_names: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self.skipped_lines: list[SkippedLine] = []
        self.placed_warnings: list[tuple[Fault, Place]] = []
        # The files of which an importer has said why it takes nothing from them.
        self.unread: set[Member] = set()
        # The files of which some record could not be read.
        self.damaged: set[Member] = set()
        self.advice: PamError | None = None
        self.bytes_done = self.bytes_total = 0
        self._bytes_read: Counter[Member] = Counter()
        self._said_once: set[tuple[Member, str]] = set()

    @in_main_process
    def warn(
        self, place: Place | None, rule: Rule, message: str | None = None, hint: str | None = None
    ) -> None:
        fault = rule.at(*(place.path if place else ()), message=message, hint=hint)
        if place and rule.code == UPLOAD_UNREAD.code:
            self.unread.add(place.member)
        if place and rule.code == RECORD_SKIPPED.code:
            self.damaged.add(place.member)
        listed = len(self.findings.listed)
        self.findings.add(fault, place.member.path if place else None)
        if place and len(self.findings.listed) > listed:
            self.placed_warnings.append((fault, place))

    @in_main_process
    def warn_once(self, place: Place, rule: Rule, message: str, hint: str | None = None) -> None:
        """Warn once for a file, at the first record in question."""
        if (place.member, message) not in self._said_once:
            self._said_once.add((place.member, message))
            self.warn(place, rule, message, hint)

    @in_main_process
    def skip(self, kind: str, reason: str, count: int = 1, name: str | None = None) -> None:
        """Count records that are left out on purpose. The reason is a fixed phrase.

        The name may be the user's text, since a report quotes it only on request.
        """
        if count:
            self.skipped[kind, reason] += count
            if name and len(names := self.skipped_names[kind, reason]) < _MOST_NAMED:
                names[name] = None

    @in_main_process
    def skip_lines(self, file: str, reason: str, lines: list[str]) -> None:
        self.skip("memories", reason, len(lines))
        room = _MOST_LINES_LISTED - len(self.skipped_lines)
        self.skipped_lines += [SkippedLine(file, reason, line) for line in lines[:room]]

    def skip_unreadable(self, place: Place | None, kind: str, message: str, count: int = 1) -> None:
        self.warn(place, RECORD_SKIPPED, message)
        self.skip(kind, "the record could not be read", count, place.label() if place else None)

    @in_main_process
    def advise(self, error: PamError) -> None:
        """Offer the error to fail with if the whole upload yields nothing."""
        self.advice = self.advice or error

    def progress(self, phase: str) -> Progress:
        done = min(self.bytes_done, self.bytes_total)
        return Progress(phase, done, self.bytes_total, self.written["conversations"])

    @in_main_process
    def reached(self, member: Member, offset: int) -> None:
        """Note progress through a file. Reading it a second time adds nothing."""
        gain = min(offset, member.size) - self._bytes_read[member]
        if gain > 0:
            self._bytes_read[member] += gain
            self.bytes_done += gain
