"""Finds the providers' exports in an upload, and converts each into a bundle."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pam_core.bundles.bundle import Bundle
from pam_core.documents.grouping import separate_pam
from pam_core.documents.kinds import GLANCE_BYTES, looks_like_pam
from pam_core.errors import PamError
from pam_core.importer_kit.log import ConversionLog
from pam_core.operations.convert.detection import Detector
from pam_core.operations.convert.diagnosis import explain_unrecognised
from pam_core.operations.convert.pipeline import Converter, Run
from pam_core.operations.convert.report import Upload, report_on
from pam_core.operations.convert.selection import Assignment, pasted_text, select, split_exports
from pam_core.redaction import Redactor
from pam_core.sources import Member, Origin, Source
from pam_schemas.options import ConvertOptions
from pam_schemas.report import Report


class _Draft(NamedTuple):
    converter: Converter
    bundle: Bundle
    first_file: Member


class Exports:
    """Holds the exports in an upload, which may have PAM files too. It is false without any."""

    def __init__(self, source: Source, options: ConvertOptions) -> None:
        self.pam: list[Member] = []
        self._source = source
        self._options = options
        self._log = ConversionLog()
        self._beside_a_store: dict[Member, tuple[Origin, str]] = {}
        source.members = self._set_pam_aside(source.members)
        self._detection = Detector(source, self._log).detect(self._set_pam_aside)
        if self._detection.unreadable:  # It may be the very bundle that the exports are to join.
            raise self._detection.unreadable[0]
        late = dict(self._pam_among_the_unclaimed())
        self.pam += late.values()
        self._pam_as_sent = [*self.pam, *late]
        source.members = [member for member in source.members if member not in late]
        self._detection.unclaimed = [m for m in self._detection.unclaimed if m not in late]
        self._assignments = select(self._detection, options, self._log)

    def __bool__(self) -> bool:
        return bool(self._assignments)

    @property
    def has_pasted_text(self) -> bool:
        """Tell whether `text_provider` would have some of the files read."""
        return bool(pasted_text(self._detection))

    def why_none(self) -> PamError | None:
        """Give the error that converting would give, unless all the files are PAM."""
        if not self._source.members:
            return None
        return self._log.advice or explain_unrecognised(self._source)

    def convert(self, redactor: Redactor) -> tuple[list[Bundle], Report]:
        """Each archive, folder and loose file that holds records gives a bundle of its own."""
        runs: list[Run] = []
        drafts: list[_Draft] = []
        for files, assignments in self._separate_exports():
            converter, written = self._convert_together(files, assignments)
            runs.append((converter, assignments))
            drafts += written
        upload = Upload(self._source, self._detection, self._options, self._log, self._pam_as_sent)
        report = report_on(runs, upload, redactor)
        in_origin = Counter(draft.first_file.origin for draft in drafts)
        for converter, bundle, file in drafts:
            name = file.container_name
            if not file.loose and in_origin[file.origin] > 1:
                name = f"{file.origin.path}/{file.folder}".strip("/")
            bundle.name = converter.shown(name)
            bundle.converted_accounts = converter.accounts.by_platform()
        return [draft.bundle for draft in drafts], report

    def _separate_exports(self) -> Iterator[tuple[list[Member], list[Assignment]]]:
        """The parts of an export refer to each other's files, and so are read together.

        Two exports of one provider are not, since their files have the same names.
        """
        claimed = {member for assignment in self._assignments for member in assignment.claims}
        unclaimed = [member for member in self._source.members if member not in claimed]
        single = []
        for assignment in self._assignments:
            exports = split_exports(assignment, unclaimed)
            if len(exports) == 1:
                single.append(assignment)
                continue
            for files in exports:
                yield files, [assignment.narrowed(files)]
        if single:
            yield self._source.members, single

    def _convert_together(
        self, files: list[Member], assignments: list[Assignment]
    ) -> tuple[Converter, list[_Draft]]:
        drafts: dict[Member | Origin, _Draft] = {}

        def bundle_for(member: Member) -> Bundle:
            container = member if member.loose else member.origin
            if container not in drafts:
                drafts[container] = _Draft(converter, Bundle("", self._source), member)
            return drafts[container].bundle

        converter = Converter(self._source.part(files), self._options, self._log, bundle_for)
        converter.run(assignments)
        return converter, list(drafts.values())

    def _set_pam_aside(self, members: list[Member]) -> list[Member]:
        pam, beside_a_store, others = separate_pam(members)
        self.pam += pam
        self._beside_a_store |= {m: (m.origin, folder) for m, folder in beside_a_store.items()}
        return [*beside_a_store, *others]

    def _pam_among_the_unclaimed(self) -> Iterator[tuple[Member, Member]]:
        """Give each file that is PAM after all, with the form in which to read it."""
        claimed = [member for claims in self._detection.claims.values() for member in claims]
        with_exports = {member.origin for member in claimed}
        # What lies with an export, as ChatGPT's chat.html does, is not carried into the bundle.
        export_folders = {self._beside_a_store[m] for m in claimed if m in self._beside_a_store}
        documents = {
            member
            for member in self._detection.unclaimed
            if member.loose or member.name.lower().endswith(".json")
            # To its end, where a writer that sorts its keys puts `schema`; but a Takeout is large.
            if looks_like_pam(member.open, member.size if member.loose else GLANCE_BYTES)
        }
        broken_bundles = {member.origin for member in documents if not member.loose} - with_exports
        loose = Origin("", loose=True)
        for member in self._detection.unclaimed:
            if member in self._beside_a_store:
                if member in documents or self._beside_a_store[member] not in export_folders:
                    yield member, member
            elif member.origin in broken_bundles:
                yield member, member
            elif member in documents:
                yield member, member if member.loose else replace(member, origin=loose)
