"""The blocks that prose is cut into, and the entries that are made of them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from pam_core.importer_kit.memory_text.wording import (
    is_about_the_list,
    is_category,
    length_of,
    type_named_by,
)
from pam_schemas.documents import MemoryType

Kind = Literal["heading", "bullet", "numbered", "marked", "text", "code"]
Form = Literal["", "emphasis", "symbol", "brackets", "colon", "plain"]
# The levels of headings that are not written with #.
BANNER, TITLE, SUBTITLE = 1, 7, 8


@dataclass(eq=False, slots=True)
class Block:
    text: str
    # "marked" is an entry without a bullet, such as a table's row or a line after a date.
    kind: Kind = "text"
    indent: int = 0
    # Of a heading: 1 to 6 as in Markdown, and more for one that is written another way.
    level: int = 0
    # How a heading without # is written. Those that look alike stand side by side.
    form: Form = ""
    # Whether what stands under it is about someone other than the user.
    about_someone: bool = False
    after_gap: bool = False
    after_rule: bool = False
    # Whether it stood in a code block around a whole answer.
    fenced: bool = False
    # Whether unmarked lines after it belong to it.
    runs_on: bool = False
    # A heading for this block alone, from a column of its row.
    category: str = ""
    # The date passes to the blocks under it.
    created: datetime | None = None
    details: dict[str, Any] = field(default_factory=dict)
    # Why it is no memory, if it is none.
    skipped: str = ""
    children: list["Block"] = field(default_factory=list)

    @property
    def listed(self) -> bool:
        return self.kind in ("bullet", "numbered", "marked")

    def take_details(self, other: "Block") -> None:
        """Take over the date and details of a block whose text is joined to this one's."""
        self.created = self.created or other.created
        for key, value in other.details.items():
            if isinstance(value, list):
                self.details.setdefault(key, []).extend(value)
            else:
                self.details.setdefault(key, value)


def merged(details: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Lists, such as those of evidence, are joined. Of other values the later one holds."""
    lists = {k: v + more[k] for k, v in details.items() if isinstance(v, list) and k in more}
    return details | more | lists


@dataclass(frozen=True)
class Entry:
    """Holds one statement, and the place where it stood."""

    text: str = ""
    # The headings above it, outermost first.
    headings: tuple[str, ...] = ()
    created: datetime | None = None
    details: dict[str, Any] = field(default_factory=dict)
    # Only our own text states a type.
    stated_type: MemoryType | None = None

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""

    def type(self, default: MemoryType = "fact") -> MemoryType:
        """The nearest heading decides. "Projects" outranks "Family tree" under it."""
        named = (h for h in reversed(self.headings) if length_of(h) < 3 or not is_about_the_list(h))
        ranked = sorted(named, key=lambda heading: not is_category(heading))
        kinds = (kind for kind in map(type_named_by, ranked) if kind != "fact")
        return self.stated_type or next(kinds, default)

    @property
    def raw(self) -> dict[str, Any]:
        above = {"heading": self.heading, "outer_headings": list(self.headings[:-1])}
        return {key: value for key, value in (above | self.details).items() if value}
