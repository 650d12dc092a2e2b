"""Takes a question or some words apart into the terms to look for."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from pam_core.browsing.folding import UNSPACED_CHARACTER, words_in
from pam_core.browsing.languages import ENGLISH, LANGUAGES, Language

Phrase = tuple[str, ...]

_QUOTED = re.compile('["“”„«»「『＂]([^"“”„«»「」『』＂]*)["“”«»」』＂]')
# In these scripts, one character means nothing by itself.
_ALPHABETIC = re.compile("[\u0e00-\u109f\u1780-\u17ff]")
_YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?!\d)(?:[-/年년] ?(\d\d?))?")
_MOST_LOOSE_TERMS = 100


class Term(NamedTuple):
    phrase: Phrase
    # A hit must hold an "exact" term. A "word" counts in any of its forms. A "hint" only adds
    # to the score, and a hit can hold all the words without it.
    kind: Literal["exact", "word", "hint"]


def terms_of(query: str, is_exact: bool, usual: Sequence[Language]) -> list[Term]:
    """`usual` are the languages that most of the history is in."""
    pieces = _QUOTED.split(query)
    loose, quoted = " ".join(pieces[::2]), pieces[1::2]
    # "e-mail" and 東京 are phrases too, since folding takes them apart.
    exact = [*quoted, *loose.split()] if is_exact else quoted
    terms = [Term(phrase, "exact") for text in exact if (phrase := tuple(words_in(text)))]
    if not is_exact:
        words = set(words_in(loose))
        likeliest = max(LANGUAGES, key=lambda language: len(words & language.common))
        languages = [*usual, *[likeliest] * (len(words & likeliest.common) > 1)]
        common = words & set[str]().union(*(language.common for language in languages))
        telling = list(_loose_terms(loose, common))
        terms += telling[:_MOST_LOOSE_TERMS] if telling or terms else _loose_terms(loose, set())
    return list(dict.fromkeys(terms))


def _loose_terms(text: str, common: set[str]) -> Iterator[Term]:
    for piece in re.split(r"[\s、。，？！]+", text):
        runs = groupby(words_in(piece), lambda word: bool(UNSPACED_CHARACTER.match(word)))
        for is_unspaced, group in runs:
            run = tuple(group)
            # Where nothing marks the words, neighbouring characters stand in for them.
            size = min(len(run), 3 if _ALPHABETIC.match(run[0]) else 2) if is_unspaced else 1
            phrases = (run[start : start + size] for start in range(len(run) - size + 1))
            yield from (Term(each, "word") for each in phrases if not common.issuperset(each))
            if size == 2 < len(run):
                yield from (Term((each,), "hint") for each in run if each not in common)


def month_in(query: str, languages: Sequence[Language]) -> tuple[int | None, int | None]:
    """Give the year and the month that it names."""
    found = _YEAR.search(query)
    year, month = (int(part) if part else None for part in (found.groups() if found else ("", "")))
    # "May" is a month only beside a number.
    words = set(words_in(query)) - (set() if re.search(r"\d", query) else ENGLISH.common)
    named = (n for language in languages for name, n in language.months.items() if name in words)
    return year, next(named, month)
