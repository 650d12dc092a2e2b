"""Which memories may leave a bundle, and what their types are called."""

from collections import Counter
from collections.abc import Iterable, Iterator

from pam_core.documents.lenient_reading import Json
from pam_core.spec.instants import is_before, utc_now
from pam_schemas.documents import MemoryType

# In the order in which they are shown.
HEADINGS: dict[MemoryType, str] = {
    "instruction": "Instructions",
    "identity": "Identity",
    "preference": "Preferences",
    "goal": "Goals",
    "project": "Projects",
    "relationship": "Relationships",
    "skill": "Skills",
    "environment": "Environment",
    "fact": "Facts",
    "context": "Context",
    "custom": "Other",
}

NOT_YET_VALID = "not yet valid"
NO_LONGER_VALID = "no longer valid"


def may_leave(memories: Iterable[Json], withheld: Counter[str]) -> Iterator[Json]:
    """Those that are exportable and current. The others are counted by reason."""
    now = utc_now()
    for memory in memories:
        if reason := _withheld_because(memory, now):
            withheld[reason] += 1
        else:
            yield memory


def _withheld_because(memory: Json, now: str) -> str | None:
    if not memory.get("access", {}).get("exportable", True):
        return "not exportable"
    # A deprecated memory is still valid, and only counts for less (§7).
    if (status := memory.get("status", "active")) not in ("active", "deprecated"):
        return str(status)
    if is_before(now, memory["temporal"].get("valid_from")):
        return NOT_YET_VALID
    if is_before(memory["temporal"].get("valid_until"), now):
        return NO_LONGER_VALID
    return "blank" if memory["content"].isspace() else None
