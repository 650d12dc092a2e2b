"""Runs the finders over each reading of a text, and replaces what they find."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import islice, starmap

from pam_core.limits import Limits
from pam_core.processes import in_main_process
from pam_core.redaction.cuts import across, stump_of
from pam_core.redaction.json_text import hinted_members, is_json, within_strings
from pam_core.redaction.kinds import Scanner, scanner
from pam_core.redaction.readings import Reading, readings_of
from pam_core.redaction.rewrites import TAGS
from pam_core.redaction.spans import Match, SpanSet, merged, replaced
from pam_core.redaction.words import Words
from pam_core.reporting.rules import encodable
from pam_schemas.options import RedactKind

MARK = "[REDACTED]"
_USUAL_MARKS = (MARK, "REDACTED", "redacted")
_MAX_PASSES = 16
_TELLING_KEY = re.compile("pass|pwd|secret|token|key|auth|phone|tel|mobile|card", re.IGNORECASE)
_NEARBY = 400
# Each further kind or word in one text doubles the number of its narrower forms.
_MOST_COMBINED = 6
_DEFAULT_LIMITS = Limits()


class Redactor:
    """Counts what it replaces. It is false if there is nothing to redact."""

    def __init__(
        self,
        kinds: Iterable[RedactKind] = (),
        words: Iterable[str] = (),
        limits: Limits = _DEFAULT_LIMITS,
        *,
        is_repeat: bool = False,
    ) -> None:
        """If it `is_repeat`, an earlier redaction may have taken a part of a phrase."""
        self._limits = limits
        self.kinds, self.words = frozenset(kinds), list(words)
        self._words = Words(self.words, MARK if is_repeat else "")
        self._of_word = cache(lambda number: Redactor((), [self.words[number]], limits))
        self.counts: Counter[str] = Counter()
        self.word_counts = [0] * len(self.words)

    def __bool__(self) -> bool:
        return bool(self.kinds or self._words)

    def uncounted(self) -> "Redactor":
        """Make a copy that has its own counts."""
        twin = copy(self)
        twin.counts, twin.word_counts = Counter(), [0] * len(self.words)
        return twin

    def add_counts_of(self, twin: "Redactor") -> None:
        """Count what a copy has replaced, which it may have done in a helper process."""
        if twin.counts:
            self._add(twin.counts, {i: count for i, count in enumerate(twin.word_counts) if count})

    @in_main_process
    def _add(self, counts: Counter[str], word_counts: dict[int, int]) -> None:
        self.counts.update(counts)
        for number, count in word_counts.items():
            self.word_counts[number] += count

    @cached_property
    def _quiet(self) -> "Redactor":
        return self.uncounted()

    def quietly(self, text: str, mark: str = MARK) -> str:
        """Redact a text that is not part of the result, and so is not counted."""
        return self._quiet.redact(text, mark)

    def excerpt(self, text: str, longest: int) -> str:
        """Quote a text in a report, without keys. It is cut last, as a cut can hide a match."""
        return encodable(SECRETS.quietly(self.quietly(text)))[:longest]

    def forms_of(self, text: str) -> set[str]:
        """Give the text, and what this redaction or any part of it makes of the text.

        A memory may have been dropped in any of these forms, since redactions add up over time.
        """
        if not self.finds(text):
            return {text}
        probe = self.uncounted()
        whole, forms = probe.redact(text), {text}
        parts = [Redactor([kind], (), self._limits) for kind in sorted(self.kinds)]
        parts = [part for part in parts if part.finds(text)]
        parts += (self._of_word(number) for number, count in enumerate(probe.word_counts) if count)
        for part in parts[:_MOST_COMBINED]:
            forms |= set(map(part.redact, forms))
        return {whole, *forms}

    def finds(self, text: str) -> bool:
        """Tell whether `redact` would change the text, and count nothing."""
        return bool(self._matches(text))

    def told_by_key(self, key: str, value: str | int) -> bool:
        """Tell whether an object's key, such as "password", shows that its value must go."""
        return bool(_TELLING_KEY.search(key)) and self.finds(f'"{key}": "{value}"')

    def may_match(self, data: bytes) -> bool:
        """Tell whether a text, or a key, value or message's parts in JSON, may need redacting."""
        data = data.removeprefix(BOM_UTF8)
        # The decoder that checks JSON refuses half of a surrogate pair.
        if not (is_json(data) or is_json(re.sub(rb"\\u[dD]", rb"\\u0", data))):
            return self.finds(data.decode(errors="replace"))
        if self._words:
            # A string with any other escape has a hint.
            text = data.replace(b"\\n", b"\n").replace(b'\\"', b'"').decode(errors="replace")
            if any(self._words.find(text)):
                return True
        return any(
            any(map(self.finds, [key, *texts]))
            or any(self.told_by_key(key, text) for text in texts)
            or any(across(texts, self._matches))
            for key, texts in hinted_members(data, self._scanner().in_json)
        )

    def shows_match(self, data: bytes) -> bool:
        """Do as `may_match` does in a sixth of the time, blind to words and to encoded hints."""
        position = 0
        while hint := self._scanner().in_plain_sight.search(data, position):
            start, position = max(hint.start() - _NEARBY, 0), hint.start() + _NEARBY
            if self.finds(data[start : position + _NEARBY].decode(errors="replace")):
                return self.may_match(data)  # The cut may have made the match.
        return False

    def redact(self, text: str, mark: str = MARK) -> str:
        """Put a mark in the place of each match. Give the same object if there is none."""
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
                for text, pieces in zip(parts, across(parts, self._matches), strict=True)
            ]
            if not any(found):
                return parts
            parts = [self._replace(*each, mark) for each in zip(parts, found, strict=True)]
        return [mark if text else text for text in parts]

    def redact_cut(self, text: str, whole: str) -> str:
        """Redact a title that may have been cut from `whole` through the middle of a match."""
        stump = stump_of(text, whole, self._matches(whole))
        return self.redact(self._replace(text, self._matches(text, MARK, stump), MARK))

    def _replace(self, text: str, matches: list[Match], mark: str) -> str:
        places = merged(matches)
        self.counts.update(kind if isinstance(kind, str) else "words" for _, _, kind in places)
        starts = [start for start, _, _ in places]
        for _, word in {(bisect_right(starts, start), word) for start, _, word in matches}:
            if isinstance(word, int):
                self.word_counts[word] += 1
        return replaced(text, [place[:2] for place in places], mark)

    def _matches(self, text: str, mark: str = MARK, known: Iterable[Match] = ()) -> list[Match]:
        """Find the matches that lie outside the marks. They may overlap."""
        found = [*self._find(text), *known]
        if not found:
            return found
        marks = SpanSet(match.span() for match in _marks(mark).finditer(text))
        return [
            (*marks.widen(start, end), kind)
            for start, end, kind in within_strings(text, found)
            if not marks.covers(start, end)
        ]

    def _scanner(self) -> Scanner:
        return scanner(self.kinds, self._words.has_phrases)

    def _find(self, text: str) -> list[Match]:
        if not self:
            return []
        scan = self._scanner()
        if not (hints := scan(text)) and not (self._words and any(self._words.find(text))):
            return []
        found: list[Match] = []
        most = self._limits.max_text_matches
        for reading in readings_of(Reading(text, hints), scan):
            matches = list(islice(self._find_in(reading), most + 1))
            if len(matches) > most:
                raise self._limits.exceeded("max_text_matches", "One text has too much to redact")
            if not matches:
                continue
            # Without its tags, an address would run on into the text of the next element.
            earlier = found if reading.rewrite is TAGS else ()
            known = SpanSet((start, end) for start, end, kind in earlier if isinstance(kind, str))
            for start, end, kind in matches:
                pieces = list(reading.sources(start, end))
                if isinstance(kind, int) or not any(starmap(known.inside, pieces)):
                    found += ((first, last, kind) for first, last in pieces)
        return found

    def _find_in(self, reading: Reading) -> Iterator[Match]:
        only = reading.rewrite.only
        for kind, finder in self._scanner().finders if only != "words" else ():
            if finder.hint in reading.hints and (reading.is_decoded or finder.every_reading):
                yield from ((start, end, kind) for start, end in finder.find(reading.text))
        if only != "kinds":
            yield from self._words.find(reading.text)


@cache
def _marks(mark: str) -> re.Pattern[str]:
    marks = sorted({mark, *_USUAL_MARKS} - {""}, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, marks)))


# Hides keys and passwords in what is shown or passed on. Nobody reads its counts.
SECRETS = Redactor(["secrets"])
