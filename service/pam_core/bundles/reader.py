"""Reads the files of one bundle as they were sent, valid or not."""

from dataclasses import replace
from functools import cached_property

from msgspec import structs

from pam_core.bundles.receipts import read_receipt
from pam_core.documents.grouping import FileGroup
from pam_core.documents.layout import REMOVALS_FILE
from pam_core.documents.lenient_reading import read_pam
from pam_core.errors import InvalidInput
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import encodable, quoted
from pam_core.sources import Member, Source
from pam_core.validation.facts import DocumentFacts
from pam_core.validation.pipeline import Validated, validate_group
from pam_core.validation.rules.embeddings import REF as EMBEDDING_REF
from pam_schemas.official import DocumentKind
from pam_schemas.report import Report


class BundleReader:
    """Holds at most one memory store, and the files that belong to it.

    Documents are plain dictionaries, since a checksum covers them as they are written. In a
    whole one, the memories, relations and embeddings are each a `SpooledList`.
    """

    def __init__(self, group: FileGroup, kinds: dict[str, DocumentKind], source: Source) -> None:
        self.name = group.name
        # By path from the root, attachments included.
        self.files = group.files
        self.loose = group.loose
        # The files that are PAM documents. One in its usual place is trusted until it is read.
        self.kinds = kinds
        self.source = source
        self.limits = source.runtime.limits
        self._group = group
        self._validated: Validated | None = None

    def paths_of(self, kind: DocumentKind) -> list[str]:
        return [path for path, found in self.kinds.items() if found == kind]

    @cached_property
    def store_path(self) -> str | None:
        return next(iter(self.paths_of("memory-store")), None)

    @cached_property
    def removals_path(self) -> str | None:
        if not self.loose:
            return REMOVALS_FILE if REMOVALS_FILE in self.files else None
        return next((path for path, file in self.files.items() if file.name == REMOVALS_FILE), None)

    @cached_property
    def attachments(self) -> dict[str, Member]:
        """Give every file that is no document, by path, whether or not a message names it."""
        documents = {*self.kinds, self.removals_path}
        return {path: file for path, file in self.files.items() if path not in documents}

    def document(self, path: str, log: ChangeLog | None = None) -> Json | None:
        """Read one whole document, valid or not, as `read_pam` does."""
        scratch = None if self.kinds[path] == "conversation" else self.source.scratch
        return read_pam(self.files[path], self.limits, log, scratch, self.kinds[path])

    def with_file(self, path: str, member: Member) -> "BundleReader":
        group = replace(self._group, files=self.files | {path: member})
        return BundleReader(group, self.kinds, self.source)

    def validate(self, ignore: tuple[str, ...] = ()) -> Report:
        """A bundle is validated once. Later calls give that report, whatever they `ignore`."""
        if self._validated is None:
            found = self._receipt() or validate_group(self._group, self.source.runtime, ignore)
            self._validated = found._replace(report=self.excusing_lost_embeddings(found.report))
        return self._validated.report

    def _receipt(self) -> Validated | None:
        """Give what the job that wrote these very files found, if one of our own did."""
        origins = {file.origin for file in self.files.values()}
        receipt = origins.pop().receipt if len(origins) == 1 else None
        found = read_receipt(receipt) if receipt else None
        return found if found and found.documents.keys() == self.kinds.keys() else None

    def facts(self, path: str) -> DocumentFacts | None:
        """Give what validating found out about a file, unless it is no document."""
        self.validate()
        assert self._validated is not None
        return self._validated.documents.get(path)

    def release_store_facts(self) -> None:
        """They hold every memory's id, and only copying the store as it is needs them."""
        documents = self._validated.documents if self._validated else {}
        if facts := documents.get(path := self.store_path or ""):
            documents[path] = DocumentFacts(is_faultless=facts.is_faultless)

    def excusing_lost_embeddings(self, report: Report) -> Report:
        """A consumer must not fail for want of the embeddings file (§12.1), so that only warns."""
        lost = [error for error in report.errors if error.code == EMBEDDING_REF.code]
        if not lost or len(lost) < len(report.errors) or self.paths_of("embeddings"):
            return report
        return structs.replace(report, valid=True, errors=[], warnings=lost + report.warnings)

    def require_valid(self, done: str, ignore: tuple[str, ...] = ()) -> None:
        if not (report := self.validate(ignore)).valid:
            # Loose files are read together, and any of them may be the one at fault.
            file = self.loose and next((error.file for error in report.errors), None)
            raise self._refusal(
                f"{quoted(file) if file else self._named} is not valid, so it cannot be {done}. "
                "Repair it first, or correct the errors in the report."
            )

    def no_store(self, why_no_export: Exception | None = None) -> InvalidInput:
        if why_no_export:
            message = f"{self._named} is neither PAM nor an export that can be converted."
            return self._refusal(f"{message} {why_no_export}")
        if self.kinds and self.validate().valid:
            return InvalidInput(
                f"There is no memory store in {self._named}. Send the store that its "
                "conversations or embeddings belong to as well, or their whole bundle.",
                self.validate(),
            )
        return self._refusal(
            f"No memory store can be read from {self._named}. The report says why."
        )

    def no_checksum(self) -> InvalidInput:
        return self._refusal(
            f"The memories in {self._named} can have no checksum, since one holds an integer too "
            "large for a double. Repair it first, which writes such numbers as strings."
        )

    def _refusal(self, message: str) -> InvalidInput:
        return InvalidInput(message, self.validate(), encodable(self.name) or None)

    @property
    def _named(self) -> str:
        return quoted(self.name or "the input")
