"""Records what leaving things out did to one bundle, and what it could not do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pam_core.processes import in_main_process
from pam_core.reporting import warnings
from pam_core.reporting.rules import Fault, counted, quoted

DROPPED = "dropped"
_MOST_NAMED = 20


@dataclass(eq=False)
class Omissions:
    # How many things were removed, by kind and reason.
    removed: Counter[tuple[str, str]] = field(default_factory=Counter)
    # The kind, the keys and the redacted text or title of each dropped thing that was met.
    kept_away: list[tuple[str, list[str], str]] = field(default_factory=list)
    # The ids of what was kept, and still says what a dropped memory said.
    conversations_with_dropped_words: list[str] = field(default_factory=list)
    memories_with_dropped_words: list[str] = field(default_factory=list)
    memories_of_removed_conversations: list[str] = field(default_factory=list)
    # The paths of the kept files that could not be searched, and of those that nothing names.
    unsearched: list[str] = field(default_factory=list)
    unlinked: list[str] = field(default_factory=list)

    @in_main_process
    def note_dropped_words(self, conversation_id: str) -> None:
        self.conversations_with_dropped_words.append(conversation_id)

    @in_main_process
    def note_unsearched(self, name: str) -> None:
        self.unsearched.append(name)


def warn_of_dropped_words(conversations: list[str], memories: list[str]) -> Iterator[Fault]:
    places = [
        f"{counted(len(ids), *names)} ({', '.join(map(quoted, ids[:_MOST_NAMED]))})"
        for ids, names in (
            (conversations, ("conversation", "conversations")),
            (memories, ("kept memory", "kept memories")),
        )
        if ids
    ]
    if places:
        message = f"Your own words still say what a dropped memory said, in {' and '.join(places)}."
        yield warnings.DROPPED_WORDS_REMAIN.at(message=message)
