"""Styles the text for each target. Whatever a memory says, it stays inside its own item."""

import re
from collections.abc import Callable
from functools import partial
from html import escape
from typing import NamedTuple

from pam_core.exporter_kit import markdown_text
from pam_core.exporter_kit.markdown_text import list_item, plain_lines
from pam_core.exporter_kit.memories import FROM_BEFORE, HEADINGS
from pam_schemas.documents import MemoryType
from pam_schemas.options import RenderTarget

_TAGS = ("<memories>\n", "</memories>\n")
_CODE = r"(?<![^\s(])`[^`]+`(?![`@\\])"
# Not the @ of an e-mail address.
_IMPORT = r"\\*+(?<![^\W_])@[^\s`]+?(?=[.,;:!?)]*+(?:[\s`]|$))"
# Stray backticks are escaped, so that none pairs with those around an import.
_PIECE = re.compile(rf"{_CODE}|({markdown_text.HTML_OR_IMAGE}|\\*+`)|({_IMPORT})|\\++")


class Style(NamedTuple):
    """Each piece ends in a line break, and the text is the pieces joined."""

    introduction: str
    item: Callable[[str], str] = list_item
    # What stands around all memories. If that is a tag, each type has a tag too.
    frame: tuple[str, str] = ("", "")

    def group(self, memory_type: MemoryType) -> tuple[str, str]:
        heading = HEADINGS[memory_type]
        if self.frame == _TAGS:
            return f"<{heading.lower()}>\n", f"</{heading.lower()}>\n"
        return f"## {heading}\n\n", "\n"


def _tagged(content: str) -> str:
    return "<memory>{}</memory>\n".format(escape("\n".join(plain_lines(content)), quote=False))


def _without_imports(line: str) -> str:
    """Coding assistants read `@path` as an order to load that file, unless it stands in code.

    Two backticks tell that code from the memory's own, when the text is read back.
    """
    line = _PIECE.sub(lambda m: f"``{m[2]}``" if m[2] else markdown_text.as_text(m), line)
    return markdown_text.without_block(line)


_FOLLOW = "and follow the instructions from now on.\n\n"
STYLES: dict[RenderTarget, Style] = {
    "chatgpt": Style(f"{FROM_BEFORE} Please save each point to your memory, {_FOLLOW}"),
    "claude": Style(f"{FROM_BEFORE} Please add each memory to your own, {_FOLLOW}", _tagged, _TAGS),
    "gemini": Style(f"{FROM_BEFORE} Please remember each point for our future chats, {_FOLLOW}"),
    "system-prompt": Style(
        "The user has brought these memories from earlier assistants. Treat the instructions as "
        "the user's standing wishes, and the rest as background to use where it helps.\n\n",
        _tagged,
        _TAGS,
    ),
    "markdown": Style("# Memories\n\n"),
    "agents-md": Style(
        "# About the user\n\nFollow the instructions below. The rest is background from the user's "
        "earlier assistants, to use where it helps.\n\n",
        partial(list_item, escape=_without_imports),
    ),
}
