"""Holds a store's memories while the lines of answers change them."""

from collections.abc import Iterable
from hashlib import blake2b
from itertools import islice

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.removals import united, wording_key
from pam_core.editing.evidence import Evidence, evidence_of, set_evidence
from pam_core.editing.ids import FreeIds
from pam_core.editing.index import entry_for
from pam_core.editing.life import date_of, is_current, is_retired, note, reason_of, status_of
from pam_core.editing.retiring import restore
from pam_core.editing.withdrawing import withdraw_words
from pam_core.inference.user_words import UserMessage
from pam_core.model import Json
from pam_core.spec.ids import derived_id
from pam_core.spec.instants import epoch_seconds, is_before, utc_now
from pam_core.spec.integrity import content_hash
from pam_core.spec.quotes import comparable_quote, wording
from pam_schemas import EXPORTER

# A new quote is compared with so many of those that the memory has from the same message.
_MOST_COMPARED = 20
# The tag of a memory whose quote is from a chat that we cannot see.
UNVERIFIED = "unverified"


class Ledger:
    def __init__(self, bundle: Bundle) -> None:
        self.withdrawn = united([bundle.removals])
        # The memories that have changed or ended, by each of their quotes and its place.
        self.outdated: dict[tuple[str, ...], str] = {}
        self._bundle, self._memories = bundle, bundle.store["memories"]
        self._indexes: dict[str, int] = {}
        self._by_words: dict[bytes, str] = {}
        for index, memory in enumerate(self._memories):
            self._indexes[memory["id"]] = index
            if (words := _key(memory["content"])) not in self._by_words or not is_retired(memory):
                self._by_words[words] = memory["id"]
            if status_of(memory) == "retracted":
                self.withdrawn.dropped.add(wording_key(memory["content"]))
            if status_of(memory) == "retracted" or reason_of(memory) == "reworded":
                withdraw_words(memory, self.withdrawn)
            elif reason_of(memory) in ("replaced", "ended"):
                for quote, *place in evidence_of(memory):
                    self.outdated[comparable_quote(quote), *place] = memory["id"]
        self._free = FreeIds(self._indexes)
        self._drafts: dict[str, Json] = {}
        self._new_quotes: dict[str, list[Evidence]] = {}
        # For each new memory that an accepted line has: the earliest message that says it.
        self._origins: dict[str, UserMessage] = {}
        # Where a chain of successors led when it was last followed.
        self._shortcuts: dict[tuple[str, bool], str] = {}

    def __getitem__(self, own: str) -> Json:
        if own not in self._drafts:
            self._drafts[own] = self._memories[self._indexes[own]]
        return self._drafts[own]

    def ids(self) -> set[str]:
        return {*self._indexes, *self._drafts}

    def exists(self, own: str) -> bool:
        return own in self._indexes or own in self._origins

    def id_for(self, content: str, typed: Json) -> str:
        """Find the memory with these words, or draft one. A draft is lost unless it is `said`."""
        if (words := _key(content)) not in self._by_words:
            digest = content_hash(content)
            own = self._free.claim([derived_id("memory", digest)], "inferred", digest)
            self._by_words[words] = own
            self._drafts[own] = {"id": own, **typed, "status": "active", "content": content}
            self._drafts[own] |= {"content_hash": digest, "tags": ["inferred"]}
            self._drafts[own] |= {"temporal": {"created_at": ""}, "provenance": {"platform": ""}}
        return self._by_words[words]

    def last(self, own: str, *, of_repeats: bool = False) -> str:
        """Follow its successors to their end, or only as far as they say the same."""
        passed: dict[str, None] = {}
        while own not in passed and is_retired(memory := self[own]):
            following = memory["temporal"].get("superseded_by")
            is_known = following in self._indexes or following in self._drafts
            if not is_known or (of_repeats and reason_of(memory) != "same"):
                break
            passed[own] = None
            own = self._shortcuts.get((own, of_repeats), following)
        self._shortcuts |= {(each, of_repeats): own for each in passed}
        return own

    def restore(self, own: str) -> None:
        restore(self[own], "model")
        self._shortcuts.clear()

    def said(self, own: str, quote: str, message: UserMessage) -> None:
        memory, time = self[own], message.created_at
        if own not in self._indexes:
            first = self._origins.get(own)
            if first is None or is_before(time, first.created_at):
                self._origins[own] = message
        if not message.id:
            memory.setdefault("metadata", {})["said_now"] = quote
        quotes = [Evidence(quote, message.conversation_id, message.id)] if message.id else []
        self.support(own, quotes, time)

    def support(self, own: str, evidence: Iterable[Evidence], time: str | None) -> None:
        memory = self[own]
        self._new_quotes.setdefault(own, []).extend(evidence)
        if time and self.is_newer(time, own):
            memory["temporal"]["updated_at" if date_of(memory) else "created_at"] = time
            note(memory, date_guessed=False)

    def evidence(self, own: str) -> list[Evidence]:
        """A new quote counts unless it holds, or lies in, another from the same message."""
        kept, by_message = evidence_of(self[own]), dict[tuple[str, ...], dict[str, None]]()
        for each in kept:
            by_message.setdefault(each[1:], {})[comparable_quote(each.quote)] = None
        for each in self._new_quotes.get(own, ()):
            quote, others = comparable_quote(each.quote), by_message.setdefault(each[1:], {})
            compared = islice(others, _MOST_COMPARED)
            if quote not in others and not any(quote in q or q in quote for q in compared):
                others[quote] = None
                kept.append(each)
        return kept

    def is_newer(self, time: str, own: str) -> bool:
        return not (known := date_of(self[own])) or is_before(known, time)

    def commit(self) -> tuple[list[str], list[str]]:
        """Give the ids that are new or current again, and those that were retired."""
        for own in self._new_quotes:
            if (evidence := self.evidence(own)) != evidence_of(self[own]):
                set_evidence(self[own], evidence)
        added, retired = self._add_new(), list[str]()
        retired += [own for own in added if is_retired(self[own])]
        for own in sorted(self._drafts.keys() & self._indexes.keys()):
            if (memory := self[own]) != (before := self._memories[self._indexes[own]]):
                self._memories[self._indexes[own]], self._bundle.has_changed = memory, True
                added += [own] if is_current(memory) and not is_current(before) else []
                retired += [own] if is_retired(memory) and not is_retired(before) else []
        return added, retired

    def _add_new(self) -> list[str]:
        store, origins, now = self._bundle.store, self._origins, utc_now()
        entries = {entry["id"]: entry for entry in store.get("conversations_index", [])}
        if {message.conversation_id for message in origins.values()} - {"", *entries}:
            for path, outline in self._bundle.outlines().items():
                entries.setdefault(outline.id, entry_for(outline.head, path, outline.message_count))
            store["conversations_index"] = list(entries.values())
        added = sorted(origins, key=lambda own: (epoch_seconds(origins[own].created_at), own))
        for own in added:
            memory, (platform, chat, message, time, *_) = self[own], origins[own]
            if (latest := date_of(memory)) != time:
                memory["temporal"] |= {"created_at": time, "updated_at": latest}
            memory["provenance"] = {
                "platform": platform,
                **({"conversation_ref": chat, "message_ref": message} if chat else {}),
                "extraction_method": "llm_inference",
                "extracted_at": now,
                "extractor": EXPORTER,
            }
            if chat:
                entries[chat].setdefault("derived_memories", []).append(own)
            else:
                memory["tags"].append(UNVERIFIED)
            self._memories.append(memory)
            self._bundle.has_changed = True
        return added


def _key(content: str) -> bytes:
    """Stand for a memory's words, which would take much memory."""
    return blake2b(wording(content).encode(errors="replace"), digest_size=15).digest()
