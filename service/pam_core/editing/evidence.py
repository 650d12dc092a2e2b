"""Reads and writes the quotes behind an inferred memory.

`metadata.evidence` has one on each line, and `metadata.evidence_sources` says where each stands.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pam_core.editing.items import block, text
from pam_core.model import Json


class Evidence(NamedTuple):
    quote: str
    conversation_ref: str
    message_ref: str


def sources_of(memory: Json) -> list[Json]:
    listed = block(memory, "metadata").get("evidence_sources")
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def evidence_of(memory: Json) -> list[Evidence]:
    """A quote without a source of its own is from the message in the memory's provenance."""
    quotes = text(block(memory, "metadata"), "evidence").split("\n")
    sources = sources_of(memory)
    sources += [memory["provenance"]] * (len(quotes) - len(sources))
    return [
        Evidence(quote, text(source, "conversation_ref"), text(source, "message_ref"))
        for quote, source in zip(quotes, sources, strict=False)
        if quote
    ]


def set_evidence(memory: Json, evidence: Iterable[Evidence]) -> None:
    metadata = memory.setdefault("metadata", {})
    if distinct := list(dict.fromkeys(evidence)):
        metadata["evidence"] = "\n".join(each.quote for each in distinct)
        metadata["evidence_sources"] = [
            {"conversation_ref": each.conversation_ref, "message_ref": each.message_ref}
            for each in distinct
        ]
    else:
        metadata.pop("evidence", None)
        metadata.pop("evidence_sources", None)


def origins_in(memory: Json) -> list[Json]:
    """Give its provenance, and the further places where it was found."""
    listed = block(memory, "metadata").get("origins")
    others = [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []
    return [memory["provenance"], *others]


def forget_conversations(memory: Json, is_gone: Callable[[str], bool]) -> bool:
    """Remove the references to them and the quotes from them, and tell whether there were any."""
    evidence = evidence_of(memory)
    left = [each for each in evidence if not is_gone(each.conversation_ref)]
    if has_lost_quotes := left != evidence:
        set_evidence(memory, left)
    origins = [o for o in origins_in(memory) if is_gone(text(o, "conversation_ref"))]
    for origin in origins:
        del origin["conversation_ref"]
        origin.pop("message_ref", None)
    return has_lost_quotes or bool(origins)
