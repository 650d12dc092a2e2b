"""Takes into a store each proposal that can be traced to the user's own words."""

from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple, get_args

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fingerprints import TextFinder
from pam_core.bundles.removals import content_key, united
from pam_core.documents.lenient_reading import Json
from pam_core.documents.spooled import SpooledList
from pam_core.editing.evidence import Evidence, evidence_of, set_evidence
from pam_core.editing.free_ids import FreeIds
from pam_core.editing.index import entry_for
from pam_core.editing.withdrawing import withdraw
from pam_core.inference.answers import Proposal
from pam_core.inference.locating import Place, UserMessage, locate
from pam_core.redaction import Redactor, has_secret
from pam_core.redaction.spans import SpanSet
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import in_utc
from pam_core.spec.integrity import content_hash
from pam_core.spec.quotes import comparable_quote, is_meaningful
from pam_schemas import EXPORTER
from pam_schemas.documents import MemoryType
from pam_schemas.extraction import Rejection

_TYPES = set(get_args(MemoryType)) - {"custom"}
_LONGEST_TEXT = 1000
# A new quote is compared with so many of those that the memory has from the same message.
_MOST_COMPARED = 20
_FULL_STOPS = ".。"


class Verdict(NamedTuple):
    rejection: Rejection | None
    # The new memory, or the one that a duplicate repeats.
    memory: Json | None = None


class _Quotes:
    """The evidence of one memory, while proposals add to it."""

    def __init__(self, evidence: Iterable[Evidence]) -> None:
        self.evidence: list[Evidence] = []
        self._by_message: dict[tuple[str, ...], dict[str, None]] = {}
        for each in evidence:
            self._by_message.setdefault(each[1:], {})[comparable_quote(each.quote)] = None
            self.evidence.append(each)

    def add(self, new: Evidence) -> None:
        quote, others = comparable_quote(new.quote), self._by_message.setdefault(new[1:], {})
        compared = islice(others, _MOST_COMPARED)
        if quote not in others and not any(quote in other or other in quote for other in compared):
            others[quote] = None
            self.evidence.append(new)


class Verifier:
    def __init__(self, bundle: Bundle, redactor: Redactor) -> None:
        """The bundle has no memory that is marked as not exportable."""
        self.store = bundle.store
        self._bundle = bundle
        self._redactor = redactor or Redactor(bundle.removals.kinds)
        self._withdrawn = united([bundle.removals])
        self._memories: SpooledList = self.store["memories"]
        self._ids = FreeIds(memory["id"] for memory in self._memories)
        self._entries = {entry["id"]: entry for entry in self.store.get("conversations_index", [])}
        # The index of each memory by its words.
        self._by_words: dict[bytes, int] = {}
        for index, memory in enumerate(self._memories):
            self._by_words.setdefault(_key(comparable_quote(memory["content"])), index)
            if memory.get("status") == "retracted":
                withdraw(memory, self._withdrawn)
        quotes = TextFinder(self._withdrawn.quotes)
        self._withdrawn_places = cache(lambda words: SpanSet(quotes.spans(words)))
        self._quotes: dict[int, _Quotes] = {}

    def judge(
        self, proposals: Sequence[Proposal | None], messages: Iterable[UserMessage]
    ) -> list[Verdict]:
        """Give one verdict for each proposal. The messages are read once."""
        faults = list(map(_fault_of, proposals))
        usable = (p for p, fault in zip(proposals, faults, strict=True) if p and not fault)
        places = locate({comparable_quote(proposal.quote) for proposal in usable}, messages)
        outcomes: list[tuple[Rejection | None, int | None]] = []
        for proposal, fault in zip(proposals, faults, strict=True):
            if fault or proposal is None:
                outcomes.append((fault, None))
            elif place := places.get(comparable_quote(proposal.quote)):
                outcomes.append(self._take(proposal, place))
            else:
                outcomes.append(("quote-not-found", None))
        memories = {
            index: self._memories[index] for index in {i for _, i in outcomes} if index is not None
        }
        for index, quotes in self._quotes.items():
            if quotes.evidence != evidence_of(memories[index]):
                set_evidence(memories[index], quotes.evidence)
                self._memories[index], self._bundle.has_changed = memories[index], True
        self._quotes.clear()
        return [Verdict(why, None if index is None else memories[index]) for why, index in outcomes]

    def _take(self, proposal: Proposal, place: Place) -> tuple[Rejection | None, int | None]:
        """Give the reason for refusing it, and the index of the memory that says it."""
        content, (message, start, end) = " ".join(proposal.content.split()), place
        content = self._redactor.redact(content) if self._redactor else content
        bare, words = content.rstrip(_FULL_STOPS), _key(comparable_quote(content))
        keys = [content_key(content_hash(bare + stop)) for stop in ("", *_FULL_STOPS)]
        if (
            self._withdrawn.has_dropped(keys)
            or self._withdrawn_places(message.words).inside(start, end)
            or self._withdrawn.has_old_quote(message.words, start, end)
        ):
            return "withdrawn", None
        evidence = Evidence(" ".join(proposal.quote.split()), message.conversation_id, message.id)
        if (index := self._by_words.get(words)) is None:
            index = self._by_words[words] = len(self._memories)
            self._memories.append(self._new_memory(proposal.type, content, message))
            self._quotes[index] = _Quotes([evidence])
            return None, index
        if index not in self._quotes:
            known = self._memories[index]
            if known.get("status") == "retracted":
                return "withdrawn", None
            if not evidence_of(known) or known.get("status", "active") != "active":
                return "duplicate", index
            self._quotes[index] = _Quotes(evidence_of(known))
        self._quotes[index].add(evidence)
        return "duplicate", index

    def _new_memory(self, kind: str, content: str, message: UserMessage) -> Json:
        digest, kind = content_hash(content), kind.strip().lower()
        memory = {
            "id": self._ids.claim([derived_id("memory", digest)], "inferred", digest),
            "type": kind if kind in _TYPES else "fact",
            "status": "active",
            "content": content,
            "content_hash": digest,
            "tags": ["inferred"],
            "temporal": {"created_at": in_utc(message.created_at) or message.created_at},
            "provenance": {
                "platform": message.platform,
                "conversation_ref": message.conversation_id,
                "message_ref": message.id,
                "extraction_method": "llm_inference",
                "extractor": EXPORTER,
            },
        }
        self._entry_of(message.conversation_id).setdefault("derived_memories", []).append(
            memory["id"]
        )
        return memory

    def _entry_of(self, conversation_id: str) -> Json:
        if conversation_id not in self._entries:
            for path, (head, count, *_) in self._bundle.outlines().items():
                if head["id"] not in self._entries:
                    self._entries[head["id"]] = entry_for(head, path, count)
            self.store["conversations_index"] = list(self._entries.values())
        entry: Json = self._entries[conversation_id]
        return entry


def _key(*texts: str) -> bytes:
    """Stands for texts that would take much memory."""
    return blake2b(repr(texts).encode(), digest_size=15).digest()


def _fault_of(proposal: Proposal | None) -> Rejection | None:
    if proposal is None or not comparable_quote(proposal.content):
        return "unreadable"
    if max(len(proposal.content), len(proposal.quote)) > _LONGEST_TEXT:
        return "too-long"
    if not is_meaningful(comparable_quote(proposal.quote)):
        return "quote-too-short"
    return "secret" if has_secret(proposal.content) or has_secret(proposal.quote) else None
