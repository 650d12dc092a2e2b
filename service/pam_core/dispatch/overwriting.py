"""Keeps a result from replacing a bundle that holds what cannot be made again from exports."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.reader import open_bundles
from pam_core.bundles.removals import id_key
from pam_core.documents.syntax_errors import NotJson
from pam_core.editing.items import last_change
from pam_core.editing.life import decider_of, is_set_by_hand
from pam_core.errors import InvalidOption, PamError
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.sources import open_source
from pam_core.sources.inputs import Input
from pam_core.spec.instants import in_utc

_Holdings = set[tuple[str, Any]]
_CHATS, _TIMES, _REDACTIONS = "chats", "times", "the record of what you redacted"
_DROPS, _EDITS, _INFERRED = "the record of what you dropped", "your edits", "a model's findings"
# When an operation is tried again with other options, it is meant to change these.
_MAY_CHANGE = {
    "filter": {_CHATS, _DROPS, _REDACTIONS},
    "export": {_CHATS},
    "edit": {_REDACTIONS, _EDITS},
    "extract": {_REDACTIONS, _INFERRED},
    "repair": {_DROPS, _REDACTIONS, _EDITS, _INFERRED},
}


def require_nothing_lost(operation: str, inputs: Sequence[Input], out: Path, result: Path) -> None:
    old, new = _holdings([out]), _holdings([result])
    may_change = _MAY_CHANGE.get(operation, set())
    if _newest_chat(new, old) > _newest_chat(old, old):  # A newer export makes it no retry.
        may_change = may_change - {_DROPS}
    lost = {kind for kind, _ in old - new if kind != _TIMES} - may_change
    if lost and operation in _MAY_CHANGE:  # A retry may also treat its input's memories otherwise.
        lost -= {kind for kind, _ in _holdings(inputs)} & {_EDITS, _INFERRED}
    if lost:
        raise InvalidOption(
            f"Replacing {out} would lose this: {', '.join(sorted(lost))}. To add to that bundle, "
            "give it to `merge` as an input too. Otherwise choose another name, or remove it."
        )


def _newest_chat(held: _Holdings, old: _Holdings) -> str:
    """Pass over the chats that were dropped from `old`, which a retry may bring back."""
    chats = (item for kind, item in held if kind == _TIMES)
    return max((time for own, time in chats if (_DROPS, id_key(own)) not in old), default="")


def _holdings(inputs: Sequence[Input]) -> _Holdings:
    held: _Holdings = set()
    # No file has been validated, and of a broken one only the readable part counts.
    broken = PamError, NotJson, LookupError, TypeError, AttributeError
    with suppress(*broken), open_source(inputs, DEFAULT_RUNTIME) as source:
        for bundle in map(Bundle.read, open_bundles(source).bundles):
            removals = bundle.removals
            held.update((_CHATS, name) for name in bundle.conversation_files())
            held.update((_DROPS, key) for key in removals.dropped)
            held.update((_REDACTIONS, key) for key in (*removals.kinds, removals.has_words) if key)
            for memory in bundle.memories():
                if is_set_by_hand(memory):
                    held.add((_EDITS, memory["id"]))
                if decider_of(memory) == "model" or "inferred" in memory.get("tags", ()):
                    held.add((_INFERRED, memory["id"]))
            for entry in bundle.items("conversations_index"):
                held.add((_TIMES, (entry["id"], in_utc(last_change(entry)) or "")))
    return held
