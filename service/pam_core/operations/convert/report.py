"""Writes up a conversion for its report, which also tells of each file that gave nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

from pam_core.documents.kinds import GLANCE_BYTES, looks_like_pam
from pam_core.documents.layout import STORE_FILE
from pam_core.errors import PamError
from pam_core.importer_kit import Account, Export, Sample
from pam_core.importer_kit.log import ConversionLog
from pam_core.importer_kit.warnings import UPLOAD_UNREAD
from pam_core.operations.convert.detection import Claims, Detection, Detector
from pam_core.operations.convert.diagnosis import explain_empty, explain_unrecognised
from pam_core.operations.convert.owners import warn_of_unknown_accounts
from pam_core.operations.convert.pipeline import Run
from pam_core.operations.convert.selection import pasted_text, select
from pam_core.redaction import Redactor
from pam_core.reporting.rules import Fault
from pam_core.sources import Member, Source
from pam_core.sources.lines import locate_offsets
from pam_core.sources.source import ARCHIVE_NAME
from pam_schemas.conversion import Conversion, ImporterUse, SkippedLine, SkipReason
from pam_schemas.options import ConvertOptions
from pam_schemas.report import Report, Summary

_IS_PAM = "The file is PAM already, and convert takes nothing from it."
_USE_MERGE = "To add a new export to a bundle, send both to merge."
# Lists that come with an export whether or not the person has anything in them.
_OFTEN_EMPTY = re.compile(
    r"(projects|memories|users|conversations-\d+|\w+_(conversations|chats|feedback|comparisons))\.json"
)
_NAMED_LIKE_CHATS = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
# Other files in which exports keep chats or memories, and which may rightly hold none.
_PLACED_LIKE_CONTENT = re.compile(
    r"(^|/)((memories|projects|codex|group_chats|prod-grok-backend)\.json"
    r"|(memories|projects|design_chats|chat_sessions|chats)/[^/]+\.json"
    r"|(rollout|agent|session)-[^/]+\.jsonl)$"
)
_WORDS = re.compile(r"[a-z][,.]? [a-z]|[^\x00-\x7f]|\\u[1-9a-f]")
_KINDS = ("conversations", "messages", "memories", "attachments")
_MOST_FILES_LISTED = 1000
_LONGEST_LINE = 1000


@dataclass
class Upload:
    source: Source
    detection: Detection
    options: ConvertOptions
    log: ConversionLog
    # The files that another operation reads as they are.
    pam: Sequence[Member] = ()

    def unread(self, runs: Sequence[Run], shown: Callable[[str], str]) -> Iterator[Fault]:
        """Warn of each file that gave nothing, with the cause that it would get alone."""
        used, unclaimed = self._used(runs), set(self.detection.unclaimed)
        of_read_exports = _files_of_read_exports(runs)
        # Account files and manifests serve the rest of their export.
        used.update(member for member, kind in of_read_exports.items() if not kind.generation)
        meant = self._meant().difference(used, *(each.claims for _, some in runs for each in some))
        with_pam = {member.origin for member in self.pam if not member.loose}
        for sent, members in self.detection.sent.items():
            others = [member for member in members if member in unclaimed and member not in used]
            documents = [member for member in others if _is_pam(member)]
            for member in documents:
                yield UPLOAD_UNREAD.at(message=_IS_PAM, hint=_USE_MERGE, file=shown(_path(member)))
            if documents or sent in with_pam or not used.isdisjoint(members):
                unread = [(_path(m), [m]) for m in members if m in meant and m not in documents]
            else:
                own = (
                    [sent] if isinstance(sent, Member) else [m for m in members if m.origin is sent]
                )
                unread = [(sent.path or members[0].container_name, own)]
            for name, files in unread:
                if cause := self._cause_alone(files, may_be_empty=sent in of_read_exports):
                    message = f"Nothing was taken from this file. {cause}"
                    yield UPLOAD_UNREAD.at(message=shown(message), file=shown(name))

    def _meant(self) -> set[Member]:
        """Give the files that the user would expect to be read, even among an export's others."""
        claims = (claim for each in self.detection.claims.values() for claim in each.items())
        return {
            *(member for member, kind in claims if not kind.companion),
            *pasted_text(self.detection),
            *filter(_looks_meant, self.detection.unclaimed),
        }

    def _used(self, runs: Sequence[Run]) -> set[Member]:
        used = {*self.pam, *self.log.unread, *filter(_is_empty_side_list, self.detection.unclaimed)}
        used.update(member for member in self.detection.withheld if member.loose)
        for converter, _ in runs:
            used.update(converter.read_from, converter.attachments.handled)
        return used

    def _cause_alone(self, files: list[Member], *, may_be_empty: bool) -> PamError | None:
        """Give None if the files hold a record, which the importer has joined with another's.

        One of an export's files `may_be_empty`, as the table of a product that was never used is.
        """
        source, log = self.source.part(files), ConversionLog()
        try:
            assignments = select(Detector(source, log).detect(), self.options, log)
            if not assignments:
                return log.advice or explain_unrecognised(source)
            for assignment in assignments:
                records = assignment.importer.read(Export(source, assignment.claims, log))
                if any(not isinstance(record, Account) for record in records):
                    return None
        except PamError as error:
            return error
        if may_be_empty and not (log.skipped or log.advice):
            return None
        return explain_empty(assignments[0].importer, log)


