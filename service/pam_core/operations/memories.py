"""Memories: a list for the person to read, with the ids by which to edit it."""

from pam_core.editing.ids import ShortIds
from pam_core.editing.life import Reason, date_of, is_current, is_retired, life_of, status_of
from pam_core.editing.withdrawing import is_exportable
from pam_core.model import Json
from pam_core.operations import Task
from pam_core.spec.instants import as_datetime, is_before, utc_now
from pam_schemas.contents import ListedMemory, MemoryListing
from pam_schemas.options import MemoriesOptions

_REASONS: dict[Reason, str] = {
    "reworded": "it was reworded",
    "retracted": "you retracted it, or asked to forget it",
    "replaced": "a newer fact replaces it",
    "same": "another memory says the same",
    "ended": "it has passed",
    "unlisted": "its source no longer holds it",
}


def run(task: Task[MemoriesOptions]) -> MemoryListing:
    ids, now = ShortIds(memory["id"] for memory in task.bundle.memories()), utc_now()
    listed = [
        _listed(memory, ids, now)
        for memory in task.bundle.memories()
        if is_exportable(memory) and (task.options.all or is_current(memory, now))
    ]
    listed.sort(key=lambda m: (m.reason is None, m.pinned, as_datetime(m.date)), reverse=True)
    return MemoryListing(listed)


def _listed(memory: Json, ids: ShortIds, now: str) -> ListedMemory:
    life, status, temporal = life_of(memory), status_of(memory), memory["temporal"]
    listed = ListedMemory(
        id=memory["id"],
        short_id=ids.short(memory["id"]),
        date=date_of(memory),
        type=memory["type"],
        content=memory["content"],
        status=status,
        pinned=life.pinned,
    )
    if is_retired(memory) and life.decision and life.decision.status == status:
        listed.reason, listed.retired_at = _REASONS.get(life.decision.reason), life.decision.at
    if not is_current(memory, now) and not listed.reason:
        when = "not yet" if is_before(now, temporal.get("valid_from")) else "no longer"
        listed.reason = "no reason was recorded" if is_retired(memory) else f"it is {when} valid"
    if successor := temporal.get("superseded_by"):
        listed.superseded_by = ids.short(successor)
    return listed
