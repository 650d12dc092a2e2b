"""What becomes of a memory when the one that superseded it is gone."""

from msgspec.structs import replace

from pam_core.editing.life import life_of, note
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath


def drop_successor(memory: Json, path: JsonPath, log: ChangeLog) -> None:
    """The memory that replaced this one is gone. That does not make this one true again."""
    del memory["temporal"]["superseded_by"]
    message = "The memory that superseded this one is not in the store."
    log.add("reference-removed", message, *path, "temporal", "superseded_by")
    if memory.get("status") == "superseded":
        memory["status"] = "archived"
        if (decision := life_of(memory).decision) and decision.status == "superseded":
            note(memory, decision=replace(decision, status="archived"))
        log.add(
            "status-changed", "The memory has no successor, so it is archived.", *path, "status"
        )
