"""A filter's account of what went, and of what it could not reach."""

from typing import Annotated

from msgspec import Meta, Struct

from pam_schemas.conversion import SkipReason

ConversationsWithDroppedWords = Annotated[
    list[str],
    Meta(description="Ids of conversations in which the user says what a dropped memory said."),
]
MemoriesWithDroppedWords = Annotated[
    list[str], Meta(description="Ids of kept memories whose text holds a dropped memory's text.")
]


class Filter(Struct):
    """Each conversation, memory, relation, embedding and attachment is kept or removed."""

    kept: dict[str, int]
    removed: dict[str, int]
    reasons: Annotated[list[SkipReason], Meta(description="Why each was removed.")]
    redacted: Annotated[
        dict[str, int], Meta(description="Replacements, by the values of `redact` and `words`.")
    ]
    conversations_with_dropped_words: ConversationsWithDroppedWords
    memories_of_removed_conversations: Annotated[
        list[str], Meta(description="Ids of kept memories that came from a removed conversation.")
    ]
    unsearched_attachments: Annotated[
        list[str], Meta(description="Paths of kept files that are not text, such as pictures.")
    ]
    unlinked_attachments: Annotated[
        list[str], Meta(description="Paths of kept files that no conversation refers to.")
    ]
    unknown: Annotated[
        list[str], Meta(description="Values of `drop`, `keep` and `platforms` that name nothing.")
    ]
    word_counts: Annotated[
        list[int], Meta(description="Replacements for each of `redact_words`, in their order.")
    ] = []
    memories_with_dropped_words: MemoriesWithDroppedWords = []
