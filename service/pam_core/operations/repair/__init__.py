"""Makes a store or bundle that was edited by hand valid again. Other files are copied."""

from collections.abc import Callable
from contextlib import suppress

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import note_in
from pam_core.bundles.paths import places_in_bundle
from pam_core.bundles.reader import log_left_out, readers_of
from pam_core.bundles.removals import read_removals, wording_keys
from pam_core.bundles.saving import renew, save
from pam_core.bundles.writer import BundleWriter
from pam_core.documents.checksums import checksum_of
from pam_core.documents.grouping import FileGroup
from pam_core.documents.spooled import Items
from pam_core.editing.index import entry_for
from pam_core.editing.items import ItemList, block, text
from pam_core.editing.messages import mend_messages
from pam_core.editing.withdrawing import withdraw_words
from pam_core.errors import InvalidInput
from pam_core.leaving_out import leave_out
from pam_core.model import Json
from pam_core.operations import Task
from pam_core.operations.repair.embeddings import Embeddings
from pam_core.operations.repair.index import BundleContents, mend_index
from pam_core.operations.repair.memories import MemoryOutcomes, mend_memories, mend_relations
from pam_core.operations.repair.values import mend_values
from pam_core.redaction import Redactor
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import encodable, quoted
from pam_core.runtime import Runtime, Signer
from pam_core.spec.canonical import NotCanonical
from pam_core.spec.instants import in_utc, utc_now
from pam_core.spec.integrity import seal
from pam_core.validation.facts import DocumentFacts
from pam_core.validation.pipeline import check_decoded
from pam_schemas.changes import Repair
from pam_schemas.options import RepairOptions
from pam_schemas.progress import Progress
from pam_schemas.report import Report


def run(task: Task[RepairOptions]) -> Report:
    """Write the mended files. The report's errors and warnings are what could not be mended."""
    return _Repair(task).run()


