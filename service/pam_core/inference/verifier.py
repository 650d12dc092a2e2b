"""Checks each line of an answer against the user's own words and the dates, and applies it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, get_args

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fingerprints import TextFinder
from pam_core.bundles.removals import wording_keys
from pam_core.editing.ids import ShortIds
from pam_core.editing.life import (
    Reason,
    date_of,
    is_current,
    is_retired,
    is_set_by_hand,
    life_of,
    status_of,
)
from pam_core.editing.retiring import retire
from pam_core.inference.answers import Claim, Proposal, Retirement
from pam_core.inference.ledger import Ledger
from pam_core.inference.user_words import Place, UserMessage, locate
from pam_core.model import Json
from pam_core.redaction import SECRETS, Redactor
from pam_core.redaction.spans import SpanSet
from pam_core.spec.instants import is_before
from pam_core.spec.quotes import comparable_quote, is_meaningful
from pam_schemas.documents import MemoryType
from pam_schemas.extraction import Rejection

_LONGEST_TEXT = 1000
# In the comparable form.
_STATEMENT = re.compile(r"\bi(?:'m| (\w{1,30})) (.{1,200}?)(?=[,.;!?]| and | but |$)")
_IRREGULAR = {None: "is", "am": "is", "have": "has"}


class Judged(NamedTuple):
    # For each claim: why it was refused, or None.
    rejections: list[Rejection | None]
    # By a proposal's number: the memory that says it.
    memories: dict[int, str]
    added: list[str]
    retired: list[str]


class _Refused(Exception):
    def __init__(self, reason: Rejection) -> None:
        self.reason = reason


def judge(
    bundle: Bundle, redactor: Redactor, claims: Sequence[Claim], messages: Iterable[UserMessage]
) -> Judged:
    """Apply the claims that pass, in an order of our own, so that theirs does not matter.

    The bundle has no memory that is marked as not exportable. The messages are read once.
    """
    verifier, rejections = _Verifier(bundle, redactor), list(map(_fault_of, claims))
    proposals = {
        n: c for n, c in enumerate(claims) if isinstance(c, Proposal) and not rejections[n]
    }
    quotes = {n: comparable_quote(proposal.quote) for n, proposal in proposals.items()}
    places = locate(set(quotes.values()), messages)
    for n, quote in quotes.items():
        if quote not in places:
            rejections[n] = "quote-not-found" if is_meaningful(quote) else "quote-too-short"
        elif verifier.is_withdrawn(proposals[n], places[quote]):
            rejections[n] = "withdrawn"
    # The newest come first, so that a fact which was said again cannot fall to an older line.
    newest_first = sorted(
        (n for n in proposals if not rejections[n]),
        key=lambda n: (-places[quotes[n]][-1].seconds, proposals[n]),
    )
    memories = verifier.draft({n: proposals[n] for n in newest_first})
    for n in newest_first:
        try:
            rejections[n] = verifier.propose(memories[n], proposals[n], places[quotes[n]])
        except _Refused as refusal:
            rejections[n] = refusal.reason
    retirements = sorted((c, n) for n, c in enumerate(claims) if isinstance(c, Retirement))
    oldest = places[quotes[newest_first[-1]]][-1].message.created_at if newest_first else None
    for reason in ("same", "replaced", "ended"):
        for claim, n in (each for each in retirements if each[0].reason == reason):
            try:
                verifier.retire(claim, oldest)
            except _Refused as refusal:
                rejections[n] = refusal.reason
        verifier.pass_on_evidence()
    memories = {n: verifier.ledger.last(own, of_repeats=True) for n, own in memories.items()}
    return Judged(rejections, memories, *verifier.ledger.commit())


class _Verifier:
    def __init__(self, bundle: Bundle, redactor: Redactor) -> None:
        self.ledger = Ledger(bundle)
        self._new_names = bundle.new_names
        self._redactor = redactor
        quotes = TextFinder(self.ledger.withdrawn.quotes)
        self._withdrawn_places = cache(lambda words: SpanSet(quotes.spans(words)))
        self._repeats: list[str] = []

    def is_withdrawn(self, proposal: Proposal, places: list[Place]) -> bool:
        withdrawn, keys = self.ledger.withdrawn, wording_keys(self._tidy(proposal.content))
        return withdrawn.has_dropped(keys) or any(
            self._withdrawn_places(message.words).inside(start, end)
            or withdrawn.has_old_quote(message.words, start, end)
            or withdrawn.has_dropped(_keys_of_statements(message.words, start, end))
            for _, message, start, end in places
        )

    def draft(self, proposals: dict[int, Proposal]) -> dict[int, str]:
        """Give each its memory's id first, since a line may name what another line adds."""
        memories = {}
        for number, (kind, content, _, _, name) in proposals.items():
            kind = kind.strip().lower()
            typed = {"type": kind if kind in get_args(MemoryType) else "fact"}
            typed |= {"custom_type": self._tidy(name) or "other"} if kind == "custom" else {}
            memories[number] = self.ledger.id_for(self._tidy(content), typed)
        self._short = ShortIds(self.ledger.ids())
        return memories

    def propose(self, named: str, proposal: Proposal, places: list[Place]) -> Rejection | None:
        ledger, time = self.ledger, (said := places[-1].message).created_at
        memory = ledger[own := ledger.last(named, of_repeats=True)]
        if status_of(memory) == "retracted":
            raise _Refused("withdrawn")
        if is_retired(memory) and is_set_by_hand(memory):
            raise _Refused("set-by-hand")
        is_new, returns = not ledger.exists(own), self._returns(own, time)
        told = ledger.outdated.get(
            (comparable_quote(proposal.quote), said.conversation_id, said.id)
        )
        if told and is_retired(ledger[told]):
            raise _Refused("older" if is_new else "duplicate")
        last = own if returns else ledger.last(own)
        outdated = self._to_retire(map(self._speaker, proposal.replaces), {own, last}, time)
        if returns:
            ledger.restore(own)
        self._replace(outdated, own)
        # A memory that was not inferred in these words takes a quote only for its newer date.
        takes_all = own == named and "inferred" in memory.get("tags", ())
        for _, message, *_ in places:
            if takes_all or ledger.is_newer(message.created_at, own):
                ledger.said(own, " ".join(proposal.quote.split()), message)
        return None if is_new or returns or outdated else "duplicate"

    def retire(self, claim: Retirement, oldest: str | None) -> None:
        """`oldest` is the time of the oldest quote that came with the claim."""
        ledger, (reason, keep, starts) = self.ledger, claim
        keeper = keep and self._speaker(keep)
        # Two memories that each cover a third need not say the same as one another.
        ids = list(map(self._named if reason == "same" else self._speaker, starts))
        if not all(map(ledger.exists, filter(None, [keeper, *ids]))):
            raise _Refused("unknown-id")
        if reason == "ended" and any(ledger[own]["type"] == "instruction" for own in ids):
            raise _Refused("instruction")
        # Such a line has no date. Among old answers, it may be from before the fact came back.
        returned = [own for own in ids if _has_returned(ledger[own])] if reason == "ended" else []
        if oldest and not all(ledger.is_newer(oldest, own) for own in returned):
            raise _Refused("older")
        last = keeper and ledger.last(keeper)
        # A repeat of an outdated memory may be newer than what replaced that one.
        judged_by = keeper if reason == "replaced" else last if last != keeper else ""
        time = _last_known(ledger[judged_by]) if judged_by else None
        if not (ids := self._to_retire(ids, {keeper, last}, time)):
            raise _Refused("duplicate")
        self._replace(ids, keeper, reason)
        self._repeats += ids if reason == "same" else []

    def pass_on_evidence(self) -> None:
        for own in self._repeats:
            keeper = self.ledger.last(own, of_repeats=True)
            self.ledger.support(keeper, self.ledger.evidence(own), date_of(self.ledger[own]))
        self._repeats.clear()

    def _returns(self, own: str, time: str) -> bool:
        """A retired fact is true again if it was said after all that stood against it."""
        memory = self.ledger[own]
        if is_current(memory) or is_set_by_hand(memory) or not self.ledger.exists(own):
            return False
        decision, last = life_of(memory).decision, self.ledger.last(own)
        end = memory["temporal"].get("valid_until")
        bounds = list(filter(None, [date_of(memory), date_of(self.ledger[last]), end]))
        if decision and (decision.by == "provider" or not bounds):
            bounds.append(decision.at.isoformat())
        has_cause = decision or end or last != own
        return bool(has_cause and bounds) and all(is_before(bound, time) for bound in bounds)

    def _to_retire(self, ids: Iterable[str], successors: set[str], time: str | None) -> list[str]:
        """Give those that are not retired yet. `time` is the date of what takes their place."""
        memories = {own: self.ledger[own] for own in ids}
        if not successors.isdisjoint(memories):
            raise _Refused("circle")
        standing = [own for own, memory in memories.items() if not is_retired(memory)]
        if any(is_set_by_hand(memories[own]) for own in standing):
            raise _Refused("set-by-hand")
        if any(is_before(time, date_of(memory)) for memory in memories.values()):
            raise _Refused("older")
        return standing

    def _replace(self, ids: list[str], keeper: str, reason: Reason = "replaced") -> None:
        if ids and keeper and not is_current(self.ledger[self.ledger.last(keeper)]):
            raise _Refused("not-current")
        for own in ids:
            retire(self.ledger[own], "model", reason, keeper or None)

    def _named(self, start: str) -> str:
        if (own := self._short.resolve(self._new_names.get(start, start))) is None:
            raise _Refused("unknown-id")
        return own

    def _speaker(self, start: str) -> str:
        """Give the memory with this id, or the one that now says the same in its place."""
        return self.ledger.last(self._named(start), of_repeats=True)

    def _tidy(self, words: str) -> str:
        return self._redactor.redact(" ".join(words.split()))


def _keys_of_statements(words: str, start: int, end: int) -> Iterator[str]:
    """A provider's memory has no quote, but "Works as a nurse" came from "I work as a nurse"."""
    for found in _STATEMENT.finditer(words, max(0, start - 240), end + 240):
        if found.start() < end and start < found.end():
            yield from wording_keys(f"{_IRREGULAR.get(found[1], f'{found[1]}s')} {found[2]}")


def _has_returned(memory: Json) -> bool:
    decision = life_of(memory).decision
    return bool(decision and (decision.by, decision.reason) == ("model", "restored"))


def _last_known(memory: Json) -> str | None:
    """A memory without a date is no newer than the last snapshot that held it."""
    seen = [each.seen for each in life_of(memory).sightings if each.seen]
    return date_of(memory) or (max(seen).isoformat() if seen else None)


def _fault_of(claim: Claim) -> Rejection | None:
    if isinstance(claim, Retirement):
        return None
    if claim is None or not comparable_quote(claim.content):
        return "unreadable"
    texts = claim.content, claim.quote, claim.custom_type
    if max(map(len, texts)) > _LONGEST_TEXT:
        return "too-long"
    return "secret" if any(map(SECRETS.finds, filter(None, texts))) else None
