"""The memories, relations and embeddings of an input. They stay in scratch space until needed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pam_core.documents.spooled import Items
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog
from pam_core.reporting.rules import JsonPath

if TYPE_CHECKING:
    from pam_core.operations.merge.inputs import MergeInput


@dataclass(eq=False, slots=True)
class LocatedItem:
    """A memory, relation or embedding, and where it stands in its input."""

    source: "MergeInput"
    log: ChangeLog
    field: str
    items: Items
    index: int
    # Its id, or for an embedding that of its memory.
    key: str
    # For a memory: its id in the result, once that is settled.
    merged_id: str = ""

    @property
    def path(self) -> JsonPath:
        return self.source.bundle.path_of(self.field, self.index)

    def read(self) -> Json:
        """Give a copy."""
        fields: Json = self.items[self.index]
        return fields
