"""A message's Markdown becomes HTML in which nothing runs and nothing loads."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pam_core.browsing.markup import as_html

TAGS = {
    *("p", "br", "hr", "em", "strong", "s", "a", "code", "pre", "blockquote", "ul", "ol", "li"),
    *("table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"),
}
PIECES = [
    *("<script>", "<img src=x onerror=y>", "<!--", "&#106;", '"', "'", "<", ">", "\\", "\0"),
    *(
        "[a](",
        "![a](",
        ")",
        "javascript:x",
        "data:image/png;base64,AA",
        "https://a.example/",
        "//a",
    ),
    *("$", "$$", "\\(", "\\)", "\\[", "\\]"),
    *("```", "`", "\n", "\n\n", " ", "# ", "> ", "1. ", "**", "a|b\n-:|-\n", "[a]: "),
]


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_only_inert_elements_and_web_links_come_out(markdown):
    for tag, attributes in Elements(as_html(markdown)).found:
        assert tag in TAGS
        assert attributes.keys() <= {"href", "title", "class", "start"}
        assert attributes.get("href", "https://").startswith(("https://", "mailto:"))


def test_a_remote_picture_is_a_link_and_no_line_is_hidden():
    html = as_html("![cat](https://a.example/cat.png)\n\n[a]: https://b.example/")

    assert '<a href="https://a.example/cat.png">cat</a>' in html
    assert "[a]: https://b.example/" in html


def test_a_very_long_message_is_shown_as_it_is():
    assert as_html("<b>*" * 30_000) == f"<pre>{'&lt;b&gt;*' * 30_000}</pre>\n"


@pytest.mark.parametrize(
    "formula",
    [r"\(a*b*c\)", r"$x_{1}*y*\{z\}$", "\\[\na \\\\[2pt]\n=\n- b\n\\]", "$$\n*a*\n=\nb\n$$"],
)
def test_a_formula_stays_as_it_was_written(formula):
    assert as_html(f"**So** {formula}") == f"<p><strong>So</strong> {formula}</p>\n"
    assert formula in as_html(f"```\n{formula}\n```")


def test_prices_are_no_formula():
    assert as_html("$5 is *less* than $10") == "<p>$5 is <em>less</em> than $10</p>\n"
