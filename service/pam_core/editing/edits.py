"""Applies edits to a store: adds, rewords, retracts, restores and pins memories."""

from collections.abc import Sequence

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.removals import wording_keys
from pam_core.editing.ids import SHORTEST, FreeIds, ShortIds
from pam_core.editing.items import block
from pam_core.editing.life import (
    Decider,
    Reason,
    decider_of,
    is_current,
    is_pinned,
    is_retired,
    is_set_by_hand,
    life_of,
    note,
    status_of,
)
from pam_core.editing.retiring import after, restore, retire
from pam_core.errors import InvalidOption
from pam_core.model import Json
from pam_core.redaction import Redactor
from pam_core.reporting.rules import encodable, quoted
from pam_core.spec.instants import utc_now
from pam_core.spec.integrity import content_hash
from pam_schemas import EXPORTER
from pam_schemas.edits import Edit, Edited


class BadEdit(Exception):
    """Gives the reason, and quotes none of the edit's words."""


def apply_edits(
    bundle: Bundle, edits: Sequence[Edit], redactor: Redactor | None = None, by: Decider = "person"
) -> Edited:
    """Apply all in order, or none."""
    editor, ids = _Editor(bundle, redactor or Redactor(), by), []
    for number, edit in enumerate(edits, 1):
        try:
            ids.append(editor.apply(edit))
        except BadEdit as error:
            name = f"`edits[{number - 1}]`" + (f", for {quoted(edit.id)}" if edit.id else "")
            raise InvalidOption(f"Edit {number} ({name}) {error}. Nothing was changed.") from None
    return Edited(ids, *editor.commit())


class _Editor:
    def __init__(self, bundle: Bundle, redactor: Redactor, by: Decider) -> None:
        self._bundle, self._redactor, self._by = bundle, redactor, by
        self._memories = bundle.store["memories"]
        self._places: dict[str, int] = {}
        self._by_hash: dict[str, str] = {}
        for place, memory in enumerate(self._memories):
            self._places[memory["id"]] = place
            if memory["content_hash"] not in self._by_hash or not is_retired(memory):
                self._by_hash[memory["content_hash"]] = memory["id"]
        self._short, self._free = ShortIds(self._places), FreeIds(self._places)
        self._drafts: dict[str, Json] = {}

    def apply(self, edit: Edit) -> str:
        old = None if edit.id is None else self._named(edit.id)
        if edit.content is not None or old is None:
            memory = self._say(edit, old)
        else:
            memory = old
            if edit.status == "active":
                self._vouch_for(memory, "restored")
            elif edit.status and (status_of(old), decider_of(old)) != ("retracted", self._by):
                retire(memory, self._by, "retracted")
        if edit.pinned and is_retired(memory):
            raise BadEdit("pins a memory that is retired; restore it first")
        if edit.pinned is not None:
            _pin(memory, edit.pinned)
        return str(memory["id"])

    def commit(self) -> tuple[list[str], list[str]]:
        added, retired = list[str](), list[str]()
        for own, memory in self._drafts.items():
            before = self._memories[self._places[own]] if own in self._places else None
            if before is None:
                self._memories.append(memory)
            else:
                self._memories[self._places[own]] = memory
            self._bundle.has_changed |= memory != before
            if is_current(memory) != bool(before and is_current(before)):
                (added if is_current(memory) else retired).append(own)
        return added, retired

    def _named(self, start: str) -> Json:
        if start in self._drafts:  # An earlier edit may have added it.
            return self._drafts[start]
        found = self._short.matches(self._bundle.new_names.get(start, start))
        if len(found) > 1:
            raise BadEdit("has an id with which several memories begin; give more of it")
        if not found:
            raise BadEdit(f"names no memory; give {SHORTEST} characters of its id or more")
        return self._draft(found[0])

    def _draft(self, own: str) -> Json:
        if own not in self._drafts:
            self._drafts[own] = memory = self._memories[self._places[own]]
            if self._by != "person" and is_set_by_hand(memory):
                raise BadEdit("would change a memory that the person set by hand")
        return self._drafts[own]

    def _say(self, edit: Edit, old: Json | None) -> Json:
        """Words that the store has already make that memory current, and no second one."""
        if not (content := self._redactor.redact(encodable(edit.content or "").strip())):
            raise BadEdit("has no words")
        digest = content_hash(content)
        if self._bundle.removals.has_dropped(wording_keys(content)):
            raise BadEdit("has the words of a memory that was dropped for good; word it otherwise")
        if digest not in self._by_hash:
            own = self._by_hash[digest] = self._free.claim((), "memory", digest)
            self._drafts[own] = _new_memory(own, content, old or {})
        is_same = old and old["content_hash"] == digest
        memory = old if old and is_same else self._draft(self._by_hash[digest])
        if edit.type == "custom" and "custom_type" not in memory:
            raise BadEdit("has the type `custom`, which has no name here; choose another")
        wording = {"content": content, "type": edit.type or memory["type"]}
        if memory | wording != memory:
            memory |= wording
            restore(memory, self._by, "reworded" if old else "added")
        if memory["type"] != "custom":
            memory.pop("custom_type", None)
        self._vouch_for(memory, "reworded" if old else "added")
        if old and not is_same and old["temporal"].get("superseded_by") != memory["id"]:
            if is_retired(old):
                raise BadEdit("rewords a memory that is retired; restore it first")
            retire(old, self._by, "reworded", memory["id"])
            _pin(memory, is_pinned(memory) or is_pinned(old))
        return memory

    def _vouch_for(self, memory: Json, reason: Reason) -> None:
        if not (life_of(memory).decision and is_current(memory) and decider_of(memory) == self._by):
            restore(memory, self._by, reason)


def _pin(memory: Json, pinned: bool) -> None:
    if (life := life_of(memory)).pinned != pinned:
        note(memory, pinned=pinned, pinned_at=after(life.pinned_at))


def _new_memory(own: str, content: str, old: Json) -> Json:
    """New words keep the old ones' type, tags, access and project."""
    project = block(block(old, "metadata"), "raw_metadata").get("project")
    if not isinstance(project, dict):  # Grok's is a name, and Claude Code's a private path.
        project = project and old["provenance"]["platform"] == "grok" and {"name": project}
    return {
        "id": own,
        "type": old.get("type", "fact"),
        "status": "active",
        "content": content,
        "content_hash": content_hash(content),
        "tags": [tag for tag in old.get("tags", ()) if tag != "inferred"],
        "temporal": {"created_at": utc_now()},
        "provenance": {"platform": "manual", "extraction_method": "manual", "extractor": EXPORTER},
        **{key: old[key] for key in ("custom_type", "access") if old.get(key)},
        **({"metadata": {"raw_metadata": {"project": project}}} if project else {}),
    }
