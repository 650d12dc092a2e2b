"""Validates files, folders and archives."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pam_core.documents import layout
from pam_core.documents.grouping import FileGroup, group_files
from pam_core.documents.kinds import document_kind
from pam_core.documents.reading import Document, read_document
from pam_core.documents.syntax_errors import NotJson
from pam_core.errors import LimitExceeded, UnreadableArchive
from pam_core.processes import map_in_order
from pam_core.reporting.findings import Findings
from pam_core.reporting.rules import Fault, Rule, quoted
from pam_core.runtime import Runtime
from pam_core.sources import Member, Source
from pam_core.sources.lines import locate_offsets
from pam_core.sources.streams import discard
from pam_core.validation.document import check_document
from pam_core.validation.facts import DocumentFacts, StoreFacts, summarise
from pam_core.validation.positions import locate
from pam_core.validation.rules import SKIPPED
from pam_core.validation.rules.bundle import check_across, check_store_present
from pam_schemas.options import ValidateOptions
from pam_schemas.progress import Progress
from pam_schemas.report import Report, ReportKind, Summary, Verdict

ARCHIVE_UNREADABLE = Rule(
    UnreadableArchive.code,
    "error",
    summary="The archive is cut short, corrupt or protected by a password.",
    hint="Download or pack it again, without a password.",
)


class Validated(NamedTuple):
    report: Report
    # What is known of each PAM document of the last group, by path.
    documents: dict[str, DocumentFacts]


def validate_source(source: Source, options: ValidateOptions) -> Report:
    """Whatever the bytes are, the answer is a report, or else `LimitExceeded`."""
    try:
        grouping = group_files(source)
        validation = _Validation(grouping.groups, source.runtime, options, read_attachments=True)
        report = validation.run([file.path for file in grouping.outside], source.links).report
    except UnreadableArchive as error:
        return unreadable_report(error)
    if len(validation.verdicts) > 1:
        report.inputs = validation.verdicts
    return report


def unreadable_report(error: UnreadableArchive) -> Report:
    # `ignore` does not apply: nothing was checked, so nothing can be called valid.
    findings = Findings()
    findings.add(ARCHIVE_UNREADABLE.at(message=str(error)))
    return findings.report("unknown", Summary())


def validate_group(
    group: FileGroup,
    runtime: Runtime,
    ignore: tuple[str, ...] = (),
    faultless: Mapping[str, DocumentFacts] | None = None,
) -> Validated:
    """The documents in `faultless` are not read again. This may raise `UnreadableArchive`."""
    return _Validation([group], runtime, ValidateOptions(ignore=ignore), faultless or {}).run()


def check_decoded(
    document: dict[str, Any] | Document, runtime: Runtime
) -> tuple[DocumentFacts, list[Fault]]:
    """Check one document by itself, without the rules about a file's text."""
    findings = Findings()
    if not isinstance(document, Document):
        document = Document.of_value(document)
    return check_document(document, runtime, findings), findings.listed


