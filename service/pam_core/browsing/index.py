"""Tells which passages hold which words, with SQLite's FTS5."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cache
from string import ascii_lowercase

import msgspec

from pam_core.browsing.database import open_database
from pam_core.browsing.folding import indexed
from pam_core.browsing.languages import ENGLISH, LANGUAGES
from pam_core.browsing.passages import Entry
from pam_core.browsing.query import Phrase
from pam_core.sources.scratch import Scratch

# It holds no text. Passage n has what was said in row 2n, and its aside in row 2n + 1.
_SCHEMA = """
CREATE VIRTUAL TABLE texts USING fts5(words, content='', columnsize=0, tokenize='ascii');
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(texts, row);
-- Few large segments, which are never merged, take a third less time to write.
INSERT INTO texts(texts, rank) VALUES ('hashsize', 8000000),
    ('pgsz', 4000), ('automerge', 0), ('crisismerge', 200);
"""
_CHANGE = "INSERT INTO texts(texts, rowid, words) VALUES (?, ?, ?)"
_ROWS = "SELECT json_group_array(rowid) FROM texts WHERE texts MATCH ?"
# Words with digits are left out, or a hidden key could be found out letter by letter.
_STARTING = """SELECT term FROM vocabulary
WHERE term BETWEEN ?1 AND ?1 || char(0x10ffff) AND term NOT GLOB '*[0-9]*'"""
_KNOWN = "SELECT term FROM vocabulary WHERE term IN (SELECT value FROM json_each(?))"

# What a word counts in an aside, in another form, and as a guess at what was meant.
ASIDE, _OTHER_FORM, _GUESS = 0.3, 0.9, 0.5
_LONGEST_WORD, _MOST_GUESSES = 30, 50


class Index:
    """Entries and passages are known by their numbers, in the order in which they were added."""

    def __init__(self, scratch: Scratch) -> None:
        # For each entry. `starts` has the number of its first passage, and one more at the end.
        self.entries: list[Entry] = []
        self.starts, self.entry_lengths = array("i", [0]), array("f")
        # For each passage.
        self.entry_of, self.lengths, self.times = array("i"), array("i"), array("d")
        # Without their passages most entries are equal, so each is kept once.
        self._alike: dict[Entry, Entry] = {}
        self._system_lines: set[int] = set()
        self._database = open_database(scratch)
        self._database.execute(_SCHEMA)

    def add(self, entry: Entry) -> None:
        self._database.executemany(_CHANGE, self._rows(None, entry))
        self.entry_of.extend([len(self.entries)] * len(entry.passages))
        self.lengths.extend(len(passage.said or passage.aside) for passage in entry.passages)
        self.times.extend(passage.time for passage in entry.passages)
        about = entry._replace(passages=())
        self.entries.append(self._alike.setdefault(about, about))
        self.starts.append(len(self.lengths))
        self.entry_lengths.append(sum(len(p.said) + ASIDE * len(p.aside) for p in entry.passages))

    def stop_spilling(self) -> None:
        """Keep later changes in memory, so that a full disk cannot spoil a finished index."""
        self._database.cache_flush()
        self._database.pragma("cache_spill", 1 << 30)  # In a transaction, OFF has no effect.

    def remove_last(self, entry: Entry) -> None:
        """FTS5 needs the words again, to forget them."""
        del self.entries[-1], self.starts[-1], self.entry_lengths[-1]
        for values in (self.entry_of, self.lengths, self.times):
            del values[self.starts[-1] :]
        self._database.executemany(_CHANGE, self._rows("delete", entry))

    def entry_at(self, passage: int) -> Entry:
        return self.entries[self.entry_of[passage]]

    def holding(self, phrases: Iterable[Phrase], weight: float = 1) -> bytearray:
        """Give for each passage what the phrases count there, in hundredths."""
        found = bytearray(len(self.lengths))
        self._raise(found, phrases, weight, None)
        return found

    def holding_word(self, word: str, may_guess: bool) -> tuple[bytearray, list[Phrase]]:
        """Give what `holding` gives for the word in all its forms, and those forms."""
        found, forms = self.holding([(word,)]), list[Phrase]([(word,)])
        if len(word) > _LONGEST_WORD or any(map(str.isdigit, word)):  # It is a number or a code.
            return found, forms
        starting_with, codes_of = cache(self._starting_with), defaultdict[str, set[str]](set)
        for language in LANGUAGES:
            for form in set(language.forms(word, starting_with)) - {word}:
                codes_of[form].add(language.code)
        # "Cara" is a form of "car" in Portuguese alone.
        forms += [(f,) for f in codes_of if self._raise(found, [(f,)], _OTHER_FORM, codes_of[f])]
        if found.count(0) < len(found) or not may_guess:
            return found, forms
        longer = sorted(starting_with(word), key=len) if len(word) > 2 else []
        forms = [(guess,) for guess in [*codes_of, *self._near(word), *longer][:_MOST_GUESSES]]
        return self.holding(forms, _GUESS), forms

    def _raise(
        self, found: bytearray, phrases: Iterable[Phrase], weight: float, codes: Set[str] | None
    ) -> bool:
        """Raise the counts where a phrase stands in one of these languages. Tell if any does."""
        # Folded words hold no quotation mark, so nothing in them is syntax.
        match = " OR ".join(f'"{indexed(" ".join(phrase))}"' for phrase in phrases) or '""'
        rows = msgspec.json.decode(self._database.execute(_ROWS, (match,)).get)
        if codes and ENGLISH.code not in codes:  # Every entry counts as English.
            rows = [row for row in rows if codes & self.entry_at(row >> 1).languages]
        counts = round(100 * weight), round(100 * weight * ASIDE)
        for row in rows:
            if found[row >> 1] < counts[row & 1]:
                found[row >> 1] = counts[row & 1]
        return bool(rows)

    def _starting_with(self, start: str) -> list[str]:
        return [word for (word,) in self._database.execute(_STARTING, (start,))]

    def _near(self, word: str) -> list[str]:
        """Give the known words that are one slip of the finger away, or add a model's number."""
        block = range(ord(max(word)) & ~127, (ord(max(word)) | 127) + 1)
        letters = ascii_lowercase if word.isascii() else list(map(chr, block))
        cuts = [(word[:n], word[n:]) for n in range(len(word) + 1)] if len(word) > 3 else []
        edits = {a + b[1::-1] + b[2:] for a, b in cuts} | {f"{word}{n}" for n in range(100)}
        edits |= {a + letter + b for a, b in cuts for letter in letters}
        if len(word) > 4:  # With another letter, a shorter word is simply another word.
            edits |= {a + letter + b[1:] for a, b in cuts for letter in ["", *letters]}
        known = self._database.execute(_KNOWN, (msgspec.json.encode(edits).decode(),))
        return sorted(word for (word,) in known)

    def _rows(self, command: str | None, entry: Entry) -> Iterator[tuple[object, ...]]:
        for number, (said, aside, _, is_system) in enumerate(entry.passages, self.starts[-1]):
            if is_system:  # A provider puts the same lines into every chat, and one find will do.
                lines = [line for line in aside.split("\n") if hash(line) not in self._system_lines]
                self._system_lines.update(map(hash, lines))
                aside = "\n".join(lines)
            rows = ((2 * number, said), (2 * number + 1, aside))
            yield from ((command, row, words) for row, words in rows if words)
