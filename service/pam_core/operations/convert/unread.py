"""Warns of each file that was sent and gave nothing, with the cause that it would get alone."""

import re
from collections.abc import Callable, Iterator, Sequence

from pam_core.documents.kinds import GLANCE_BYTES, looks_like_pam
from pam_core.documents.layout import STORE_FILE
from pam_core.errors import PamError
from pam_core.importer_kit import Account, Export, Sample
from pam_core.importer_kit.log import ConversionLog
from pam_core.importer_kit.warnings import UPLOAD_UNREAD
from pam_core.importers import IMPORTERS
from pam_core.operations.convert.detection import Claims, Detection, Detector, Sent
from pam_core.operations.convert.diagnosis import explain_empty, explain_unrecognised
from pam_core.operations.convert.pipeline import Run
from pam_core.operations.convert.selection import pasted_text, select
from pam_core.reporting.rules import Fault
from pam_core.sources import Member, Source
from pam_core.sources.source import ARCHIVE_NAME
from pam_schemas.options import ConvertOptions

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


class UnreadUploads:
    def __init__(
        self,
        source: Source,
        detection: Detection,
        options: ConvertOptions,
        pam: Sequence[Member] = (),
    ) -> None:
        """`pam` are the files that another operation reads as they are."""
        self._source = source
        self._detection = detection
        self._options = options
        self._pam = pam

    def faults(
        self, runs: Sequence[Run], shown: Callable[[str], str], explained: set[Member]
    ) -> Iterator[Fault]:
        """The `explained` files have their warning already."""
        used, unclaimed = self._used(runs), set(self._detection.unclaimed)
        of_read_exports = _files_of_read_exports(runs)
        # Account files and manifests serve the rest of their export.
        used.update(member for member, kind in of_read_exports.items() if not kind.generation)
        assigned = {file for _, some in runs for each in some for file in each.claims}
        used.update(explained)
        meant = self._meant() - assigned - used
        with_pam = {member.origin for member in self._pam if not member.loose}
        for sent, members in self._detection.sent.items():
            others = [member for member in members if member in unclaimed and member not in used]
            documents = [member for member in others if _is_pam(member)]
            for member in documents:
                yield UPLOAD_UNREAD.at(message=_IS_PAM, hint=_USE_MERGE, file=shown(_path(member)))
            if documents or sent in with_pam or not used.isdisjoint(members):
                unread = [(_path(m), [m]) for m in members if m in meant and m not in documents]
            else:
                unread = [(_name(sent, members), _as_sent(sent, members))]
            for name, files in unread:
                if cause := self._cause_alone(files, may_be_empty=sent in of_read_exports):
                    message = f"Nothing was taken from this file. {cause}"
                    yield UPLOAD_UNREAD.at(message=shown(message), file=shown(name))

    def _meant(self) -> set[Member]:
        """Give the files that the user would expect to be read, even among an export's others."""
        claims = (claim for each in self._detection.claims.values() for claim in each.items())
        return {
            *(member for member, kind in claims if not kind.companion),
            *pasted_text(self._detection),
            *filter(_looks_meant, self._detection.unclaimed),
        }

    def _used(self, runs: Sequence[Run]) -> set[Member]:
        used = {*self._pam, *filter(_is_empty_side_list, self._detection.unclaimed)}
        used.update(member for member in self._detection.withheld if member.loose)
        for converter, _ in runs:
            used.update(converter.read_from, converter.attachments.handled)
        return used

    def _cause_alone(self, files: list[Member], *, may_be_empty: bool) -> PamError | None:
        """None if they do hold a record, which the importer has joined with another file's.

        One of an export's files `may_be_empty`, as the table of a product that was never used is.
        """
        source, log = self._source.part(files), ConversionLog()
        try:
            assignments = select(Detector(source, IMPORTERS, log).detect(), self._options, log)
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


def _as_sent(sent: Sent, members: list[Member]) -> list[Member]:
    return [sent] if isinstance(sent, Member) else [m for m in members if m.origin is sent]


def _name(sent: Sent, members: list[Member]) -> str:
    return sent.path or members[0].container_name


def _path(member: Member) -> str:
    return f"{member.origin.path}/{member.path}".lstrip("/")
