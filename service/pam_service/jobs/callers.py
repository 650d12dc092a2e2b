"""Identifies a caller. Redis gets only digests, since a name is often an e-mail address."""

import hashlib
from dataclasses import dataclass

LONGEST_NAME = 512


@dataclass(frozen=True)
class Caller:
    name: str | None  # None where callers are not identified
    address: str
    named_by_gateway: bool = False
    prefix: str = ""  # what stands before our paths, as this caller sees them

    @property
    def owner(self) -> str | None:
        """Whose jobs this caller sees. Without a name, knowing a job's id is enough."""
        if self.name is None:
            return None
        # Stored jobs know a gateway's caller by the header's bytes, each as one character.
        name = self.name.encode().decode("latin-1") if self.named_by_gateway else self.name
        return _digest("name", name)

    @property
    def account(self) -> str:
        """Quotas are counted against this."""
        return self.owner or _digest("address", self.address)

    def scoped(self, idempotency_key: str) -> str:
        return _digest(self.account, idempotency_key)


def _digest(scope: str, text: str) -> str:
    return hashlib.sha256(f"{scope}:{text}".encode(errors="surrogatepass")).hexdigest()[:32]
