"""Turns the HTML in an export into Markdown or plain text, if a parser can do so in linear time."""

import re
from functools import cache
from html import unescape
from typing import TYPE_CHECKING

from pam_core.limits import MIB, Limits

# The functions load these libraries, since most exports have no HTML.
if TYPE_CHECKING:
    from html_to_markdown import ConversionOptions
    from selectolax.lexbor import LexborHTMLParser

_TAG = re.compile(
    r"""<(?:(/?)([a-zA-Z][^\s/>]*+)((?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>=]++|=)*+)"""
    r"|(!--(?:[^-]++|-(?!-!?>))*+|[!?/][^>]*+))"
)
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|\S*+))?|=""")
_VOID = {
    *("area", "base", "br", "col", "embed", "hr"),
    *("img", "input", "link", "meta", "source", "wbr"),
}
_FORMATTING = {
    *("a", "b", "big", "code", "em", "font", "i", "nobr"),
    *("s", "small", "strike", "strong", "tt", "u"),
}
# For each of these, all the lines inside it are written again, longer. So it counts many times.
_DEPTHS = dict.fromkeys(("blockquote", "dd", "li", "pre"), 8)
# Elements that need no end tag, and the start tags that end them.
_ENDED_BY = {
    "p": ("p", "li", "dt", "dd", "td", "th", "tr"),
    "li": ("li",),
    "option": ("option",),
    **dict.fromkeys(("dt", "dd"), ("dt", "dd")),
    **dict.fromkeys(("td", "th"), ("td", "th", "tr")),
    **dict.fromkeys(("thead", "tbody"), ("tbody",)),
    "tr": ("tr",),
}
# In bytes: of an element without its attributes, and of all copies.
_ELEMENT_SIZE, _FREE_COPIES, _COPIES_PER_CHARACTER = 64, MIB // 8, 100
# So few tags cannot use up the free copies, however they are arranged.
_FEW_TAGS, _SHORT_TEXT = 64, 4096


@cache
def _options() -> "ConversionOptions":
    import html_to_markdown as library

    # Nothing is escaped beyond need, so that LaTeX and identifiers read as they were written.
    return library.ConversionOptions(
        bullets="-",
        br_in_tables=True,
        compact_tables=True,
        extract_metadata=False,
        hidden_content=library.HiddenContent.ALL,
        preserve_tags=["sub", "sup"],
        # It would take some elements for a page's navigation, and drop them.
        preprocessing=library.PreprocessingOptions(
            enabled=False, preset=library.PreprocessingPreset.MINIMAL
        ),
        # The defaults, but as members: as strings they are looked up anew for every reply.
        code_block_style=library.CodeBlockStyle.BACKTICKS,
        heading_style=library.HeadingStyle.ATX,
        highlight_style=library.HighlightStyle.DOUBLE_EQUAL,
        inline_data_media=library.InlineDataMedia.KEEP,
        link_style=library.LinkStyle.INLINE,
        list_indent_type=library.ListIndentType.SPACES,
        newline_style=library.NewlineStyle.SPACES,
        output_format=library.OutputFormat.MARKDOWN,
        tier_strategy=library.TierStrategy.AUTO,
        url_escape_style=library.UrlEscapeStyle.ANGLE,
        whitespace_mode=library.WhitespaceMode.NORMALIZED,
    )


def to_markdown(html: str) -> str:
    """Give plain text if the converter refuses the HTML, or would cut it short."""
    import html_to_markdown as library

    try:
        result = library.convert(html, _options())
    except library.ConversionError:
        return to_plain_text(html).strip()
    return (to_plain_text(html) if result.warnings else result.content or "").strip()


def to_plain_text(html: str) -> str:
    """The text with its white space as it stands, and a line break for each `<br>`."""
    if "<" not in html:
        return unescape(html)
    tree = parse_fragment(html)
    for line_break in tree.css("br"):
        line_break.replace_with("\n")
    return tree.text()


def addresses_in(html: str) -> list[str]:
    """List the addresses of its links, pictures and sounds, in order."""
    if "href" not in html and "src" not in html:
        return []
    elements = (node.attributes for node in parse_fragment(html).css("[href], [src]"))
    return list(filter(None, (each.get("href") or each.get("src") for each in elements)))


def parse_fragment(html: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    # Inside a body, leading white space counts and no element moves to the head.
    return LexborHTMLParser("<body>" + html)


def require_shallow(html: str, limits: Limits) -> None:
    """Refuse HTML for which a parser needs more than linear time, before any parser sees it.

    For most tags a parser searches the open elements, and for each attribute those before it. It
    also makes a copy of each unclosed `<b>` or `<a>` in every later paragraph. Here an element
    counts as open until its end tag comes in the right place, which errs high.
    """
    most = limits.max_html_depth
    if len(html) <= _SHORT_TEXT and html.count("<") <= min(_FEW_TAGS, most):
        return
    names: list[str] = [""]
    # For each open element: the size of the formatting elements down to it, and its depth.
    sizes, depths = [0], [0]
    copies_left = _FREE_COPIES + len(html) * _COPIES_PER_CHARACTER
    # An importer may cut the text apart, and so bring to life a tag in a comment or a value.
    hidden = 0
    for is_end, spelt, attributes, comment in _TAG.findall(html):
        name = spelt.lower()
        if attributes or comment:
            hidden += (attributes or comment).count("<")
            if len(attributes) > 2 * most and len(_ATTRIBUTE.findall(attributes)) > most:
                raise limits.exceeded("max_html_depth", "An HTML element has too many attributes")
        if is_end:
            while names[-1] != name and names[-1] in _ENDED_BY and name in names:
                del names[-1], sizes[-1], depths[-1]
            if names[-1] == name:
                del names[-1], sizes[-1], depths[-1]
                continue
        elif name and name not in _VOID:
            while name in _ENDED_BY.get(names[-1], ()):
                del names[-1], sizes[-1], depths[-1]
            names.append(name)
            depths.append(depths[-1] + _DEPTHS.get(name, 1))
            sizes.append(sizes[-1] + (name in _FORMATTING and _ELEMENT_SIZE + len(attributes)))
        copies_left -= sizes[-1]
        if depths[-1] + hidden > most or copies_left < 0:
            raise limits.exceeded("max_html_depth", "HTML has too many elements open at once")
