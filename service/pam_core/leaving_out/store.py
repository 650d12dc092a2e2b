"""Takes dropped texts and redacted words out of a store and its embeddings."""

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import clear_notes, note_in, set_note
from pam_core.documents.spooled import SpooledList
from pam_core.editing.ids import FreeIds
from pam_core.leaving_out.files import Files
from pam_core.leaving_out.removing import remove_embeddings
from pam_core.leaving_out.scrubbing import Scrubber
from pam_core.model import Json
from pam_core.spec.ids import derived_id
from pam_core.spec.integrity import content_hash


def rename_memories(bundle: Bundle, scrubber: Scrubber, files: Files) -> None:
    """An id or a vector that was made from a memory's words would give redacted words away."""
    store, redactor, reworded = bundle.store, scrubber.redactor, set()
    if not scrubber:
        return
    for field in ("memories", "relations", "conversations_index"):
        scrubber.reserve(item["id"] for item in store.get(field, []))
    free = FreeIds(memory["id"] for memory in (store["memories"] if redactor else ()))
    for memory in store["memories"] if redactor else ():
        if (content := redactor.quietly(memory["content"])) is not memory["content"]:
            reworded.add(memory["id"])
            if memory["id"] == derived_id("memory", memory["content_hash"]):
                scrubber.ids[memory["id"]] = free.claim((), "memory", content_hash(content))
    if reworded:
        reason = "their memory was redacted"
        remove_embeddings(bundle, lambda own: reason if own in reworded else None, files)


def scrub_store(bundle: Bundle, scrubber: Scrubber) -> None:
    if not scrubber:
        return
    for path, document in bundle.embeddings.items():
        scrubber.reserve(embedding["id"] for embedding in document["embeddings"])
        bundle.embeddings[path] = scrubbed = scrubber.block(document)
        bundle.has_changed |= scrubbed != document
    memories = bundle.store["memories"]
    _scrub_memories(bundle, memories, scrubber)
    rest: Json = bundle.store | {"memories": []}
    clear_notes(rest)
    scrubbed = scrubber.block(rest)
    bundle.has_changed |= scrubbed != rest
    set_note(scrubbed, "as-of", note_in(bundle.store, "as-of"))
    for name in ("base", "edited"):
        set_note(scrubbed, name, scrubber.text(note_in(bundle.store, name) or ""))
    bundle.store = scrubbed | {"memories": memories}
    bundle.new_names |= scrubber.ids
    ids = bundle.omissions.memories_of_removed_conversations
    ids[:] = [scrubber.ids.get(own, own) for own in ids]
    if accounts := bundle.converted_accounts:
        quiet = scrubber.twin()
        bundle.converted_accounts = {
            name: set(map(quiet.text, accounts[name])) for name in accounts
        }


def _scrub_memories(bundle: Bundle, memories: SpooledList, scrubber: Scrubber) -> None:
    for index, data in enumerate(memories.encoded):
        # An id that was made from redacted words holds no match itself.
        if not (scrubber.may_change(data) or (scrubber.ids and b"superseded_by" in data)):
            continue
        memory = scrubber.block(before := memories[index])
        if memory != before:
            memories[index] = memory | {"content_hash": content_hash(memory["content"])}
            bundle.has_changed = True
        if scrubber.dropped_texts.spans(memory["content"]):
            bundle.omissions.memories_with_dropped_words.append(memory["id"])
