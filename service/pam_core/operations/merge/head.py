"""Makes the head of the merged store, and decides whose it is."""

from collections import Counter

from pam_core.bundles.fragment import clear_notes, note_in, set_note
from pam_core.editing.account_ids import accounts_in
from pam_core.errors import OwnerAmbiguous
from pam_core.model import Json
from pam_core.operations.merge.inputs import Lineage, MergeInput
from pam_core.reporting.rules import quoted
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import earliest, latest
from pam_schemas import EXPORTER, PAM_VERSION
from pam_schemas.official import SCHEMA_NAMES


def head_of(inputs: list[MergeInput], lineages: list[Lineage], owner_id: str | None) -> Json:
    owner = _choose_owner(inputs, owner_id)
    last = lineages[0].latest.store
    # The next delta names the last one or the first base, so the result answers to both.
    is_continued = len(lineages) == 1 and last["owner"]["id"] == owner["id"]
    new_id = derived_id("merge", owner["id"], *(source.digest for source in inputs))
    head = {
        "schema": SCHEMA_NAMES["memory-store"],
        "schema_version": PAM_VERSION,
        "spec_uri": _newest(inputs, "spec_uri"),
        "export_id": (is_continued and last.get("export_id")) or new_id,
        "exported_by": EXPORTER,
        "export_date": latest(source.date for source in inputs),
        "export_type": "full",
        "type_registry": _newest(inputs, "type_registry"),
        "owner": owner,
    }
    store = {field: value for field, value in head.items() if value is not None}
    clear_notes(store)
    if is_continued:
        set_note(store, "base", lineages[0].base_id)
        set_note(store, "edited", note_in(last, "edited"))
    return store


def _newest(inputs: list[MergeInput], field: str) -> str | None:
    return next(filter(None, (source.store.get(field) for source in reversed(inputs))), None)


def _choose_owner(inputs: list[MergeInput], chosen: str | None) -> Json:
    """A provider's export names an account and no owner, so it joins the bundles sent with it."""
    first, *others = sorted(inputs, key=lambda source: source.is_export)
    own = chosen or first.store["owner"]["id"]
    if not chosen and (stranger := _another_person(first, others)):
        seen = Counter[str]()
        owners = {}
        for each in inputs:  # Two archives may have one name.
            seen[name := each.contribution.input] += 1
            owners[f"{name} ({seen[name]})" if seen[name] > 1 else name] = each.store["owner"]["id"]
        raise OwnerAmbiguous(
            f"{quoted(first.bundle.name)} and {quoted(stranger.bundle.name)} have different "
            "owners. If they are one person's, name the owner of the result with `owner_id`.",
            owners=owners,
        )
    adopted = f"The export was taken to have the owner of {quoted(first.bundle.name)}."
    for source in inputs:
        if source.store["owner"]["id"] != own:
            message = "The owner is now the one that was chosen." if chosen else adopted
            source.log.add("owner-changed", message, "owner", "id")
    same = [source.store["owner"] for source in inputs if source.store["owner"]["id"] == own]
    owner = {
        "id": own,
        "did": next(filter(None, (each.get("did") for each in reversed(same))), None),
        "created_at": earliest(each.get("created_at") for each in same),
    }
    return {field: value for field, value in owner.items() if value is not None}


def _another_person(first: MergeInput, others: list[MergeInput]) -> MergeInput | None:
    """Find a bundle with another owner, or an export with another account on a known platform."""
    known: dict[str, set[str]] = {}
    has_exports = bool(others) and others[-1].is_export
    for source in (first, *others):
        if not source.is_export and source.store["owner"]["id"] != first.store["owner"]["id"]:
            return source
        for platform, accounts in accounts_in(source.bundle).items() if has_exports else ():
            if source.is_export and known.get(platform) and not accounts <= known[platform]:
                return source
            known.setdefault(platform, set()).update(accounts)
    return None
