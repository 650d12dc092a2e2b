"""Records memories as ones that must not come back."""

import re
from pathlib import PurePosixPath

from pam_core.bundles.removals import Removals, id_key, memory_keys, wording_key
from pam_core.editing.evidence import evidence_of
from pam_core.editing.items import block, text
from pam_core.model import Json
from pam_core.spec.quotes import comparable_quote

# A label such as "Odile (sister): ", and the name in it.
_LABEL = re.compile(r"(([^:(]{1,200}+)(?:\(.{0,300}?\))?): ")
_NO_LETTERS = re.compile(r"[\W_]+")


def withdraw(memory: Json, removals: Removals) -> None:
    removals.dropped.update([id_key(memory["id"]), wording_key(memory["content"])])
    removals.dropped.update(memory_keys(memory))
    withdraw_words(memory, removals)


def withdraw_words(memory: Json, removals: Removals) -> None:
    """Record its text, and the quotes from which a model could infer it again in other words."""
    for form in {memory["content"], _as_its_source_had_it(memory)}:
        removals.add_text(form)
    for evidence in evidence_of(memory):
        removals.add_quote(comparable_quote(evidence.quote))


def _as_its_source_had_it(memory: Json) -> str:
    """Conversion puts a file's subject and headings before an entry. Chats show it without them."""
    raw, content = block(block(memory, "metadata"), "raw_metadata"), text(memory, "content")
    outer = listed if isinstance(listed := raw.get("outer_headings"), list) else []
    names = [text(raw, key) for key in ("heading", "name", "entity")] + [*map(str, outer)]
    names += (PurePosixPath(text(raw, key)).stem for key in ("path", "file"))
    names.append(f"For files matching {text(raw, 'paths')}")
    known = {_NO_LETTERS.sub("", name).lower() for name in names if name}
    while (label := _LABEL.match(content)) and any(
        _NO_LETTERS.sub("", form).lower() in known for form in label.groups()
    ):
        content = content[label.end() :]
    return content


def is_exportable(memory: Json) -> bool:
    return memory.get("access", {}).get("exportable") is not False
