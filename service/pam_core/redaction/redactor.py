"""Runs the finders over each reading of a text, and replaces what they find."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from itertools import islice

from pam_core.limits import Limits
from pam_core.redaction import kinds as kind_table
from pam_core.redaction.cuts import across, stump_of
from pam_core.redaction.json_text import within_strings
from pam_core.redaction.readings import is_plain, readings_of, without_tags
from pam_core.redaction.spans import Match, SpanSet, merged
from pam_core.redaction.words import Words
from pam_schemas.options import RedactKind

MARK = "[REDACTED]"
_USUAL_MARKS = (MARK, "REDACTED", "redacted")
_MAX_PASSES = 16
_TELLING_KEY = re.compile("pass|pwd|secret|token|key|auth|phone|tel|mobile|card", re.IGNORECASE)
_DEFAULT_LIMITS = Limits()


class Redactor:
    def __init__(
        self,
        kinds: Iterable[RedactKind] = (),
        words: Iterable[str] = (),
        limits: Limits = _DEFAULT_LIMITS,
    ) -> None:
        self._limits = limits
        self._kinds = frozenset(kinds)
        self._words = Words(words)
        self.counts: Counter[str] = Counter()
        self.word_counts = [0] * self._words.count

    def __bool__(self) -> bool:
        return bool(self._kinds or self._words)

    def uncounted(self) -> "Redactor":
        """One that does the same, and leaves these counts alone."""
        twin = copy(self)
        twin.counts, twin.word_counts = Counter(), [0] * self._words.count
        return twin

    def finds(self, text: str) -> bool:
        """Whether `redact` would change the text. Counts nothing."""
        return bool(self._matches(text, MARK))

    def told_by_key(self, key: str, value: str | int) -> bool:
        """Whether an object's key, such as "password", shows that its value must go."""
        return bool(_TELLING_KEY.search(key)) and self.finds(f'"{key}": "{value}"')

    def may_match(self, data: bytes) -> bool:
        """False only if there is nothing to redact in a JSON document, or in another text."""
        try:
            return self._holds_match(json.loads(data.decode(errors="replace"), parse_int=str))
        except (ValueError, RecursionError):
            return self.finds(data.decode(errors="replace"))

    def _holds_match(self, value: object) -> bool:
        if isinstance(value, list):
            texts = [each.get("text") for each in value if isinstance(each, dict)]
            across = self._across([text for text in texts if isinstance(text, str)])
            return any(across) or any(map(self._holds_match, value))
        if isinstance(value, dict):
            return any(
                self.finds(key)
                or self._holds_match(item)
                or (isinstance(item, str) and self.told_by_key(key, item))
                for key, item in value.items()
            )
        return isinstance(value, str) and self.finds(value)

    def redact(self, text: str, mark: str = MARK) -> str:
        """The text with a mark in place of each match; the same object if there is none."""
        # A mark can complete a match, or give its neighbour the border that it lacked.
        for _ in range(_MAX_PASSES):
            if not (matches := self._matches(text, mark)):
                return text
            text = self._replace(text, matches, mark)
        # Only a contrived chain gets here, and following it would take quadratic time.
        return mark

    def redact_parts(self, texts: Sequence[str], mark: str = MARK) -> list[str]:
        """Redact texts that follow one another, so that a match which is split goes too."""
        parts = list(texts)
        for _ in range(_MAX_PASSES):
            found = [
                self._matches(text, mark, pieces)
                for text, pieces in zip(parts, self._across(parts), strict=True)
            ]
            if not any(found):
                return parts
            parts = [self._replace(*each, mark) for each in zip(parts, found, strict=True)]
        return [mark if text else text for text in parts]

    def redact_cut(self, text: str, whole: str) -> str:
        """Redact a title that may have been cut from `whole` through the middle of a match."""
        stump = stump_of(text, whole, self._matches(whole, MARK))
        return self.redact(self._replace(text, self._matches(text, MARK, stump), MARK))

    def _across(self, texts: Sequence[str]) -> list[list[Match]]:
        return across(texts, lambda text: self._matches(text, MARK))

    def _replace(self, text: str, matches: list[Match], mark: str) -> str:
        places = merged(matches)
        self.counts.update(kind if isinstance(kind, str) else "words" for _, _, kind in places)
        starts, ends = [start for start, _, _ in places], [0, *(end for _, end, _ in places)]
        for _, word in {(bisect_right(starts, start), word) for start, _, word in matches}:
            if isinstance(word, int):
                self.word_counts[word] += 1
        return mark.join(text[a:b] for a, b in zip(ends, [*starts, len(text)], strict=True))

    def _matches(self, text: str, mark: str, known: Iterable[Match] = ()) -> list[Match]:
        """The matches that lie outside the marks. They may overlap."""
        found = self._find(text, True) if is_plain(text) else self._find_through_escapes(text)
        found += known
        if not found:
            return found
        marks = SpanSet(match.span() for match in _marks(mark).finditer(text))
        return [
            (*marks.widen(start, end), kind)
            for start, end, kind in within_strings(text, found)
            if not marks.covers(start, end)
        ]

    def _find_through_escapes(self, text: str) -> list[Match]:
        readings = readings_of(text)
        found = [
            (*reading.source(start, end), kind)
            for reading in readings
            for start, end, kind in self._find(reading.text, reading is readings[-1])
        ]
        if untagged := without_tags(readings[-1]):
            # Without its tags, an address would run on into the text of the next element.
            known = SpanSet((start, end) for start, end, kind in found if isinstance(kind, str))
            for start, end, kind in self._find(untagged.text, True):
                if isinstance(kind, int) or not known.overlaps(*untagged.source(start, end)):
                    found += ((*piece, kind) for piece in untagged.source_pieces(start, end))
        return found

    def _find(self, text: str, last_reading: bool) -> list[Match]:
        most = self._limits.max_text_matches
        matches = kind_table.find(self._kinds, text, last_reading) if self._kinds else ()
        found = list(islice(matches, most + 1))
        found += self._words.find(text)
        if len(found) > most:
            raise self._limits.exceeded("max_text_matches", "One text has too much to redact")
        return found


def has_secret(text: str) -> bool:
    """Whether redacting secrets would change the text."""
    return _SECRETS.finds(text)


@cache
def _marks(mark: str) -> re.Pattern[str]:
    marks = sorted({mark, *_USUAL_MARKS} - {""}, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, marks)))


_SECRETS = Redactor(["secrets"])
