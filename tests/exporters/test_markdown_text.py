"""A message's Markdown keeps its meaning, loads nothing and stays inside the message."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pam_core.exporter_kit.markdown_text import Target, one_line, plain
from pam_core.exporters.markdown.chat_note import fold
from pam_core.exporters.markdown.text import isolated

PARSER = MarkdownIt("commonmark").enable("table")
PARSER.validateLink = lambda _: True  # as a viewer that trusts every link

BLOCK_PIECES = [
    *["\n", "\n\n"] * 5,
    *[" ", "  ", "    ", "\t", "\r", "> ", ">", "- ", "-", "1. ", "2. ", "# ", "---", "==="],
    *["```", "````", "~~~", "`", "``", "word", "\\", "%%", "- " * 9],
]
PIECES = [
    *BLOCK_PIECES,
    *["<img src=x>", "`<img src=x>`", "<div", "<!--", "<", "|", "a|b", "-|-", '"', "!", "(", ")"],
    *[
        "![a](http://r.example/x)",
        "![",
        "[",
        "]",
        "](",
        "](p.png)",
        "](/p)",
        " [a](/p)",
        "](javascript:x)",
        "![[a]]",
    ],
    *["[a]: http://r.example/y", "![a]", "[^1]", "]:", "$", "$$", "\\(", "\\)", "\\[", "\\]"],
]


def texts(pieces):
    return st.lists(st.sampled_from(pieces), min_size=2, max_size=30).map("".join)


def written(text):
    return isolated(text, lambda ref: Target(ref, is_picture=True) if ref == "p.png" else None)


def tokens(markdown):
    return [each for token in PARSER.parse(markdown) for each in (token, *(token.children or ()))]


def code_in(markdown):
    found = tokens(f"{markdown}\n")
    spans = [token.content.split() for token in found if token.type == "code_inline"]
    blocks = [token.content for token in found if token.type in ("fence", "code_block")]
    return spans, [re.sub(r"(?m)^[ \t]+$", "", block).rstrip("\n") for block in blocks]


@settings(max_examples=600)
@given(texts(PIECES), st.integers(0, 2))
def test_no_text_loads_anything_or_reaches_the_next_message(text, folds):
    markdown = written(text)
    for _ in range(folds):
        markdown = fold("note", "Fold", [markdown])
    note = f"{markdown}\n\n## Next\n\n[a] [^1]\n"

    assert PARSER.render(note).endswith("<h2>Next</h2>\n<p>[a] [^1]</p>\n")
    for token in tokens(note):
        assert not token.type.startswith("html")
        assert token.attrs.get("src", "p.png") == "p.png"
        assert token.attrs.get("href", "p.png").startswith(("http://r.example/", "p.png"))
        if token.type == "inline" and "`" not in token.content:
            assert "%%" not in token.content and "![[" not in token.content


@settings(max_examples=300)
@given(texts([piece for piece in BLOCK_PIECES if piece not in (">", "- " * 9)]))
def test_what_was_code_is_the_same_code(text):
    assert code_in(written(text)) == code_in(text)


@settings(max_examples=200)
@given(texts([*PIECES, "*", "_", "&amp;", "#", "~~", "^"]))
def test_plain_words_stay_words(text):
    words = one_line(text)

    for markdown in (f"# {plain(text)}", f"- {plain(text)}", f"[{plain(text)}](a.md)"):
        inside = [token for token in tokens(markdown) if token.nesting == 0]
        assert {token.type for token in inside} <= {"inline", "text"}
        assert "".join(token.content for token in inside if token.type == "text") == words


@pytest.mark.parametrize(
    "text",
    [
        "Plain, **bold**, a < b, 5% of $5 and $10, [1] and [a link](https://example.org/a_(b)).",
        "Use `<div>`, `![a](http://r.example)`, ``a`%%`` and `\\(x\\)`.",
        "```html\n<img src=x>\n\t%% $$ \\(x\\)\n```",
        "1. Run:\n   ```sh\n   cat <in\n\n   ```\n2. Done <https://example.org>",
        "> - ~~~\n>   <b>\n>   ~~~",
        "| a | b |\n|---|--:|\n| `<b>` | $x<y$ |\n| - | `a\\|b` |",
        "$a<b$, $0<x<1$ and $$\\sum_{i<n} [[i]]$$",
        "So\n$$\na &< b \\\\[2pt]\n- c\n$$\nholds.",
        "```mermaid\ngraph TD\nA[a<br>b] --> B\n```",
        "![mine](p.png) ![dot](data:image/png;base64,AAAA)",
        "As in \\[1\\] and \\[sic\\].",
        'sed "s/\\(foo\\)/x/", grep "\\(a.*\\)" and find . \\( -name a \\)',
        "| a |\n|---|\n| b<br>c |",
        "- a\n  - b\n    ```sh\n    ls\n\n    ```\n*   c\n\n<https://example.org>",
        "1. `<b>`\n```py\na = 1\n\nb = '<b>'\n\nc\n```\n\n$$\na\n\nb\n$$",
        "## User stories\n\n> [!NOTE]\n> `<b>`\n\nTitle\n=====\n\n* * *",
    ],
)
def test_harmless_text_stays_as_it_was_written(text):
    assert written(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("```py\nx = 1", "```py\nx = 1\n```"),
        ("- ~~~\n  x\ny", "- ~~~\n  x\n  ~~~\ny"),
        ("a\r```\rb\r\n", "a\n```\nb\n```"),
        ("Code:\n\n    <b>\n\t<i>", "Code:\n\n```\n<b>\n<i>\n```"),
        ("$$\nx", "\\$\\$\nx"),
        ("<!-- a <b>", "&lt;!-- a &lt;b>"),
        ("%% a ![[b]] [[c]]", "\\%\\% a !\\[\\[b\\]\\] \\[\\[c\\]\\]"),
        ("a[^1]\n\n[^1]: b", "a\\[^1\\]\n\n\\[^1\\]: b"),
        ("![a](https://r.example/a.png)", "[a](https://r.example/a.png)"),
        ("![](//r.example/a.png)", "!\\[\\]\\(//r.example/a.png)"),
        ("![][A]\n\n[a]: http://r.example", "[Image](http://r.example)\n\n\\[a]: http://r.example"),
        ("[![a](http://r/a)](http://r/b)", "\\[[a](http://r/a)\\] ([link](http://r/b))"),
        ("[[1]](https://example.org)", "[\\[1\\]](https://example.org)"),
        ("[a](JavaScript:x) [b](sandbox:/c)", "[a]\\(JavaScript:x) [b]\\(sandbox:/c)"),
        ("See [a.py](/src/__a.py:3).", "See `a.py` (/src/\\_\\_a.py:3)."),
        ("<javascript:x>", "&lt;javascript:x>"),
        ("http://r.example/`<b>`", "http://r.example/ `<b>`"),
        ("For $5, \\( a_1 \\) and \\[ b^2 \\]", "For \\$5, $a_1$ and $$b^2$$"),
        ("- \\[\n  a\n  = b\n  \\]", "- $$\n  a\n  = b\n  $$"),
        ("$<img src=x> ![a](b)$", "$< img src=x> ! [a] (b)$"),
        ("|a|b|\n|-|-|\n|`x|y`|\\(|z|\\)|", "|a|b|\n|-|-|\n|`x\\|y`|$\\|z\\|$|"),
        ("a\n    ```\n    <b>\n\n    ```", "a\n    \\`\\`\\`\n    &lt;b>\n\n````\n```\n````"),
        ("[a](http://r/50%%)", "[a](http://r/50%25%25)"),
        ("\x1b[1;31mred\x1b[0m <\x1b[mb>", "red &lt;b>"),
        ("Hi\n## User\n# **assistant** (1)", "Hi\n\\## User\n\n\\# **assistant** (1)\n"),
        ("System\n---\n2. a", "System\n\\---\n\n2. a"),
        ("**User** · *2025*", "\\**User** · *2025*"),
        ("> [!example]- Tool output", "> \\[!example]- Tool output"),
        ("```dataviewjs\nrun()\n```", "```text dataviewjs\nrun()\n```"),
        ("```mermaid\nA[<img src=x>]\n```", "```text mermaid\nA[<img src=x>]\n```"),
    ],
)
def test_risky_text_is_rewritten(text, expected):
    assert written(text) == expected


def test_code_in_a_fold_keeps_its_tabs_and_empty_lines():
    text = "```make\nall:\n\tcc\n\n\n  \n```\n\n\tindented"

    fences = [t.content for t in tokens(fold("note", "Fold", [written(text)])) if t.type == "fence"]

    assert fences == ["all:\n\tcc\n\n\n  \n", "indented\n"]


@pytest.mark.parametrize(
    "piece", ["[", "![a", "](http://(", "\\(", "\\[\n", "$a ", "> ", "- ", "<a ", "`", "[a]"]
)
def test_a_long_run_of_one_mark_gives_text_of_a_like_size(piece):
    text = f"[a]: http://r.example/{'a' * 5000}\n\n{piece * 10_000}"

    assert len(text) <= len(written(text)) < 15 * len(text)


def test_a_passage_of_very_many_lines_is_shown_as_code():
    text = "- <b>\n" * 10_000 + "- a"

    assert written(f"{text}\n\nEnd <b>") == f"```\n{text}\n```\n\nEnd &lt;b>"