class _Repair:
    def __init__(self, task: Task[RepairOptions]) -> None:
        self._task = task
        self._runtime = task.runtime
        self._bundle = task.reader
        self._places = places_in_bundle(self._bundle)
        self._writer = BundleWriter(task.source, loose=self._bundle.loose)
        self._log = ChangeLog(limits=task.runtime.limits)
        self._not_exportable: Items = []
        # The chats may hold what the store has lost.
        self._may_leak = False
        log_left_out(task.left_out, self._log)

    def run(self) -> Report:
        bundle, signer = self._bundle, self._task.signer
        self._runtime.on_progress(Progress("repairing"))
        if bundle.store_path:
            self._repair_with_store(bundle.store_path, signer)
        elif bundle.loose and bundle.kinds:
            self._repair_conversations()
            self._copy_the_rest(self._repair_embeddings(MemoryOutcomes()).dropped_files)
        else:
            raise bundle.no_store()
        report = self._writer.validate()
        for old, new in self._writer.renames.items():
            self._log.of(old).add("file-renamed", f"The file is now {quoted(new)}.")
        report.repair = Repair(self._log.changes, self._log.counts)
        if signer and (not report.valid or report.summary.signature != "verified"):
            raise InvalidInput(
                "Only a valid memory store is signed, and repair did not give one. "
                "Mend what the report lists, or repair without `sign`.",
                report,
            )
        if self._task.out and self._may_leak and report.valid and not bundle.loose:
            report = save(self._without_dropped_words(), self._task.out, signer)
        elif self._task.out:
            self._writer.write(self._task.out)
        report.repair = Repair(self._log.changes, self._log.counts)
        return report

    def _without_dropped_words(self) -> Bundle:
        group = FileGroup(self._bundle.name, self._writer.files, loose=False)
        mended = Bundle.read(reader := readers_of(group, self._task.source)[0])
        leave_out([mended], Redactor(mended.removals.kinds, limits=self._runtime.limits))
        log_left_out(sorted(reader.attachments.keys() - mended.attachments), self._log)
        return mended

    def _repair_with_store(self, name: str, signer: Signer | None) -> None:
        bundle, log = self._bundle, self._log.of(name)
        store = self._read(name, log)
        if store is None:
            raise bundle.no_store()
        if not bundle.loose and name != self._places[name]:
            log.add("file-renamed", f"The store is now named {self._places[name]}.")
        dropped_files, has_every_id = self._mend_contents(store, log)
        # Repair is told no words, so a store that was put back stays marked until they are given.
        was_put_back = note_in(store, "removals") and not read_removals(bundle, store).has_words
        self._may_leak = bool(self._not_exportable or was_put_back)
        self._remember_not_exportable(store)
        is_sealed = _reseal(store, self._runtime, log, has_every_id=has_every_id)
        if signer and is_sealed and text(block(store, "owner"), "id"):
            signer.sign(store)
            log.add("signature-added", "The store was signed.", "signature")
        self._write(name, store, any(change.file == log.file for change in log.changes))
        self._copy_the_rest(dropped_files)

    def _remember_not_exportable(self, store: Json) -> None:
        """An older export still has such a memory, and must not bring it back in a merge."""
        if not self._not_exportable:
            return
        removals, out = read_removals(self._bundle, store), self._task.out
        for memory in self._not_exportable:
            if content := encodable(text(memory, "content")):
                removals.dropped.update(wording_keys(content))
                withdraw_words(memory | {"content": content, "provenance": {}}, removals)
        in_store = out is not None and out.is_one_document
        self._writer.keep_removals(removals, store, in_store=in_store)

    def _mend_contents(self, store: Json, log: ChangeLog) -> tuple[set[str | None], bool]:
        """Give the files of removed embeddings, and whether every memory has an id.

        The sets of ids end with this call, so that sealing the store can use their memory.
        """
        memories = ItemList(store, "memories", log)
        self._not_exportable = memories.drop(
            lambda memory: block(memory, "access").get("exportable") is False,
            "not-exportable",
            "The memory is marked as not exportable, and was left out.",
        )
        bundle, time = self._bundle, in_utc(store.get("export_date")) or utc_now()
        is_delta = store.get("export_type") == "incremental"
        outcomes = mend_memories(memories, self._not_exportable, time, is_incremental=is_delta)
        mend_relations(store, memories, outcomes, time)
        entries, paths = self._repair_conversations(), set(self._places.values())
        mend_index(store, memories, outcomes, BundleContents(entries, paths, not bundle.loose))
        embeddings = self._repair_embeddings(outcomes)
        all_were_sent = not bundle.loose or bool(bundle.paths_of("embeddings"))
        embeddings.mend_references(memories, all_were_sent=all_were_sent)
        return embeddings.dropped_files, memories.has_every_id

    def _repair_conversations(self) -> dict[str, Json]:
        """Give the index entry that each readable conversation would have, by its path."""
        entries = {}
        for name in self._bundle.paths_of("conversation"):
            if conversation := self._repair_companion(name, mend_messages):
                place, messages = self._places[name], conversation.get("messages")
                count = len(messages) if isinstance(messages, list) else None
                entries[place] = entry_for(conversation, place, count)
        return entries

    def _repair_embeddings(self, outcomes: MemoryOutcomes) -> Embeddings:
        embeddings = Embeddings(outcomes)
        for name in self._bundle.paths_of("embeddings"):
            if self._repair_companion(name, embeddings.mend) is None:
                embeddings.are_readable = False
        return embeddings

    def _repair_companion(self, name: str, mend: Callable[[Json, ChangeLog], None]) -> Json | None:
        log, logged = self._log.of(name), len(self._log.changes)
        if (document := self._read(name, log)) is not None:
            mend(document, log)
            self._write(name, document, len(log.changes) > logged)
        return document

    def _read(self, name: str, log: ChangeLog) -> Json | None:
        if (document := self._bundle.document(name, log)) is not None:
            mend_values(document, self._runtime, log)
        return document

    def _write(self, name: str, document: Json, has_changed: bool) -> None:
        if has_changed:
            self._writer.add_document(self._places[name], document, indented=True)
        else:
            self._writer.add(self._places[name], self._bundle.files[name], DocumentFacts())

    def _copy_the_rest(self, dropped_files: set[str | None]) -> None:
        """Copy the attachments, and the documents that could not be read."""
        for name, place in self._places.items():
            if place in self._writer.files:
                continue
            if place in dropped_files and name not in self._bundle.kinds:
                self._log.of(name).add("embedding-removed", "The file held a removed embedding.")
            else:
                self._writer.add(place, self._bundle.files[name])


def _reseal(store: Json, runtime: Runtime, log: ChangeLog, *, has_every_id: bool) -> bool:
    """Renew the checksum and remove a broken signature. Tell whether there is a checksum."""
    old = block(store, "integrity")
    fresh = {"memories": store.get("memories")}
    if has_every_id:
        with suppress(NotCanonical):
            seal(fresh, digest=checksum_of(store["memories"], runtime.scratch_dir))
    new = block(fresh, "integrity")
    if new and old | {"canonicalization": old.get("canonicalization", "RFC8785")} != new:
        store["integrity"] = new
        if old.get("total_memories") != new["total_memories"]:
            message = f"total_memories is now {new['total_memories']}."
            log.add("integrity-total", message, "integrity", "total_memories")
        log.add("integrity-checksum", "The checksum was recomputed.", "integrity", "checksum")
    checksum_changed = bool(new) and old.get("checksum") != new["checksum"]
    if store.get("signature") is not None and _is_broken(store, checksum_changed, runtime):
        del store["signature"]
        log.add("signature-removed", "The outdated signature was removed.", "signature")
    if checksum_changed and old and text(store, "export_id") and not store.get("signature"):
        renew(store, new["checksum"])
        log.add("export-renewed", "The changed store was given a new export_id.", "export_id")
    return bool(new)


def _is_broken(store: Json, checksum_changed: bool, runtime: Runtime) -> bool:
    if not (text(store, "export_id") and text(store, "export_date")):
        return True
    facts, faults = check_decoded(store, runtime)
    status = facts.summary.signature
    if any(f.severity == "error" and f.path[:1] == ("signature",) for f in faults):
        return True
    # One that cannot be verified here may still hold, unless what it covers has changed.
    return status != "verified" and checksum_changed
