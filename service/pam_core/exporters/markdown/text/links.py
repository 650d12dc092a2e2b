"""Lets links lead only to the web, to mail, and to the files that travel with the notes."""

import re
from collections.abc import Callable

from pam_core.exporter_kit.markdown_text import Target, outside_target, plain

_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_CHARACTERS = r"[^\s()\\]++|\\\S"
_ADDRESS = rf"<([^<>\n]*+)>|((?:{_CHARACTERS}|\((?:{_CHARACTERS}|\((?:{_CHARACTERS})*+\))*+\))++)"
_TITLE = r"""(?:\s++("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\([^()]*+\)))?"""
_INLINE = re.compile(rf"\(\s*+(?:{_ADDRESS}){_TITLE}\s*+\)")
_LABEL = r"\[((?:[^\[\]\\]|\\.){0,999}+)\]"
_REFERENCE = re.compile(_LABEL)
_DEFINITION = re.compile(rf"^ *+(?!\[\^){_LABEL}:\s*+(?:{_ADDRESS}){_TITLE}[ \t]*+$", re.MULTILINE)


FindFile = Callable[[str], Target | None]


class Links:
    """Resolves one message's links, since its definitions would hold for the whole note."""

    def __init__(self, find_file: FindFile, text_length: int) -> None:
        self._find_file = find_file
        self._defined: dict[str, Target | None] = {}
        # Many uses of one long address must not blow the note up.
        self._room = 10_000 + 10 * text_length

    def learn_definitions(self, paragraph: str) -> None:
        for definition in _DEFINITION.finditer(paragraph):
            label, *rest = definition.groups()
            if key := _key(label):
                self._defined.setdefault(key, self._target(*rest))

    def after(self, text: str, start: int, end: int) -> tuple[Target, int] | None:
        """Give the target of the bracketed words from `start` to `end`, and the link's end."""
        if inline := _INLINE.match(text, end):
            target = self._target(*inline.groups())
            return (target, inline.end()) if target else None
        is_definition = text.startswith(":", end) and text[start - 1 : start] in ("", "\n")
        if not self._defined or is_definition:
            return None
        own, reference = _REFERENCE.match(text, start, end), _REFERENCE.match(text, end)
        label = (reference[1] if reference else "") or (own[1] if own else "")
        target = self._defined.get(_key(label))
        if target is None or (size := len(target.address) + len(target.title)) > self._room:
            return None
        self._room -= size
        return target, reference.end() if reference else end

    def _target(self, bracketed: str | None, bare: str | None, title: str | None) -> Target | None:
        url = _ESCAPE.sub(r"\1", bracketed or bare or "")
        target = outside_target(url) or self._find_file(url)
        if target and title:
            words = plain(_ESCAPE.sub(r"\1", title[1:-1]))
            return target._replace(title=words.replace('"', "&quot;"))
        return target


def _key(label: str) -> str:
    return " ".join(label.split()).casefold()
