"""Puts users' words into Markdown so that they stay words, and says where links may lead."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from pam_core.reporting.rules import encodable

# These would steer a terminal, or turn the text around them backwards.
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
# What would begin a heading, a rule, a fence, a quote or a link definition, even as a list's item.
# A definition's label may go on in the next line. A backslash there is escaped too, or it would be
# read back as ours.
_BLOCK_START = re.compile(
    r"(?=\s*+(?:\d*+\\++[-+*=_#>~\[.)]|[-=*_][-=*_\s]*+$|(?:(?:[-+*]|\d{1,9}[.)])\s++)*+"
    r"(?:[#>]|```|~~~|[-=*_][-=*_\s]*+$|\[(?:[^\[\]\\]|\\.)*+(?:\]:|\\?$))))\s*\d*"
)
HTML_OR_IMAGE = r"(?<=!)\\*+\[|\\*+<(?=[A-Za-z/!?])"
_ACTIVE = re.compile(rf"({HTML_OR_IMAGE})|\\++")
_MARK = re.compile(r"[\\`*\[\]#|~$^>]|_(?:(?<![^\W_]_)|(?![^\W_]))|&(?=#?\w+;)|%%+|==+|!$")
_LIST_MARKER = re.compile(r"\d+(?=[.)](?: |$))|(?=[-+])")
WEB_OR_MAIL = re.compile(r"https?://|mailto:", re.IGNORECASE | re.ASCII)
_INLINE_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]++")
_UNSAFE = re.compile(r'[\s\x00-\x1f\x7f`<>\[\]\\|"]|%(?![0-9A-Fa-f]{2})|\$(?=\$)')
_BALANCED = re.compile(r"(?:[^()]++|\([^()]*+\))*+")


class Target(NamedTuple):
    address: str
    # Whether it is a picture that shows without a request to the network.
    is_picture: bool = False
    title: str = ""

    @property
    def written(self) -> str:
        return f'({self.address} "{self.title}")' if self.title else f"({self.address})"


def outside_target(url: str) -> Target | None:
    if WEB_OR_MAIL.match(url):
        url = _UNSAFE.sub(lambda found: quote(found[0]), url)
        if not _BALANCED.fullmatch(url):
            url = url.replace("(", "%28").replace(")", "%29")
        return Target(url)
    return Target(url, is_picture=True) if _INLINE_PICTURE.fullmatch(url) else None


def web_link(title: str | None, url: str | None) -> str | None:
    """Give None unless the URL leads to the web or to mail."""
    if url and (target := outside_target(url)) and not target.is_picture:
        return f"[{plain(title or '') or plain(url)}]({target.address})"
    return None


def one_line(text: str) -> str:
    return _CONTROL.sub("\ufffd", " ".join(encodable(text).split()))


def escaped(marks: str) -> str:
    return "".join(f"\\{mark}" for mark in marks)


def plain(text: str) -> str:
    """Make one line that shows every character as it is, as for a title or a name."""
    # A viewer that links bare addresses may take a backslash for the end of one, hence the entity.
    line = _MARK.sub(lambda mark: escaped(mark[0]), one_line(text)).replace("<", "&lt;")
    marker = _LIST_MARKER.match(line)
    return f"{marker[0]}\\{line[marker.end() :]}" if marker else line


def plain_lines(text: str) -> list[str]:
    return [_CONTROL.sub("\ufffd", line) for line in encodable(text).strip().splitlines()]


def inert(line: str) -> str:
    """Escape only blocks other than lists, HTML and images, since a model reads the source."""
    return without_block(_ACTIVE.sub(as_text, line) if "<" in line or "!" in line else line)


def as_text(found: re.Match[str]) -> str:
    """Escape the mark that ends group 1. Backslashes before it are doubled, so none undoes that."""
    return f"{found[1][:-1] * 2}\\{found[1][-1]}" if found[1] else found[0]


def without_block(line: str) -> str:
    start = _BLOCK_START.match(line)
    return f"{start[0]}\\{line[start.end() :]}" if start else line


def list_item(text: str, escape: Callable[[str], str] = inert) -> str:
    first, *rest = map(escape, plain_lines(text))
    return f"- {first}\n" + "".join(f"  {line}\n" if line else "\n" for line in rest)
