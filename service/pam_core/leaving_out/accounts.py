"""Takes the providers' account ids out of a bundle."""

from msgspec import Raw
from msgspec.structs import replace

from pam_core.bundles.bundle import Bundle
from pam_core.documents.spooled import editing
from pam_core.editing.account_ids import accounts_in, may_name_account, without_accounts
from pam_core.editing.evidence import origins_in
from pam_core.model.conversation import Conversation, as_metadata, as_plain, as_typed
from pam_core.spec.ids import derived_id


def strip_accounts(bundle: Bundle) -> None:
    accounts = {account for some in accounts_in(bundle).values() for account in some}

    def stripped(raw: Raw) -> Raw:
        if not may_name_account(bytes(raw), accounts):
            return raw
        return as_metadata(without_accounts(as_plain(raw), accounts))

    def step(path: str, before: Conversation) -> Conversation:
        imported = before.import_metadata
        after = replace(
            before,
            provider=replace(before.provider, account_id=None),
            participants=[
                replace(each, provider_id=None) if each.role == "user" else each
                for each in before.participants
            ],
            messages=[replace(m, raw_metadata=stripped(m.raw_metadata)) for m in before.messages],
            raw_metadata=stripped(before.raw_metadata),
            import_metadata=imported
            and as_typed(without_accounts(as_plain(imported), accounts), type(imported)),
        )
        return before if after == before else after

    bundle.transform(step, "filtering")
    for memory in editing(bundle.store["memories"]):
        for origin in origins_in(memory):
            bundle.has_changed |= origin.pop("platform_user_id", None) is not None
        if (metadata := without_accounts(memory.get("metadata"), accounts)) != memory.get(
            "metadata"
        ):
            memory["metadata"], bundle.has_changed = metadata, True
    # Conversion makes the account the owner, or this id if it strips the account.
    if (owner := bundle.store["owner"])["id"] in accounts:
        owner["id"], bundle.has_changed = derived_id("owner", owner["id"]), True
