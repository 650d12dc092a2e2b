"""Holds what an operation redacts, and counts what it has replaced."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from pam_core.limits import Limits
from pam_core.processes import in_main_process
from pam_core.redaction import Redactor
from pam_schemas.options import RedactKind

# Each further kind or word in one text doubles the number of its narrower forms.
_MOST_COMBINED = 6


class Redaction:
    """It is false if there is nothing to redact."""

    def __init__(
        self,
        kinds: Iterable[RedactKind],
        words: Iterable[str],
        limits: Limits,
        *,
        is_repeat: bool = False,
    ) -> None:
        self.kinds, self.words = sorted(set(kinds)), list(words)
        self.redactor = Redactor(self.kinds, self.words, limits, is_repeat=is_repeat)
        self._of_kind = cache(lambda kind: Redactor([kind], (), limits))
        self._of_word = cache(lambda number: Redactor((), [self.words[number]], limits))
        self._quiet = self.redactor.uncounted()

    def __bool__(self) -> bool:
        return bool(self.redactor)

    def quietly(self, text: str, mark: str) -> str:
        """Redact a text that is not part of the result, and so is not counted."""
        return self._quiet.redact(text, mark) if self else text

    def forms_of(self, text: str) -> set[str]:
        """Give the text, and what this redaction or any part of it makes of the text.

        A memory may have been dropped in any of these forms, since redactions add up over time.
        """
        if not (self and self._quiet.finds(text)):
            return {text}
        probe = self.redactor.uncounted()
        whole, forms = probe.redact(text), {text}
        parts = [self._of_kind(kind) for kind in self.kinds]
        parts = [part for part in parts if part.finds(text)]
        parts += (self._of_word(number) for number, count in enumerate(probe.word_counts) if count)
        for part in parts[:_MOST_COMBINED]:
            forms |= set(map(part.redact, forms))
        return {whole, *forms}

    def add_counts_of(self, twin: Redactor) -> None:
        """Count what a copy of the redactor has replaced, which it may have done in a helper."""
        if twin.counts:
            self._add(twin.counts, {i: count for i, count in enumerate(twin.word_counts) if count})

    @in_main_process
    def _add(self, counts: Counter[str], word_counts: dict[int, int]) -> None:
        self.redactor.counts.update(counts)
        for number, count in word_counts.items():
            self.redactor.word_counts[number] += count