@dataclass
class _Validation:
    groups: list[FileGroup]
    runtime: Runtime
    options: ValidateOptions
    faultless: Mapping[str, DocumentFacts] = field(default_factory=dict)
    read_attachments: bool = False

    def __post_init__(self) -> None:
        self.verdicts: list[Verdict] = []
        self._findings = Findings(self.options.ignore)
        self._bytes_done = self._conversations = 0
        self._bytes_total = sum(
            member.size
            for group in self.groups
            for name, member in group.files.items()
            if group.loose or _may_be_document(name)
        )

    def run(self, outside: Sequence[str] = (), links: Sequence[str] = ()) -> Validated:
        checked = [self._check_group(group) for group in self.groups]
        self._note_what_was_left_out(outside, links)
        documents = [facts for by_path in checked for facts in by_path.values()]
        is_lone = len(self.groups) == 1 and self.groups[0].loose and len(documents) == 1
        kind: ReportKind = (documents[0].kind or "unknown") if is_lone else "bundle"
        report = self._findings.report(kind, summarise(documents), strict=self.options.strict)
        return Validated(report, checked[-1])

    def _check_group(self, bundle: FileGroup) -> dict[str, DocumentFacts]:
        first_listed = len(self._findings.listed)
        documents = self._check_documents(bundle)
        if not bundle.loose:
            self._findings.extend(check_store_present(documents))
        if self.read_attachments and self.options.deep and layout.STORE_FILE in documents:
            for name, member in bundle.files.items():
                if layout.is_attachment(name) and member.origin.depth:
                    _require_intact(member)
                    self._progress(0)
        if self.options.deep:
            self._findings.extend(check_across(documents, bundle.files, loose=bundle.loose))
        listed = self._findings.listed[first_listed:]
        locate(listed, bundle.files, self.runtime.limits)
        self._give_verdicts(bundle)
        if len(self.groups) > 1 and bundle.name:
            for fault in listed:
                fault.file = f"{bundle.name}/{fault.file}" if fault.file else bundle.name
        return documents

    def _give_verdicts(self, bundle: FileGroup) -> None:
        failing = ("error", "warning") if self.options.strict else ("error",)
        failed = {file for file, severity in self._findings.files if severity in failing}
        self._findings.files.clear()
        if bundle.loose:
            self.verdicts += [Verdict(name, name not in failed) for name in bundle.files]
        else:
            self.verdicts.append(Verdict(bundle.name or "bundle", not failed))

    def _check_documents(self, bundle: FileGroup) -> dict[str, DocumentFacts]:
        if bundle.loose:
            files = {n: f for n, f in bundle.files.items() if f.name != layout.REMOVALS_FILE}
            return {name: self._check_file(name, f) for name, f in (files or bundle.files).items()}
        documents: dict[str, DocumentFacts] = {}
        if member := bundle.files.get(layout.STORE_FILE):
            documents[layout.STORE_FILE] = self._check_file(layout.STORE_FILE, member)
        indexed = _indexed_files(documents.get(layout.STORE_FILE))
        if documents:
            documents |= self._check_conversations(bundle)
        others = []
        for name, member in bundle.files.items():
            if name in documents or layout.is_attachment(name) or name == layout.REMOVALS_FILE:
                continue
            # Without a store this may be any archive, and its names mean nothing.
            is_expected = layout.STORE_FILE in documents and layout.is_named_as_document(name)
            is_known = is_expected or name in indexed or name in self.faultless
            if is_known or (_may_be_document(name) and self._is_pam(member)):
                documents[name] = self._check_file(name, member)
            elif _may_be_document(name):
                others.append(name)
                self._bytes_done += member.size
        if others and layout.STORE_FILE in documents:
            self._findings.add(_not_checked(others, "JSON files that are not PAM documents"))
        return documents

    def _check_conversations(self, bundle: FileGroup) -> dict[str, DocumentFacts]:
        """Helpers check the files. One that has a fault is checked again here, for the report."""
        files = {n: f for n, f in bundle.files.items() if layout.is_conversation_file(n)}
        deep, processes = self.options.deep, self.runtime.processes

        def if_faultless(name: str) -> DocumentFacts | None:
            with suppress(NotJson):
                document = read_document(files[name], self.runtime.limits)
                facts = check_document(document, self.runtime, Findings(), "", deep)
                return facts if facts.is_faultless else None
            return None

        unknown = [name for name in files if name not in self.faultless]
        unknown = unknown if unknown and processes() > 1 else []
        checked = map_in_order(if_faultless, unknown, lambda name: files[name].size, processes)
        documents = {
            name: self._checked(files[name], facts)
            for name, facts in zip(unknown, checked, strict=True)
            if facts
        }
        return {n: documents.get(n) or self._check_file(n, file) for n, file in files.items()}

    def _is_pam(self, member: Member) -> bool:
        try:
            return document_kind(read_document(member, self.runtime.limits).head) is not None
        except (NotJson, LimitExceeded):
            return False

    def _check_file(self, name: str, member: Member) -> DocumentFacts:
        if facts := self.faultless.get(name):
            return self._checked(member, facts)
        findings, deep = self._findings, self.options.deep
        try:
            # Bad bytes may come to light late in a large file. They are then its only finding.
            with findings.tentative():
                document = read_document(member, self.runtime.limits)
                facts = check_document(document, self.runtime, findings, name, deep, self._progress)
        except NotJson as error:
            if not member.loose:  # Bad JSON may come from a damaged archive.
                _require_intact(member)
            fault, facts = error.fault(), DocumentFacts()
            locate_offsets([(error.offset, fault)], member.open)
            findings.add(fault, name)
        return self._checked(member, facts)

    def _checked(self, member: Member, facts: DocumentFacts) -> DocumentFacts:
        self._bytes_done += member.size
        self._conversations += facts.kind == "conversation"
        self._progress(0)
        return facts

    def _progress(self, offset: int) -> None:
        done = min(self._bytes_done + offset, self._bytes_total)
        progress = Progress("validating", done, self._bytes_total, self._conversations)
        self.runtime.on_progress(progress)

    def _note_what_was_left_out(self, outside: Sequence[str], links: Sequence[str]) -> None:
        if outside:
            self._findings.add(_not_checked(outside, "Files outside the bundle"))
        if links:
            self._findings.add(_not_checked(links, "Links and special files"))
        if not self.options.deep:
            message = "Only the JSON Schema was checked: no hash, signature or reference."
            hint = "Validate with deep checks on to run every rule."
            self._findings.add(SKIPPED.at(message=message, hint=hint))


def _require_intact(member: Member) -> None:
    """An archive checks a file's CRC only when the file is read to its end."""
    with member.open() as stream:
        discard(stream)


def _may_be_document(name: str) -> bool:
    return name.lower().endswith(".json") and not layout.is_attachment(name)


def _indexed_files(store: DocumentFacts | None) -> set[str]:
    entries = store.index if isinstance(store, StoreFacts) else []
    return {layout.resolve_ref(entry.file) for entry in entries if entry.file and entry.is_json}


def _not_checked(names: Sequence[str], what: str) -> Fault:
    return SKIPPED.at(
        message=f"{what} were not checked ({len(names):,} in all), such as {quoted(names[0])}.",
        hint=f"A bundle is {layout.STORE_FILE}, with conversations/, attachments/ and "
        f"{layout.EMBEDDINGS_FILE} beside it.",
    )
