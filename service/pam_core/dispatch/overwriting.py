"""Keeps a result from replacing a bundle that holds what cannot be made again from exports."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.reader import open_bundles
from pam_core.documents.syntax_errors import NotJson
from pam_core.editing.life import decider_of, is_set_by_hand
from pam_core.errors import InvalidOption, PamError
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.sources import open_source
from pam_core.sources.inputs import Input

_CHATS, _REDACTIONS = "chats", "the record of what you redacted"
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
    lost = {kind for kind, _ in _holdings([out]) - _holdings([result])}
    lost -= _MAY_CHANGE.get(operation, set())
    if lost and operation in _MAY_CHANGE:  # A retry may also treat its input's memories otherwise.
        lost -= {kind for kind, _ in _holdings(inputs)} & {_EDITS, _INFERRED}
    if lost:
        raise InvalidOption(
            f"Replacing {out} would lose this: {', '.join(sorted(lost))}. To add to that bundle, "
            "give it to `merge` as an input too. Otherwise choose another name, or remove it."
        )


def _holdings(inputs: Sequence[Input]) -> set[tuple[str, object]]:
    held: set[tuple[str, object]] = set()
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
    return held
