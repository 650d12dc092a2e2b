"""Keeps account ids and e-mail addresses out of places where they do not belong."""

import re
from collections.abc import Collection
from itertools import chain
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from pam_core.bundles.bundle import Bundle
from pam_core.documents.layout import is_attachment, stored_file
from pam_core.documents.spooled import editing
from pam_core.editing.evidence import origins_in
from pam_core.editing.items import text
from pam_core.model.conversation import Conversation, as_metadata, as_plain, as_typed
from pam_core.spec.ids import derived_id

_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_ACCOUNT_KEY = re.compile(r"(user|account|owner|creator|tenant)_?(uu)?id$|^owner_account$", re.I)
_ACCOUNT_KEY_IN_JSON = re.compile(rb'(?:(?:r|t)_?(?:uu)?id|_account)"', re.I)
# A shorter id, such as "1", would be found inside anything.
_SHORTEST_DISTINCTIVE_ID = 6


def without_addresses(path: str) -> str:
    """Some exports name their folders after the account."""
    return _ADDRESS.sub("[e-mail]", path) if "@" in path else path


def without_accounts(value: Any, accounts: Collection[str]) -> Any:
    """Copy a path or provider metadata without any account id."""
    if isinstance(value, str):
        for account in accounts:
            if value == account or len(account) >= _SHORTEST_DISTINCTIVE_ID:
                value = value.replace(account, "[account]")
        return value
    if isinstance(value, list):
        return [without_accounts(item, accounts) for item in value]
    if isinstance(value, dict):
        return {
            without_accounts(key, accounts): without_accounts(item, accounts)
            for key, item in value.items()
            if not _ACCOUNT_KEY.search(key)
        }
    return value


def accounts_in(bundle: Bundle) -> dict[str, set[str]]:
    """Give the providers' account ids that a bundle names, by platform."""
    providers = (outline.head["provider"] for outline in bundle.outlines().values())
    origins = (origin for memory in bundle.memories() for origin in origins_in(memory))
    accounts = {platform: set(ids) for platform, ids in (bundle.converted_accounts or {}).items()}
    for platform, account in chain(
        ((provider["name"], provider.get("account_id")) for provider in providers),
        ((text(origin, "platform"), text(origin, "platform_user_id")) for origin in origins),
    ):
        if account:
            accounts.setdefault(platform, set()).add(account)
    return accounts


def strip_accounts(bundle: Bundle) -> None:
    accounts = {account for some in accounts_in(bundle).values() for account in some}

    def stripped(raw: Raw) -> Raw:
        data = bytes(raw)  # Scanning it is far quicker than copying it.
        if not (_ACCOUNT_KEY_IN_JSON.search(data) or any(a.encode() in data for a in accounts)):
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
    _remove_strays(bundle)
    for memory in editing(bundle.store["memories"]):
        for origin in origins_in(memory):
            bundle.has_changed |= origin.pop("platform_user_id", None) is not None
        metadata = without_accounts(memory.get("metadata"), accounts)
        if metadata != memory.get("metadata"):
            memory["metadata"], bundle.has_changed = metadata, True
    # Conversion makes the account the owner, or this id if it strips the account.
    if (owner := bundle.store["owner"])["id"] in accounts:
        owner["id"], bundle.has_changed = derived_id("owner", owner["id"]), True


def _remove_strays(bundle: Bundle) -> None:
    """A file beside the store, such as a backup of it, may hold the ids too."""
    embeddings = (document["embeddings"] for document in bundle.embeddings.values())
    linked = set(map(stored_file, chain(bundle.items("conversations_index"), *embeddings)))
    linked.update(*(outline.files for outline in bundle.outlines().values()))
    for path in [path for path in bundle.attachments.keys() - linked if not is_attachment(path)]:
        del bundle.attachments[path]
        bundle.has_changed = True
