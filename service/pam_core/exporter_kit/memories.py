"""Decides which memories may leave a bundle, and writes their types, projects and dates."""

from collections import Counter
from collections.abc import Iterable, Iterator

from pam_core.editing.items import block, text
from pam_core.editing.life import date_of, is_retired
from pam_core.model import Json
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

FROM_BEFORE = "This is what my earlier assistants knew about me."
NOT_YET_VALID = "not yet valid"
NO_LONGER_VALID = "no longer valid"


def may_leave(memories: Iterable[Json], withheld: Counter[str]) -> Iterator[Json]:
    """Give the memories that are exportable and current, and count the others by reason."""
    now = utc_now()
    for memory in memories:
        if reason := _withheld_because(memory, now):
            withheld[reason] += 1
        else:
            yield memory


def _withheld_because(memory: Json, now: str) -> str | None:
    if not memory.get("access", {}).get("exportable", True):
        return "not exportable"
    if is_retired(memory):
        return str(memory["status"])
    if is_before(now, memory["temporal"].get("valid_from")):
        return NOT_YET_VALID
    if is_before(memory["temporal"].get("valid_until"), now):
        return NO_LONGER_VALID
    return "blank" if memory["content"].isspace() else None


def day_of(memory: Json) -> str | None:
    """Give the day on which it was last said, unless that is a guess."""
    return (date_of(memory) or "")[:10] or None


def with_project(memory: Json) -> str:
    """Without its project's name, an instruction for one project would read as one for all."""
    source = block(block(memory, "metadata"), "raw_metadata")
    # Claude's projects are objects and Grok's are names. Claude Code's are paths, and stay private.
    is_grok = memory["provenance"]["platform"] == "grok"
    written = text(source, "project") if is_grok else text(block(source, "project"), "name")
    name = " ".join(written.split())
    content: str = memory["content"]
    return f'In the project "{name}": {content}' if name else content
