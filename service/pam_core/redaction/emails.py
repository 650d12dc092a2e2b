"""Finds e-mail addresses, from their `@` outwards."""

import re
from collections.abc import Iterator

from pam_core.redaction.spans import Finder, Span
from pam_core.spec.letters import UNSPACED

# Accents and vowel signs, which `\w` leaves out.
_COMBINING = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0971-\u0dff\u0e31-\u0e4e"
_HINT = r'\S@[^\s@."]+\.'

_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[{_COMBINING}](?<![{UNSPACED}]))"
# The last label keeps to one kind of script, since a Chinese sentence goes on without a space.
_DOMAIN = re.compile(
    rf"@(?:(?:[^\W_]|[{_COMBINING}-]){{1,63}}+\.){{1,8}}?"
    rf"(xn--[a-z0-9-]++|{_LETTER}{{2,24}}+|[{UNSPACED}]{{2,}}+)(?![0-9])(?!\.?[A-Za-z0-9-]++\.{_LETTER})"
    rf"(?!\.{_LETTER}{{2}})"
)
# These two read the text before the `@` backwards.
_LOCAL = re.compile(
    rf'"[^"@\n]{{1,64}}"(?![^\s<(:,;])|[{UNSPACED}][\w.{_COMBINING}-]*'
    rf"|(?:{_LETTER}|[0-9_.+%-]|['’](?={_LETTER}))+"
)
_LOGIN = re.compile(r"(?:[^\s/]*:[^\s/@]*)?//:| (?:\S+ \w- )*(?:hss|ptfs)\b")
_NO_DOMAIN = re.compile(
    "png|jpe?g|gif|svg|webp|avif|ico|pdf|[cm]?js|tsx?|jsx|json|css|html?|txt|ya?ml|tgz|service"
    "|socket|timer|weight|shape",
    re.IGNORECASE,
)
_CALL_OR_PATH = re.compile(r"\((?:\)|-?[0-9], )|:[~/]|:[\w.-]{1,64}/")
_VERSION = re.compile(r"@v?[0-9]+\.[0-9x]+\.[0-9x]")


def find(text: str) -> Iterator[Span]:
    for domain in _DOMAIN.finditer(text):
        at, end = domain.span()
        before = text[max(0, at - 160) : at][::-1]
        local = _LOCAL.match(before)
        if not local or _NO_DOMAIN.fullmatch(domain[1]) or _VERSION.match(text, at):
            continue
        name = local[0].rstrip("._+%-")
        if name in ("", "git"[::-1]) or _LOGIN.match(before, local.end()):
            continue
        if not _CALL_OR_PATH.match(text, end):
            # `_a@example.com_` is emphasis, but otherwise a name may begin with an underscore.
            underscores = text[at - len(name) - 1 : at - len(name)] == "_" != text[end : end + 1]
            yield at - len(name) - underscores, end


FINDERS = (Finder(_HINT, find),)
