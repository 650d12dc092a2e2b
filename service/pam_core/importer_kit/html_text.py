"""Turns the HTML in an export into Markdown or plain text."""

from functools import cache
from html import unescape
from typing import TYPE_CHECKING

# The functions load these libraries, since most exports have no HTML.
if TYPE_CHECKING:
    from html_to_markdown import ConversionOptions
    from selectolax.lexbor import LexborHTMLParser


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
    """What the converter refuses or would cut short, such as deep nesting, becomes plain text."""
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
    """Where its links lead and its pictures and sounds come from, in order."""
    if "href" not in html and "src" not in html:
        return []
    elements = (node.attributes for node in parse_fragment(html).css("[href], [src]"))
    return list(filter(None, (each.get("href") or each.get("src") for each in elements)))


def parse_fragment(html: str) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    # Inside a body, leading white space counts and no element moves to the head.
    return LexborHTMLParser("<body>" + html)
