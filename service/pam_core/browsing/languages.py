"""Tells the languages of a text, and which words are forms of one word in them."""

import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from importlib.resources import files
from os.path import commonprefix

from Stemmer import Stemmer

from pam_core.browsing.folding import fold, words_in

_SHORTEST_STEM = 3


class Language:
    """Holds one table of languages.toml. Every word that it takes or gives is folded."""

    def __init__(self, code: str, facts: dict[str, str]) -> None:
        self.code = code
        self.common = frozenset(words_in(facts["common"]))
        self._stemmer = Stemmer(facts["stemmer"], 0) if "stemmer" in facts else None
        self._endings = {fold(ending): ending for ending in facts.get("endings", "").split()}
        self._beginnings = [*facts.get("beginnings", "").split(), ""]
        self._plurals = [words_in(pair) for pair in facts.get("plurals", "").split(",") if pair]
        self._irregular = list(map(words_in, facts.get("irregular", "").split(",")))

    def forms(self, word: str, starting_with: Callable[[str], list[str]]) -> Iterator[str]:
        """Give the word's forms among those that `starting_with` knows."""
        related = next((forms for forms in self._irregular if word in forms), [])
        yield from related
        for old, new in (swap for pair in self._plurals for swap in (pair, pair[::-1])):
            if word[2:].endswith(old):
                yield word.removesuffix(old) + new
        # Arabic joins its article to the word, so those forms begin with other letters.
        bare = next(word.removeprefix(each) for each in self._beginnings if word.startswith(each))
        if len(bare) >= _SHORTEST_STEM and not bare.isascii():
            yield from (beginning + bare for beginning in self._beginnings)
        for base in {word, *related[:1]} if self._stemmer else ():
            stems = self._stems(base)
            start = commonprefix([base, *stems])  # noqa: RUF071 (these are words)
            # A form may lack the stem's last letter, as "try", "baking" and "chevaux" do.
            start = start[:-1] if start[4:] or start[2:].endswith(("i", "e")) else start
            if len(start) >= _SHORTEST_STEM - (self is ENGLISH):
                yield from (other for other in starting_with(start) if stems & self._stems(other))

    @cached_property
    def months(self) -> dict[str, int]:
        from babel import Locale  # Few queries need it, and it loads slowly.

        names = Locale(self.code).months
        uses = (names[use]["wide"].items() for use in ("format", "stand-alone"))
        return {fold(name): month for use in uses for month, name in use}

    def _stems(self, word: str) -> set[str]:
        """Stem it as it is, and with the accents that its ending may have had."""
        assert self._stemmer
        spellings = [word[: -len(e)] + self._endings[e] for e in self._endings if word.endswith(e)]
        return set(map(fold, self._stemmer.stemWords([word, *spellings])))


_TABLES = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
LANGUAGES = ENGLISH, *_OTHERS = tuple(Language(*table) for table in _TABLES.items())
_COMMON = frozenset[str]().union(*(language.common for language in _OTHERS)) - ENGLISH.common


def languages_of(words: set[str]) -> frozenset[str]:
    """Give the codes of the likely languages, or all if there is no telling.

    English is always among them, since every language borrows its words.
    """
    telling = words & _COMMON
    counts = [len(telling & language.common) for language in _OTHERS]
    needed = max(max(counts) / 2, min(len(words & ENGLISH.common) / 4, 2))
    likely = (language for language, count in zip(_OTHERS, counts, strict=True) if count >= needed)
    return frozenset(language.code for language in (ENGLISH, *likely))


def usual_languages(of_entries: Iterable[frozenset[str]]) -> list[Language]:
    """Give English, and those that a third of a history is in."""
    told = [(codes, n) for codes, n in Counter(of_entries).items() if len(codes) < len(LANGUAGES)]
    shares = {each: sum(n for codes, n in told if each.code in codes) for each in LANGUAGES}
    return [ENGLISH, *(each for each in _OTHERS if 3 * shares[each] > shares[ENGLISH])]
