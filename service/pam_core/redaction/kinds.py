"""Lists the finders of each kind, and tells in one quick pass which of them a text needs."""

from functools import cache, cached_property
from importlib import import_module
from typing import Any

from pam_core.redaction import json_text, rewrites
from pam_schemas.options import RedactKind

# Each module has `FINDERS`. Where two find the same span, it counts for the first.
_MODULES: dict[str, RedactKind] = {
    "keys": "secrets",
    "credentials": "secrets",
    "emails": "emails",
    "cards": "cards",
    "phones": "phones",
}


class Scanner:
    """Looks for the hints of all finders and rewrites at once."""

    def __init__(self, kinds: frozenset[RedactKind], has_phrases: bool) -> None:
        import re2

        self.finders = [
            (kind, finder)
            for module, kind in _MODULES.items()
            if kind in kinds
            for finder in import_module(f"pam_core.redaction.{module}").FINDERS
        ]
        needed = {None: True, "kinds": bool(kinds), "words": has_phrases}
        self._hints = [finder.hint for _, finder in self.finders]
        self._hints += (rewrite.hint for rewrite in rewrites.ALL if needed[rewrite.only])
        # With less memory, RE2 keeps discarding the states that it has built.
        self._options = re2.Options()
        self._options.max_mem, self._options.never_capture = 32 << 20, True
        self._set = re2.Set.SearchSet(self._options)
        for hint in self._hints:
            self._set.Add(hint)
        self._set.Compile()

    def __call__(self, text: str) -> set[str]:
        found = self._set.Match(text.encode("utf-8", "replace"))
        return {self._hints[at] for at in found} if found else set()

    @cached_property
    def in_json(self) -> Any:
        """Compile what finds, in the bytes of JSON, each value that may hold a hint."""
        import re2

        hints = [hint for hint in self._hints if hint != rewrites.BACKSLASHES.hint]
        return re2.compile("|".join(f"(?:{h})" for h in [*hints, json_text.HINT]), self._options)

    @cached_property
    def in_plain_sight(self) -> Any:
        """Compile what finds the finders' own hints, and terminal codes as JSON writes them."""
        import re2

        hints = [*(finder.hint for _, finder in self.finders), r"\\u001b"]
        return re2.compile("|".join(f"(?:{hint})" for hint in hints), self._options)


scanner = cache(Scanner)
