"""Encodes, checks and deflates a conversation, which is all that writing it needs.

A very long one is never whole as JSON or as plain objects, since each is as large as itself.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from pam_core.documents.reading import Batch, Document
from pam_core.errors import InvalidInput
from pam_core.model.conversation import Conversation, to_json
from pam_core.reporting.findings import Findings
from pam_core.runtime import Runtime
from pam_core.sources.deflated import Deflated, deflate
from pam_core.validation.facts import ConversationFacts
from pam_core.validation.pipeline import check_decoded

_MESSAGES_AT_A_TIME = 2000

# The schema allows any object as `raw_metadata`, so an empty one stands in for it.
_for_the_schema = partial(msgspec.to_builtins, enc_hook=lambda raw_metadata: {})


class Encoded(NamedTuple):
    file: Deflated
    facts: ConversationFacts


def encode(
    conversation: Conversation, runtime: Runtime, pieces: Iterable[bytes] | None = None
) -> Encoded:
    """A caller that needs the `json_pieces` itself may pass them on."""
    facts, faults = check_decoded(_document(conversation), runtime)
    if not (isinstance(facts, ConversationFacts) and facts.outline):
        findings = Findings()
        findings.extend(faults)
        report = findings.report("conversation", facts.summary)
        raise InvalidInput("A conversation would not be valid in the result.", report)
    return Encoded(deflate(pieces or json_pieces(conversation)), facts)


def json_pieces(conversation: Conversation) -> Iterator[bytes]:
    messages, opening = conversation.messages, b'"messages":['
    if len(messages) <= _MESSAGES_AT_A_TIME:
        yield to_json(conversation)
        return
    before, _, after = to_json(replace(conversation, messages=[])).partition(opening)
    for start in range(0, len(messages), _MESSAGES_AT_A_TIME):
        items = to_json(messages[start : start + _MESSAGES_AT_A_TIME])[1:-1]
        yield (b"," if start else before + opening) + items
    yield after


def _document(conversation: Conversation) -> Document:
    head: dict[str, Any] = _for_the_schema(replace(conversation, messages=[]))
    if "subagent" in conversation.tags:
        head["raw_metadata"] = conversation.metadata()
    # The participants are few, and so are checked with the head.
    tags, messages = head.pop("tags", None), conversation.messages

    def batches() -> Iterator[Batch]:
        yield from [Batch("tags", 0, tags)] if tags else ()
        for start in range(0, len(messages), _MESSAGES_AT_A_TIME):
            items = _for_the_schema(messages[start : start + _MESSAGES_AT_A_TIME])
            yield Batch("messages", start, items)

    return Document(head, batches)
