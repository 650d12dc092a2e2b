"""Writes a bundle. A file that no step has changed is copied byte for byte."""

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import note_in, set_note
from pam_core.bundles.paths import loose_places
from pam_core.bundles.reader import BundleReader
from pam_core.bundles.removals import read_removals
from pam_core.bundles.writer import BundleWriter
from pam_core.documents.checksums import checksum_of
from pam_core.documents.layout import REMOVALS_FILE, STORE_FILE, stored_file
from pam_core.documents.writers import FileWriter
from pam_core.errors import InvalidInput, InvalidOption
from pam_core.model import Json
from pam_core.runtime import Signer
from pam_core.sources import Source
from pam_core.spec.canonical import NotCanonical
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import in_utc, utc_now
from pam_core.spec.integrity import seal
from pam_core.validation.rules.lifecycle import NOT_EXPORTABLE
from pam_schemas import EXPORTER
from pam_schemas.official import DocumentKind
from pam_schemas.report import Report


def save(bundle: Bundle, out: FileWriter, signer: Signer | None = None) -> Report:
    if signer and not bundle.has_store:
        raise InvalidOption("Only a memory store can be signed, and the input has none.")
    writer = _gather(bundle, signer, is_one_document=out.is_one_document)
    if not (report := writer.validate()).valid:
        raise InvalidInput("The result would not be valid PAM, and so was not written.", report)
    writer.write(out)
    bundle.renames = writer.renames
    return report


def verdict_on(bundle: Bundle) -> Report:
    """Give the report on a bundle that is only read, and may hold what is not exportable."""
    if bundle.origin and not bundle.has_changed:
        return bundle.origin.validate()
    return _gather(bundle, None, is_one_document=False).validate((NOT_EXPORTABLE.code,))


def _gather(bundle: Bundle, signer: Signer | None, *, is_one_document: bool) -> BundleWriter:
    writer, origin = BundleWriter(bundle.source, loose=_refers_to_unsent(bundle)), bundle.origin
    kinds: dict[str, DocumentKind] = dict.fromkeys(bundle.conversations, "conversation")
    kinds |= dict.fromkeys(bundle.embeddings, "embeddings")
    paths = [*kinds, *bundle.attachments]
    places = loose_places(paths, kinds, has_store=bundle.has_store) if bundle.loose else {}
    for path, file in bundle.attachments.items():
        writer.add(places.get(path, path), file)
    for path, (file, facts) in bundle.conversations.items():
        writer.add(places.get(path, path), file, facts)
    for path, document in bundle.embeddings.items():
        if origin and not bundle.has_changed:
            writer.add(places.get(path, path), origin.files[path], origin.facts(path))
        else:
            writer.add_document(places.get(path, path), document)
    if not bundle.has_store:
        if writer.files and not is_one_document:
            writer.add_removals(bundle.removals)
        return writer
    has_moved = bundle.loose and _follow_conversations(bundle, places)
    is_as_read = origin and not (bundle.has_changed or has_moved or signer)
    if origin and origin.store_path and is_as_read and _may_be_copied(bundle, is_one_document):
        if origin.removals_path:
            writer.add(REMOVALS_FILE, origin.files[origin.removals_path])
        writer.add(STORE_FILE, origin.files[origin.store_path], origin.facts(origin.store_path))
        return writer
    store = bundle.store
    writer.keep_removals(bundle.removals, store, in_store=is_one_document)
    _seal(bundle, signer)
    writer.add_document(STORE_FILE, store, indented=True)
    return writer


def _may_be_copied(bundle: Bundle, is_one_document: bool) -> bool:
    assert bundle.origin is not None
    head = bundle.head
    if "integrity" not in head or (is_one_document and bundle.origin.removals_path):
        return False
    return bundle.removals == read_removals(bundle.origin, head)


def _refers_to_unsent(bundle: Bundle) -> bool:
    """A lone store may still belong in the bundle that it was taken from."""
    if not (bundle.loose and bundle.has_store and bundle.origin):
        return bundle.loose
    sent = {outline.id for outline in bundle.outlines().values()}
    entries = bundle.items("conversations_index")
    return any(stored_file(entry) and entry["id"] not in sent for entry in entries) or (
        not bundle.embeddings and any(memory.get("embedding_ref") for memory in bundle.memories())
    )


def _follow_conversations(bundle: Bundle, places: dict[str, str]) -> bool:
    """Loose files have lost their folder. Tell whether the index had to follow any of them."""
    paths = {outline.id: places[path] for path, outline in bundle.outlines().items()}
    entries = bundle.store.get("conversations_index", []) if paths else []
    moved = [
        e for e in entries if e["id"] in paths and stored_file(e) not in (None, paths[e["id"]])
    ]
    for entry in moved:
        entry["storage"]["ref"] = paths[entry["id"]]
    return bool(moved)


def _seal(bundle: Bundle, signer: Signer | None) -> None:
    store = bundle.store
    checksum = checksum_for(store, bundle.source, bundle.origin)
    before = bundle.origin and store.get("signature") and bundle.store_file.head
    signed = before and (
        before["integrity"]["checksum"],
        before["owner"]["id"],
        before["export_id"],
    )
    if signed != (checksum, store["owner"]["id"], store.get("export_id")) or signer:
        bundle.has_lost_signature = bool(store.pop("signature", None)) and not signer
        if bundle.has_changed:
            sizes = (stored.file.size for stored in bundle.conversations.values())
            renew(store, checksum, *sizes, *sorted(bundle.attachments))
            store["export_date"] = utc_now()
    seal(store, signer, checksum)


def renew(store: Json, *contents: object) -> None:
    """Make an edited store another export, so that no importer takes it for a repeat.

    It remembers the export that it was, so that incremental exports still find their base.
    """
    if (old := store.get("export_id")) and not note_in(store, "edited"):
        set_note(store, "edited", old)
        set_note(store, "as-of", in_utc(store.get("export_date")))
    store["export_id"] = derived_id("edited", old, *contents)
    store["exported_by"] = EXPORTER


def checksum_for(store: Json, source: Source, reader: BundleReader | None) -> str:
    """A store whose memories can have none is valid as long as it has no `integrity` block."""
    try:
        return checksum_of(store["memories"], source.runtime.scratch_dir)
    except NotCanonical:
        if reader is None:
            raise
        raise reader.no_checksum() from None
