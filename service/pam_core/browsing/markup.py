"""A message's Markdown as HTML in which nothing runs and nothing loads."""

import re
import secrets
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from pam_core.exporter_kit.markdown_text import WEB_OR_MAIL

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Parsing is slow, and so long a message is a pasted log or document.
_LONGEST_MARKDOWN = 100_000
# TeX formulas, whose backslashes and asterisks are not Markdown. As in Pandoc, a single dollar sign
# hugs its formula, which spares prices. No body holds its own opening, so the search is linear.
_FORMULA = re.compile(
    r"\\\((?:(?!\\\()[^`\n])+?\\\)"
    r"|(?<!\\)\\\[(?:(?!(?<!\\)\\\[|\n\n)[^`])+?\\\]"
    r"|\$\$(?:(?!\n\n)[^`$])+\$\$"
    r"|(?<![\\\w])\$(?!\s)[^`$\n]+(?<![\s\\])\$(?!\d)"
)


def as_html(markdown: str) -> str:
    if len(markdown) > _LONGEST_MARKDOWN:
        return as_preformatted(markdown)
    formulas: list[str] = []
    stand_in = f"x{secrets.token_hex(8)}"

    def set_aside(formula: re.Match[str]) -> str:
        formulas.append(escape(formula[0]))
        return f"{stand_in}{len(formulas) - 1}x"

    html: str = _renderer().render(_FORMULA.sub(set_aside, markdown))
    before, *pieces = html.split(stand_in)
    numbered = (piece.partition("x") for piece in pieces)
    return before + "".join(formulas[int(number)] + rest for number, _, rest in numbered)


def as_typed(text: str) -> str:
    """People type no Markdown, so `2*3*4` must stay as it is."""
    return f'<p class="typed">{escape(text)}</p>\n' if text else ""


def as_preformatted(text: str) -> str:
    return f"<pre>{escape(text)}</pre>\n" if text else ""


@cache
def _renderer() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    class Renderer(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return bool(WEB_OR_MAIL.match(url))

    # The rule `reference` would hide lines like "[a]: https://b".
    renderer = Renderer("js-default", {"html": False, "breaks": True})
    renderer.disable(["reference"])
    renderer.add_render_rule("image", _image_as_link)
    for cell in ("th_open", "td_open"):
        renderer.add_render_rule(cell, _cell)
    return renderer


def _image_as_link(renderer: Any, tokens: Sequence["Token"], at: int, *_: Any) -> str:
    url = str(tokens[at].attrs["src"])
    return f'<a href="{escape(url)}">{escape(tokens[at].content or url)}</a>'


def _cell(renderer: Any, tokens: Sequence["Token"], at: int, *_: Any) -> str:
    """A content security policy refuses the `style` attribute that would align it."""
    side = str(tokens[at].attrs.get("style", "")).removeprefix("text-align:")
    return f'<{tokens[at].tag} class="{side}">' if side else f"<{tokens[at].tag}>"
