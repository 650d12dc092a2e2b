"""Rewrites a message's Markdown so that it loads nothing and has no effect on what follows it.

Most text has nothing risky in it, and is copied. The rest is read as CommonMark reads it, and
written in a form on which viewers agree, since what one takes for code another must not run.
"""

from pam_core.exporters.markdown.text.blocks import Blocks
from pam_core.exporters.markdown.text.links import FindFile, Links
from pam_core.exporters.markdown.text.paragraphs import Paragraph
from pam_core.exporters.markdown.text.risks import may_have_risk
from pam_core.reporting.controls import without_colours


def isolated(text: str, find_file: FindFile) -> str:
    """To stand between empty lines, after anything but a list, in at most two quotations."""
    text = with_line_feeds(text).strip("\n")
    if not may_have_risk(text):
        return text
    pieces = Blocks(text).read()
    links = Links(find_file, len(text))
    if "]:" in text:
        for piece in pieces:
            if isinstance(piece, Paragraph):
                links.learn_definitions("\n".join(piece.lines))
    return "".join([p if isinstance(p, str) else p.written(links) for p in pieces])[1:]


def with_line_feeds(text: str) -> str:
    """Also remove colour codes, and replace NUL as Markdown does."""
    text = without_colours(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "\ufffd") if "\0" in text else text