def _files_of_read_exports(runs: Sequence[Run]) -> Claims:
    return {
        member: kind
        for converter, assignments in runs
        for assignment in assignments
        if not converter.read_from.isdisjoint(assignment.claims)
        for member, kind in assignment.claims.items()
    }


def _looks_meant(member: Member) -> bool:
    """An empty list is no loss. An archive that did not open is a download that failed."""
    if _PLACED_LIKE_CONTENT.search(member.path):
        sample = Sample(member)
        return sample.is_json and bool(_WORDS.search(sample.text))
    if _NAMED_LIKE_CHATS.fullmatch(member.name):
        return member.size > len("[ ]\r\n") and Sample(member).is_json
    return bool(ARCHIVE_NAME.search(member.name))


def _is_pam(member: Member) -> bool:
    """A bundle's store speaks for its other files."""
    may_be = member.loose or member.name == STORE_FILE
    return may_be and looks_like_pam(member.open, GLANCE_BYTES)


def _is_empty_side_list(member: Member) -> bool:
    is_tiny = member.loose and 0 < member.size <= 32
    return is_tiny and bool(_OFTEN_EMPTY.fullmatch(member.name)) and b"[" in member.read()


def _path(member: Member) -> str:
    return f"{member.origin.path}/{member.path}".lstrip("/")


def report_on(runs: Sequence[Run], upload: Upload, redactor: Redactor) -> Report:
    """Give the warnings and the account. It judges no bundle."""
    source, log = upload.source, upload.log

    def shown(path: str) -> str:
        return reduce(lambda path, run: run[0].shown(path), runs, path)

    log.bytes_done = log.bytes_total
    source.runtime.on_progress(log.progress("finishing"))
    log.findings.extend(upload.unread(runs, shown))
    warn_of_unknown_accounts([converter.accounts for converter, _ in runs], log)
    _locate_warnings(log, shown)
    report = log.findings.report("bundle", Summary())
    report.conversion = _account(runs, source, log, shown)
    if upload.options.explain:
        report.conversion.skipped_lines = [
            SkippedLine(shown(line.file), line.reason, redactor.excerpt(line.text, _LONGEST_LINE))
            for line in log.skipped_lines
        ]
        for each in report.conversion.skip_reasons:
            names = log.skipped_names[each.kind, each.reason]
            each.names = [redactor.excerpt(shown(name), _LONGEST_LINE) for name in names]
    return report


def _account(
    runs: Sequence[Run], source: Source, log: ConversionLog, shown: Callable[[str], str]
) -> Conversion:
    assignments = [assignment for _, some in runs for assignment in some]
    unlinked = [file for converter, _ in runs for file in converter.attachments.unlinked]
    uses = Counter(
        (assignment.platform, assignment.version_of(member))
        for assignment in assignments
        for member in assignment.claims
    )
    used = {member for assignment in assignments for member in assignment.claims}
    used.update(*(converter.attachments.handled for converter, _ in runs))
    left_alone = [member.path for member in source.members if member not in used] + source.links
    skipped: Counter[str] = Counter()
    for (kind, _), count in log.skipped.items():
        skipped[kind] += count
    kinds = dict.fromkeys([*_KINDS, *skipped])
    for file in unlinked:
        file.name = file.name and shown(file.name)
    return Conversion(
        importers=[ImporterUse(*use, files) for use, files in uses.items()],
        read={kind: log.written[kind] + skipped[kind] for kind in kinds},
        written={kind: log.written[kind] for kind in kinds},
        skipped={kind: skipped[kind] for kind in kinds},
        skip_reasons=[SkipReason(*cause, count) for cause, count in log.skipped.items()],
        unlinked_attachments=unlinked,
        files_left_alone=[shown(path) for path in left_alone[:_MOST_FILES_LISTED]],
        files_left_alone_total=len(left_alone),
    )


def _locate_warnings(log: ConversionLog, shown: Callable[[str], str]) -> None:
    """Give the listed warnings the line and column of their record in the upload."""
    by_file: defaultdict[Member, list[tuple[int, Fault]]] = defaultdict(list)
    for fault, place in log.placed_warnings:
        fault.file, fault.line = shown(place.member.path), place.line
        if place.offset is not None:
            by_file[place.member].append((place.offset, fault))
    for member, faults in by_file.items():
        locate_offsets(faults, member.open)
