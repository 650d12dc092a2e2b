"""What a repair or a merge changed."""

from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct

from pam_schemas.filtering import ConversationsWithDroppedWords, MemoriesWithDroppedWords


class Change(Struct, gc=False):
    """One change and its place in the input."""

    code: str
    message: str
    file: str | None = None
    pointer: str = ""


class Repair(Struct):
    """Every change made. What could not be mended stands in the report's errors and warnings."""

    changes: list[Change]
    counts: dict[str, int]


class Overlap(Struct):
    """An input's conversations, or its memories. `only` and `shared` add up to all that it had."""

    only: Annotated[int, Meta(description="No other input had them.")] = 0
    shared: Annotated[int, Meta(description="Another input had them too.")] = 0
    extended: Annotated[
        int, Meta(description="Of the shared: this input added to what the older copies held.")
    ] = 0


class Contribution(Struct):
    """What one input brought to a merge."""

    input: str
    conversations: Overlap
    memories: Overlap
    is_export: Annotated[bool, Meta(description="It is a provider's export, not PAM.")] = False


class Merge(Struct, dict=True):
    """What was combined, and every change that combining needed."""

    inputs: list[str]
    changes: list[Change]
    counts: dict[str, int]
    contributions: Annotated[
        list[Contribution], Meta(description="One for each of `inputs`, oldest first.")
    ] = []
    kept_away: Annotated[
        dict[str, int],
        Meta(description="How many memories and conversations a filter had dropped for good."),
    ] = {}
    kept_away_names: Annotated[
        dict[str, list[str]], Meta(description="With `explain`: how their texts and titles begin.")
    ] = {}
    conversations_with_dropped_words: ConversationsWithDroppedWords = []
    memories_with_dropped_words: MemoriesWithDroppedWords = []
    added: Annotated[
        list[str], Meta(description="The chats and memories that the oldest input lacked.")
    ] = []
    continued: Annotated[list[str], Meta(description="The chats that grew.")] = []
    retired: Annotated[list[str], Meta(description="The memories that are no longer current.")] = []
    restored: Annotated[list[str], Meta(description="The memories that are current again.")] = []
    news: Annotated[dict[str, int], Meta(description="Those lists' counts, by heading.")] = {}

    @cached_property
    def examples(self) -> dict[str, list[str]]:
        """Some titles and words by heading, for a terminal. No stored report holds them."""
        return {}
