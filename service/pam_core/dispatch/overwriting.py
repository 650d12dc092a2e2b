"""Keeps a result from replacing a bundle that holds what cannot be made again from exports."""

from contextlib import suppress
from pathlib import Path

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.opening import open_bundles
from pam_core.documents.syntax_errors import NotJson
from pam_core.editing.life import decider_of, is_pinned
from pam_core.errors import InvalidOption, PamError
from pam_core.runtime import DEFAULT_RUNTIME
from pam_core.sources import open_source

_CHATS = "conversations"
_REMOVALS = "a record of what you dropped or redacted"
_MEMORIES = "memories that you or a model added or changed"
# When an operation is tried again with other options, it is meant to change these.
_MAY_CHANGE = {
    "filter": {_CHATS, _REMOVALS, _MEMORIES},
    "export": {_CHATS, _MEMORIES},
    "edit": {_REMOVALS, _MEMORIES},
    "extract": {_REMOVALS, _MEMORIES},
    "repair": {_REMOVALS, _MEMORIES},
}


def require_nothing_lost(operation: str, out: Path, result: Path) -> None:
    lost = {kind for kind, _ in _holdings(out) - _holdings(result)}
    if lost := lost - _MAY_CHANGE.get(operation, set()):
        raise InvalidOption(
            f"{out} holds {' and '.join(sorted(lost))} that the result lacks. To add to that "
            "bundle, give it to `merge` as an input too. Otherwise remove it first."
        )


def _holdings(path: Path) -> set[tuple[str, object]]:
    held: set[tuple[str, object]] = set()
    # Neither file has been validated, and of a broken one only the readable part counts.
    broken = PamError, NotJson, LookupError, TypeError, AttributeError
    with suppress(*broken), open_source([path], DEFAULT_RUNTIME) as source:
        for bundle in map(Bundle.read, open_bundles(source).bundles):
            removals = bundle.removals
            held.update((_CHATS, name) for name in bundle.conversation_files())
            held.update((_REMOVALS, key) for key in (*removals.dropped, *removals.kinds))
            held.update([(_REMOVALS, "words")] * removals.has_words)
            for memory in bundle.memories():
                is_decided = decider_of(memory) in ("person", "model") or is_pinned(memory)
                if is_decided or "inferred" in memory.get("tags", ()):
                    held.add((_MEMORIES, memory["id"]))
    return held
