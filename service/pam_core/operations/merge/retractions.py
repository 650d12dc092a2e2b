"""Keeps a retracted memory from coming back in another spelling, as in a pasted list."""

from pam_core.documents.spooled import SpooledList
from pam_core.editing.forgetting import forget
from pam_core.editing.life import is_retired, is_set_by_hand, life_of, status_of
from pam_core.editing.retiring import retire
from pam_core.operations.merge.memories import Group
from pam_core.spec.quotes import wording


def retract_other_spellings(groups: list[Group], memories: SpooledList) -> None:
    disowned = {
        wording(memory["content"]): (life_of(memory), groups[index].newest.source)
        for index, data in enumerate(memories.encoded)
        if b'"retracted"' in data or b'"forgotten"' in data
        if status_of(memory := memories[index]) == "retracted" or life_of(memory).forgotten
    }
    for index, memory in enumerate(memories) if disowned else ():
        found = disowned.get(wording(memory["content"]))
        if not found or is_retired(memory) or is_set_by_hand(memory):
            continue
        life, source = found
        if life.forgotten:
            forget(memory, life.forgotten)
        # Whoever had both and retracted one may have meant only to remove a repeat.
        elif life.decision and all(item.source is not source for item in groups[index].occurrences):
            retire(memory, life.decision.by, "retracted", at=life.decision.at)
        memories[index] = memory
