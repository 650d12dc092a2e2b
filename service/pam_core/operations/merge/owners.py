"""Whose the merged bundle is."""

from collections import Counter

from pam_core.errors import OwnerAmbiguous
from pam_core.model import Json
from pam_core.operations.merge.inputs import MergeInput
from pam_core.reporting.rules import quoted
from pam_core.spec.instants import earliest


def choose_owner(inputs: list[MergeInput], chosen: str | None) -> Json:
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
    """A bundle with another owner, or an export with another account on a known platform."""
    known: dict[str, set[str]] = {}
    has_exports = bool(others) and others[-1].is_export
    for source in (first, *others):
        if not source.is_export and source.store["owner"]["id"] != first.store["owner"]["id"]:
            return source
        for platform, accounts in source.accounts.items() if has_exports else ():
            if source.is_export and known.get(platform) and not accounts <= known[platform]:
                return source
            known.setdefault(platform, set()).update(accounts)
    return None
