"""Records memories as ones that must not come back."""

from pam_core.bundles.removals import Removals, id_key, memory_keys, wording_key
from pam_core.editing.evidence import evidence_of
from pam_core.model import Json
from pam_core.spec.quotes import comparable_quote


def withdraw(memory: Json, removals: Removals) -> None:
    removals.dropped.update([id_key(memory["id"]), wording_key(memory["content"])])
    removals.dropped.update(memory_keys(memory))
    withdraw_words(memory, removals)


def withdraw_words(memory: Json, removals: Removals) -> None:
    """Record its text, and the quotes from which a model could infer it again in other words."""
    removals.add_text(memory["content"])
    for evidence in evidence_of(memory):
        removals.add_quote(comparable_quote(evidence.quote))


def is_exportable(memory: Json) -> bool:
    return memory.get("access", {}).get("exportable") is not False
