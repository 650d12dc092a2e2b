"""Keeps account ids and e-mail addresses out of places where they do not belong."""

import re
from collections.abc import Collection
from itertools import chain
from typing import Any

from pam_core.bundles.bundle import Bundle
from pam_core.editing.evidence import origins_in
from pam_core.editing.items import text

_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_ACCOUNT_KEY = re.compile(r"(user|account|owner|creator|tenant)_?(uu)?id$|^owner_account$", re.I)
_ACCOUNT_KEY_IN_JSON = re.compile(rb'(?:(?:r|t)_?(?:uu)?id|_account)"', re.I)
# A shorter id, such as "1", would be found inside anything.
_SHORTEST_DISTINCTIVE_ID = 6


def without_addresses(path: str) -> str:
    """Some exports name their folders after the account."""
    return _ADDRESS.sub("[e-mail]", path) if "@" in path else path


def without_accounts(value: Any, accounts: Collection[str]) -> Any:
    """A copy of a path or of provider metadata that holds no account id."""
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


def may_name_account(data: bytes, accounts: Collection[str]) -> bool:
    """Scan the JSON of provider metadata, which is far quicker than copying it."""
    return bool(_ACCOUNT_KEY_IN_JSON.search(data)) or any(a.encode() in data for a in accounts)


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
