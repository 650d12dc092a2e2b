"""Gathers the files of a result, validates them as a whole, and writes them."""

from dataclasses import replace
from functools import partial

import msgspec

from pam_core.bundles.fragment import set_note
from pam_core.bundles.paths import follow_renames, places_in_bundle, portable_paths
from pam_core.bundles.reader import BundleReader
from pam_core.bundles.receipts import receipt_for
from pam_core.bundles.removals import Removals, encode_removals
from pam_core.documents.encoding import as_compact, as_indented, encode_in_pieces
from pam_core.documents.grouping import FileGroup
from pam_core.documents.layout import REMOVALS_FILE, STORE_FILE, is_attachment, is_conversation_file
from pam_core.documents.lenient_reading import read_pam
from pam_core.documents.spooled import spooled_lists
from pam_core.documents.writers import FileWriter, is_compressible
from pam_core.documents.writers.zips import ZipWriter
from pam_core.model import Json
from pam_core.processes import map_in_order
from pam_core.reporting.findings import with_findings
from pam_core.reporting.rules import quoted
from pam_core.reporting.warnings import NOT_PORTABLE
from pam_core.sources import Member, Source
from pam_core.sources.deflated import MADE, HoldsDeflated, deflate, hold
from pam_core.sources.scratch import Scratch
from pam_core.sources.streams import chunks
from pam_core.validation.facts import DocumentFacts
from pam_core.validation.pipeline import Validated, check_decoded, validate_group
from pam_schemas.progress import Progress
from pam_schemas.report import Report

# A larger file is deflated as it is written, so that it is never whole in memory.
_LARGEST_DEFLATED_AHEAD = 8 << 20


def made_file(path: str, document: Json, scratch: Scratch, *, indented: bool) -> Member:
    """Encode the document into scratch space."""
    layout = as_indented if indented else as_compact
    if not spooled_lists(document):
        return hold(path, deflate([layout(msgspec.json.encode(document))]), scratch)
    span = scratch.add(encode_in_pieces(document, layout))
    return Member(path, span.size, MADE, partial(scratch.open, span))


class BundleWriter:
    def __init__(self, source: Source, *, loose: bool) -> None:
        """With `loose`, the result refers to files that were not sent, and so are not in it."""
        self.files: dict[str, Member] = {}
        # Once it is validated: the files that got another path, since theirs was not portable.
        self.renames: dict[str, str] = {}
        self._source = source
        self._loose = loose
        self._documents: dict[str, DocumentFacts] = {}
        self._validated: Validated | None = None

    def add(self, path: str, file: Member, facts: DocumentFacts | None = None) -> None:
        """A document comes with its facts. If they show no fault, it is not checked again."""
        if path in self.files:
            raise ValueError("Two files were written under one path.")
        self.files[path] = file
        if facts:
            self._documents[path] = facts

    def add_all_but_store(self, reader: BundleReader) -> None:
        for path, place in places_in_bundle(reader).items():
            if path != reader.store_path:
                self.add(place, reader.files[path], reader.facts(path))

    def add_document(self, path: str, document: Json, *, indented: bool = False) -> None:
        facts, _ = check_decoded(document, self._source.runtime)
        self.add(path, made_file(path, document, self._source.scratch, indented=indented), facts)

    def keep_removals(self, removals: Removals, store: Json, *, in_store: bool) -> None:
        """A store that is written as a single file has no side file, and holds them itself."""
        note = encode_removals(removals).decode() if removals and in_store else None
        set_note(store, "removals", note)
        if not in_store:
            self.add_removals(removals)

    def add_removals(self, removals: Removals) -> None:
        if removals:
            data = as_indented(encode_removals(removals))
            self.add(REMOVALS_FILE, hold(REMOVALS_FILE, deflate([data]), self._source.scratch))

    def validate(self, ignore: tuple[str, ...] = ()) -> Report:
        """Give the report that validating the written files would give."""
        self._make_paths_portable()
        # A receipt has no facts of a store or of embeddings, and those are checked again.
        known = ((p, f) for p, f in self._documents.items() if type(f) is not DocumentFacts)
        faultless = {path: facts for path, facts in known if facts.is_faultless}
        runtime = replace(self._source.runtime, on_progress=lambda _: None)
        group = FileGroup("", self.files, self._loose)
        notes = [
            NOT_PORTABLE.at(message=f"This file was {quoted(old)}.", file=new)
            for old, new in self.renames.items()
        ]
        validated = validate_group(group, runtime, ignore, faultless)
        self._validated = validated if validated.report.valid and not ignore else None
        return with_findings(validated.report, notes)

    def write(self, out: FileWriter) -> None:
        files, runtime = self.files, self._source.runtime
        zipped = out if isinstance(out, ZipWriter) else None
        if zipped and self._loose:
            zipped.mark_loose()
        ready = {path: opener for path in files if zipped and (opener := self._deflated_form(path))}
        small = (p for p in files if p not in ready and files[p].size <= _LARGEST_DEFLATED_AHEAD)
        ahead = dict.fromkeys(filter(_compresses, small) if zipped else ())
        deflated = map_in_order(
            lambda path: deflate([files[path].read()]),
            ahead,
            lambda path: files[path].size,
            runtime.processes,
        )
        done, total, conversations = 0, sum(file.size for file in files.values()), 0
        for path, file in files.items():
            if zipped and (path in ready or path in ahead):
                zipped.add_deflated(
                    path, ready[path].deflated() if path in ready else next(deflated)
                )
            else:
                with file.open() as stream:
                    out.add(path, chunks(stream), file.size, compress=_compresses(path))
            done, conversations = done + file.size, conversations + is_conversation_file(path)
            runtime.on_progress(Progress("writing", done, total, conversations))
        next(deflated, None)
        if runtime.on_receipt and self._validated:
            runtime.on_receipt(receipt_for(self._validated))

    def _deflated_form(self, path: str) -> HoldsDeflated | None:
        """An upload's file is copied without inflating it only if validation has read it whole."""
        file = self.files[path]
        is_checked = path in self._documents and file.size <= _LARGEST_DEFLATED_AHEAD
        is_whole = is_checked or file.origin is MADE
        return file.open if is_whole and isinstance(file.open, HoldsDeflated) else None

    def _make_paths_portable(self) -> None:
        # Documents choose first, since their place tells what they are.
        self.renames = portable_paths(sorted(self.files, key=lambda p: p not in self._documents))
        if not self.renames:
            return
        files, self.files = self.files, {}
        documents, self._documents = self._documents, {}
        limits, scratch = self._source.runtime.limits, self._source.scratch
        for path, file in files.items():
            place = self.renames.get(path, path)
            document = read_pam(file, limits, scratch=scratch) if path in documents else None
            if document and follow_renames(document, self.renames):
                self.add_document(place, document, indented=place == STORE_FILE)
            else:
                self.add(place, file, documents.get(path))


def _compresses(path: str) -> bool:
    return not is_attachment(path) or is_compressible(path)
