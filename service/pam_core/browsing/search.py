"""Search in a bundle's chats and memories, for HTTP, the command line and MCP."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from time import gmtime

import msgspec

from pam_core.browsing import passages
from pam_core.browsing.index import ASIDE, Index
from pam_core.browsing.languages import usual_languages
from pam_core.browsing.listing import Listing
from pam_core.browsing.query import Phrase, month_in, terms_of
from pam_core.browsing.ranking import Ranking
from pam_core.browsing.snippets import Snippets
from pam_core.bundles.bundle import with_progress
from pam_core.editing.items import block, text
from pam_core.editing.life import life_of
from pam_core.editing.period import Period
from pam_core.exporter_kit.memories import may_leave
from pam_core.model import Json
from pam_core.spec.instants import Instant
from pam_schemas.contents import Hit, SearchResult
from pam_schemas.options import SearchRequest

_HINT_WEIGHT = 0.3
_DAY_SECONDS = 86_400

# The passages in which all the words were said, the others that hold them all, and the rest.
Tiers = list[set[int]]


class Search:
    def __init__(self, listing: Listing, memories: Iterable[Json] | None = None) -> None:
        """Index the chats, and these memories or else the bundle's own."""
        self._bundle, self._chats = listing.bundle, list(listing.conversation_paths.items())
        self._listing = listing
        self._read_file = partial(passages.file_text, self._bundle)
        # Encoded, with whether each is current. Their entries follow those of the chats.
        self._memories: list[tuple[bytes, bool]] = []
        self._index = Index()
        sizes = {path: listing.conversation_files[path].size for _, path in self._chats}
        for entry in with_progress(self._entry, sizes, "indexing", self._bundle.source):
            self._index.add(entry)
        self.set_memories(self._bundle.items("memories") if memories is None else memories)

    def set_memories(self, memories: Iterable[Json]) -> None:
        while self._memories:
            data, is_current = self._memories.pop()
            self._index.remove_last(passages.memory_entry(msgspec.json.decode(data), is_current))
        for memory in memories:
            self._memories.append((msgspec.json.encode(memory), is_current := _is_current(memory)))
            self._index.add(passages.memory_entry(memory, is_current))

    def search(self, request: SearchRequest, hide: Callable[[str], str] = str) -> SearchResult:
        """`hide` is given each whole text before a snippet is cut from it."""
        ranking, entry_of = Ranking(self._index), self._index.entry_of.__getitem__
        tiers, snippets = self._find(request, ranking)
        tiers = self._without_repeats(self._narrowed(tiers, request))
        counts = Counter(map(entry_of, chain(*tiers)))
        ranked: Iterable[int] = chain.from_iterable(map(ranking.in_order, tiers))
        if request.by == "chat":
            best: dict[int, int] = {}
            ranked = (n for n in ranked if best.setdefault(entry_of(n), n) == n)
        page, hits = list(islice(ranked, request.offset, request.offset + request.limit)), {}
        for entry, some in groupby(sorted(page), entry_of):
            for passage, hit in self._hits(entry, some):
                hit.snippet = snippets.cut(hide(hit.snippet))
                hit.marks, hit.count = snippets.marks(hit.snippet), counts[entry]
                hit.has_all_words = passage not in tiers[-1]
                hits[passage] = hit
        total = len(counts) if request.by == "chat" else counts.total()
        return SearchResult([hits[passage] for passage in page], total)

    def _entry(self, path: str) -> passages.Entry:
        return passages.entry_of(passages.read_conversation(self._listing, path), self._read_file)

    def _find(self, request: SearchRequest, ranking: Ranking) -> tuple[Tiers, Snippets]:
        index, is_exact = self._index, request.match == "all"
        usual = usual_languages(entry.languages for entry in index.entries)
        some, whole, aside = set[int](), set[int](), set[int]()
        forms, required = list[list[Phrase]](), None
        for phrase, kind in terms_of(request.query, is_exact, usual):
            if kind == "word" and len(phrase) == 1:
                is_month = any(phrase[0] in language.months for language in usual)
                found, phrases = index.holding_word(phrase[0], may_guess=not is_month)
            else:
                found, phrases = index.holding([phrase]), [phrase]
            ranking.add(found, _HINT_WEIGHT if kind == "hint" else 1)
            if kind != "hint":
                whole = whole.intersection(found) if forms else set(found)
                aside.update(n for n in whole if found[n] <= ASIDE)
                required = whole if kind == "exact" else required
            some.update(found)
            forms.append(phrases)
        year, month = (None, None) if is_exact else month_in(request.query, usual)
        if year or month:
            ranking.add(dated := self._dated(year, month), 1)
            some.update(dated.keys() & index.starts if year and month else ())
        some = some if required is None else required
        return [whole - aside, whole & aside, some - whole], Snippets(forms)

    def _dated(self, year: int | None, month: int | None) -> dict[int, float]:
        times = self._index.times
        dates = {day: gmtime(day * _DAY_SECONDS)[:2] for day in {t // _DAY_SECONDS for t in times}}
        wanted = {day for day, (y, m) in dates.items() if year in (None, y) and month in (None, m)}
        return {passage: 1 for passage, t in enumerate(times) if t // _DAY_SECONDS in wanted}

    def _narrowed(self, tiers: Tiers, request: SearchRequest) -> Tiers:
        index, period = self._index, Period.between(request.since, request.until)
        if any(period):
            start, end = _seconds(period.start, "-inf"), _seconds(period.end, "inf")
            tiers = [{n for n in tier if start <= index.times[n] <= end} for tier in tiers]
        if platforms := {platform.lower() for platform in request.platforms}:
            tiers = [{n for n in tier if index.entry_at(n).platform in platforms} for tier in tiers]
        return tiers

    def _without_repeats(self, tiers: Tiers) -> Tiers:
        """A title is a hit in its chat's first prompt, unless a message is as good a hit."""
        index, (said, aside, partly) = self._index, tiers
        titles, found = set(index.starts), set[int]()
        for hits in (said | aside, partly):
            found.update(map(index.entry_of.__getitem__, hits - titles))
            for title in hits & titles:
                opening = index.entry_at(title).opening
                repeat = title if index.entry_of[title] in found else title + opening
                for tier in tiers if opening else ():
                    tier.discard(repeat)
        return tiers

    def _hits(self, entry: int, numbers: Iterable[int]) -> Iterator[tuple[int, Hit]]:
        """Each hit has its whole text in place of a snippet."""
        first = self._index.starts[entry]
        if entry >= len(self._chats):
            data, is_current = self._memories[entry - len(self._chats)]
            yield first, _memory_hit(msgspec.json.decode(data), is_current)
            return
        own, path = self._chats[entry]
        chat = passages.read_conversation(self._listing, path)
        title = chat.title or None
        for number in numbers:
            hit = Hit(kind="message", conversation_id=own, title=title, snippet=title or "")
            if position := number - first or self._index.entries[entry].opening:
                message = chat.messages[position - 1]
                hit.message_id, hit.role = message.id or None, message.role or None
                hit.created_at = message.created_at or None
            if number > first:
                hit.snippet = f"{message.text}\n{passages.aside_of(message, self._read_file)}"
            yield number, hit


def _seconds(instant: Instant | None, otherwise: str) -> float:
    if instant is None:
        return float(otherwise)
    return instant.minute * 60 + min(instant.second, 59) + float(f"0.{instant.fraction[:6]}")


def _is_current(memory: Json) -> bool:
    try:
        return any(may_leave([memory], Counter()))
    except (KeyError, AttributeError, TypeError):  # The bundle need not be valid.
        return False


def _memory_hit(memory: Json, is_current: bool) -> Hit:
    created = "" if life_of(memory).date_guessed else text(block(memory, "temporal"), "created_at")
    return Hit(
        kind="memory",
        memory_id=text(memory, "id"),
        title=text(memory, "summary") or None,
        created_at=created or None,
        is_current=is_current,
        snippet=text(memory, "content"),
    )
