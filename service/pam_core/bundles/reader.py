"""Reads the files of a bundle as they were sent, valid or not, with a reader for each store."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from pam_core.bundles.receipts import read_receipt
from pam_core.documents import layout
from pam_core.documents.grouping import FileGroup, group_files
from pam_core.documents.kinds import document_kind
from pam_core.documents.layout import EMBEDDINGS_FILE, REMOVALS_FILE, STORE_FILE
from pam_core.documents.lenient_reading import read_pam
from pam_core.documents.reading import read_document
from pam_core.documents.spooled import SpooledList
from pam_core.documents.syntax_errors import NotJson
from pam_core.errors import InvalidInput, InvalidOption
from pam_core.limits import Limits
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


class Opened(NamedTuple):
    bundles: list[BundleReader]
    # The paths of links, and of files that lie outside every bundle.
    left_out: list[str]


def open_bundles(source: Source) -> Opened:
    """Give at least one reader. Unlike validation, this passes over nothing that was sent."""
    groups, unrelated, outside = group_files(source)
    bundles = [bundle for group in groups + unrelated for bundle in readers_of(group, source)]
    taken = {member for group in unrelated for member in group.files.values()}
    left_out = [member.path for member in outside if member not in taken]
    return Opened(bundles, sorted(left_out + source.links))


def log_left_out(paths: list[str], log: ChangeLog) -> None:
    for path in paths:
        log.of(path).add(
            "file-left-out", "It is a link, a further store, or no part of the bundle."
        )


def readers_of(group: FileGroup, source: Source) -> list[BundleReader]:
    files, limits = group.files, source.runtime.limits
    kinds = {name: kind for name in files if (kind := _kind_of(name, group, limits))}
    stores = [name for name, kind in kinds.items() if kind == "memory-store"]
    if len(stores) <= 1:
        name = next(iter(stores or files), "") if group.loose else group.name
        return [BundleReader(FileGroup(name, files, group.loose), kinds, source)]
    main = STORE_FILE if STORE_FILE in stores and not group.loose else None
    shares = {store: [store] for store in stores}
    others = [name for name in files if name not in shares]
    if main:
        shares[main] += others
    elif others:
        for name, store in _assign(others, stores, files, source):
            shares[store].append(name)

    def reader(store: str, names: list[str]) -> BundleReader:
        """A bundle has one store, so any further one is a loose document."""
        name = group.name if store == main else f"{group.name}/{store}".lstrip("/")
        share = FileGroup(name, {name: files[name] for name in names}, loose=store != main)
        return BundleReader(share, {name: kinds[name] for name in names if name in kinds}, source)

    return [reader(*share) for share in sorted(shares.items(), key=lambda s: s[0] != main)]


def _kind_of(name: str, group: FileGroup, limits: Limits) -> DocumentKind | None:
    if not group.loose:
        if name == STORE_FILE:
            return "memory-store"
        if name == EMBEDDINGS_FILE:
            return "embeddings"
        if layout.is_conversation_file(name):
            return "conversation"
        if layout.is_attachment(name) or not name.lower().endswith(".json"):
            return None
    try:
        return document_kind(read_document(group.files[name], limits).head)
    except NotJson:
        return document_kind(read_pam(group.files[name], limits))


def _assign(
    companions: list[str], stores: list[str], files: dict[str, Member], source: Source
) -> Iterator[tuple[str, str]]:
    """Pair each file with the one store that has every id that the file refers to."""

    def read(name: str) -> Json:
        return read_pam(files[name], source.runtime.limits, scratch=source.scratch) or {}

    held = {
        name: _values(store.get("memories"), "id") | _values(store.get("conversations_index"), "id")
        for name in stores
        for store in [read(name)]
    }
    for name in companions:
        # Each of our ZIPs of loose documents has one store.
        packed_with = [store for store in stores if files[store].origin is files[name].origin]
        if files[name].name == REMOVALS_FILE and len(packed_with) == 1:
            yield name, packed_with[0]
            continue
        document = read(name)
        about = _values([document], "id") | _values(document.get("embeddings"), "memory_id")
        fitting = [store for store in stores if about and about <= held[store]]
        if len(fitting) != 1:
            raise InvalidOption(
                f"There is no telling which memory store {quoted(name)} belongs to. Leave it out, "
                "or send each store with its files as an archive or folder of its own."
            )
        yield name, fitting[0]


def _values(items: object, field: str) -> set[str]:
    listed = items if isinstance(items, list | SpooledList) else []
    values = (item.get(field) for item in listed if isinstance(item, dict))
    return {value for value in values if isinstance(value, str)}
