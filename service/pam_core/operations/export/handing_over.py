"""Writes a bundle that tells nothing of its owner's accounts, or of what they left out."""

from collections import Counter

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fragment import clear_notes
from pam_core.bundles.removals import Removals
from pam_core.bundles.saving import save
from pam_core.documents.writers import FileWriter
from pam_core.editing.account_ids import strip_accounts
from pam_core.exporter_kit import Contents
from pam_core.exporter_kit.memories import may_leave
from pam_core.leaving_out import leave_out
from pam_core.leaving_out.removing import Unwanted
from pam_core.model.conversation import to_json
from pam_core.redaction import Redactor


def hand_over(bundle: Bundle, contents: Contents, out: FileWriter) -> int:
    """Give the number of files. `contents` gets the account of what left."""
    withheld: Counter[str] = Counter()
    current = {m["id"]: m["content_hash"] for m in may_leave(bundle.memories(), withheld)}
    still_said, retired = set(current.values()), {}
    for memory in (memory for memory in bundle.memories() if memory["id"] not in current):
        retired[memory["id"]] = "retired"
        if memory["content_hash"] not in still_said:
            bundle.removals.add_text(memory["content"])
    leave_out([bundle], Redactor(), Unwanted(retired, {}))
    strip_accounts(bundle)
    store = bundle.store
    for memory in contents.memories():
        contents.leaving(to_json(memory))
        contents.wrote("memories")
    for reason, count in withheld.items():
        contents.skip("memories", reason, count)
    for path, _ in contents.each(lambda _, conversation: to_json(conversation)):
        contents.wrote("messages", contents.outlines[path].message_count)
    for file in bundle.attachments.values():
        contents.carry(file)
    contents.wrote("relations", len(store.get("relations", ())))
    contents.wrote("embeddings", sum(len(d["embeddings"]) for d in bundle.embeddings.values()))
    bundle.removals = Removals()
    clear_notes(store)
    store.pop("signature", None)
    # Saving gives it a new id, and would note this one as the export that it was.
    store.pop("export_id", None)
    bundle.has_changed = True
    save(bundle, out)
    return len([*bundle.conversations, *bundle.attachments, *bundle.embeddings]) + bundle.has_store
