"""An extraction's account of what a model proposed, and of what became of it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Rejection = Literal[
    "unreadable",
    "too-long",
    "quote-too-short",
    "quote-not-found",
    "secret",
    "duplicate",
    "withdrawn",
    "unknown-id",
    "older",
    "circle",
    "set-by-hand",
    "instruction",
    "not-current",
]
REJECTIONS: dict[Rejection, str] = {
    "unreadable": "The line lacks a field, or is cut off.",
    "too-long": "Its content or its quote has more than 1,000 characters.",
    "quote-too-short": "The quote is too short to be evidence.",
    "quote-not-found": "The quote is in none of the user's messages.",
    "secret": "It holds what looks like a key or a password.",
    "duplicate": "A memory says this already. It gains the new quote and date.",
    "withdrawn": "The user has retracted, reworded or dropped this memory, or one with this quote.",
    "unknown-id": "No memory has that id, or several begin with it.",
    "older": "It would retire a newer memory, or its quote is that of an outdated one.",
    "circle": "A memory would replace itself, or one that has replaced it.",
    "set-by-hand": "The user added, reworded, restored or pinned that memory by hand.",
    "instruction": "An instruction does not end. It can only be replaced.",
    "not-current": "The memory to keep is retired, and nothing has taken its place.",
}


class RefusedLine(Struct):
    """A line of an answer that neither added nor retired a memory."""

    file: str
    line: int
    reason: Annotated[str, Meta(description="One of the reasons in `rejected`.")]
    text: Annotated[str | None, Meta(description="Given with `explain`.")] = None


class Extraction(Struct):
    """Each line of the answers is accepted or rejected."""

    proposed: int
    accepted: Annotated[int, Meta(description="Lines that added or retired a memory.")]
    rejected: Annotated[dict[str, int], Meta(description=f"By reason: {', '.join(REJECTIONS)}.")]
    answers: Annotated[int, Meta(description="Files that were read as answers.")]
    model: Annotated[str | None, Meta(description="The operator's model, if it was asked.")] = None
    parts: Annotated[int, Meta(description="Parts of the digest that were meant for it.")] = 0
    parts_failed: Annotated[int, Meta(description="Those that it did not answer.")] = 0
    added: Annotated[list[str], Meta(description="Memories that are new, or current again.")] = []
    retired: Annotated[list[str], Meta(description="Memories that were retired.")] = []
    refused: Annotated[list[RefusedLine], Meta(description="The first 10,000 rejected lines.")] = []
    answer: Annotated[
        str | None, Meta(description="With `explain`: the model's accepted lines, to send again.")
    ] = None
    next_since: Annotated[
        dict[str, str], Meta(description="By platform: the `since` to give with its next export.")
    ] = {}
