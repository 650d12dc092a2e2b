"""Recomputes a store's integrity block, and removes a signature that no longer holds."""

from contextlib import suppress

from pam_core.bundles.saving import renew
from pam_core.documents.checksums import checksum_of
from pam_core.editing.items import block, text
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.runtime import Runtime
from pam_core.spec.canonical import NotCanonical
from pam_core.spec.integrity import seal
from pam_core.validation.pipeline import check_decoded


def reseal(store: Json, runtime: Runtime, log: ChangeLog, *, has_every_id: bool) -> bool:
    """Tell whether the memories can have a checksum."""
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
