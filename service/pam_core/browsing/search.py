"""Search in a bundle's chats and memories, for HTTP, the command line and MCP."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import compress, count, groupby, islice, pairwise
from time import gmtime

import msgspec

from pam_core.browsing import passages
from pam_core.browsing.index import Index
from pam_core.browsing.languages import usual_languages
from pam_core.browsing.listing import Listing
from pam_core.browsing.query import Phrase, month_in, terms_of
from pam_core.browsing.ranking import HELD, PARTLY, Ranking
from pam_core.browsing.snippets import Snippets
from pam_core.bundles.bundle import with_progress
from pam_core.editing.items import block, text
from pam_core.editing.life import life_of
from pam_core.exporter_kit.memories import may_leave
from pam_core.model import Json
from pam_core.sources.scratch import Scratch
from pam_core.spec.instants import Instant, Period
from pam_schemas.contents import Hit, SearchResult
from pam_schemas.options import SearchRequest

_HINT_WEIGHT = 0.3
_DAY_SECONDS = 86_400


class Search:
    def __init__(self, listing: Listing, memories: Iterable[Json] | None = None) -> None:
        """Index the chats, and these memories or else the bundle's own."""
        bundle, paths = listing.bundle, listing.conversation_paths
        self._listing, self._chats = listing, list(paths)
        self._read_file = partial(passages.file_text, bundle)
        # Encoded, with whether each is current. Their entries follow those of the chats.
        self._memories: list[tuple[bytes, bool]] = []
        # It has scratch space of its own, since MCP builds it while other threads use the bundle.
        self._index = Index(Scratch(bundle.source.runtime.scratch_dir))
        sizes = {path: listing.conversation_files[path].size for path in paths.values()}
        for entry in with_progress(self._entry, sizes, "indexing", bundle.source):
            self._index.add(entry)
        self._index.stop_spilling()
        self.set_memories(bundle.items("memories") if memories is None else memories)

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
        self._narrow(tiers, request)
        self._drop_repeats(tiers)
        counts = [end - at - tiers.count(0, at, end) for at, end in pairwise(self._index.starts)]
        ranked = ranking.in_order(tiers)
        if request.by == "chat":
            best: dict[int, int] = {}
            ranked = (n for n in ranked if best.setdefault(entry_of(n), n) == n)
        page, hits = list(islice(ranked, request.offset, request.offset + request.limit)), {}
        for entry, some in groupby(sorted(page), entry_of):
            for passage, hit in self._hits(entry, some):
                hit.snippet = snippets.cut(hide(hit.snippet))
                hit.marks, hit.count = snippets.marks(hit.snippet), counts[entry]
                hit.has_all_words = tiers[passage] >= HELD
                hits[passage] = hit
        total = sum(map(bool, counts) if request.by == "chat" else counts)
        return SearchResult([hits[passage] for passage in page], total)

    def _entry(self, path: str) -> passages.Entry:
        return passages.entry_of(passages.read_conversation(self._listing, path), self._read_file)

    def _find(self, request: SearchRequest, ranking: Ranking) -> tuple[bytearray, Snippets]:
        index, is_exact, size = self._index, request.match == "all", len(self._index.lengths)
        usual = usual_languages(entry.languages for entry in index.entries)
        # Each number stands for the tiers of all passages, so that one operation combines them.
        some, whole, required = 0, -1, -1
        forms = list[list[Phrase]]()
        for phrase, kind in terms_of(request.query, is_exact, usual):
            if kind == "word" and len(phrase) == 1:
                is_month = any(phrase[0] in language.months for language in usual)
                found, phrases = index.holding_word(phrase[0], may_guess=not is_month)
            else:
                found, phrases = index.holding([phrase]), [phrase]
            some |= (own := ranking.add(found, _HINT_WEIGHT if kind == "hint" else 1))
            whole &= -1 if kind == "hint" else own
            required &= own if kind == "exact" else -1
            forms.append(phrases)
        year, month = (None, None) if is_exact else month_in(request.query, usual)
        ranking.add(dated := self._dated(year, month) if year or month else bytearray(), 1)
        some &= required & int.from_bytes(bytes([PARTLY]) * size)
        tiers = bytearray((max(whole, 0) | some).to_bytes(size))
        # A month of a year finds the chats that began then, unless a phrase must occur.
        for title in index.starts[:-1] if year and month and required < 0 else ():
            tiers[title] |= PARTLY if dated[title] else 0
        return tiers, Snippets(forms)

    def _dated(self, year: int | None, month: int | None) -> bytearray:
        """Give the passages of that time, as `Index.holding` does."""

        @cache
        def count_on(day: float) -> int:
            its_year, its_month = gmtime(day * _DAY_SECONDS)[:2]
            return 100 * (year in (None, its_year) and month in (None, its_month))

        return bytearray(count_on(time // _DAY_SECONDS) for time in self._index.times)

    def _narrow(self, tiers: bytearray, request: SearchRequest) -> None:
        index, period = self._index, Period.between(request.since, request.until)
        start, end = _seconds(period.start, "-inf"), _seconds(period.end, "inf")
        platforms = {platform.lower() for platform in request.platforms}
        for n in compress(count(), tiers) if platforms or any(period) else ():
            is_elsewhere = platforms and index.entry_at(n).platform not in platforms
            if is_elsewhere or not start <= index.times[n] <= end:
                tiers[n] = 0

    def _drop_repeats(self, tiers: bytearray) -> None:
        """A title is a hit in its chat's first prompt, unless a message is as good a hit."""
        for title, end in pairwise(self._index.starts):
            if tiers[title] and (opening := self._index.entry_at(title).opening):
                is_matched = max(tiers[title + 1 : end]) >= min(tiers[title], HELD)
                tiers[title if is_matched else title + opening] = 0

    def _hits(self, entry: int, numbers: Iterable[int]) -> Iterator[tuple[int, Hit]]:
        """Give each hit with its whole text in place of a snippet."""
        first = self._index.starts[entry]
        if entry >= len(self._chats):
            data, is_current = self._memories[entry - len(self._chats)]
            yield first, _memory_hit(msgspec.json.decode(data), is_current)
            return
        own = self._chats[entry]
        chat = passages.read_conversation(self._listing, self._listing.conversation_paths[own])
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
