"""How the text looks for each target. Whatever a memory says, it stays inside its own item."""

import re
from collections.abc import Callable
from html import escape
from typing import NamedTuple

from pam_core.exporter_kit.markdown_text import inert, list_item, plain_lines
from pam_core.exporter_kit.memories import FROM_BEFORE, HEADINGS
from pam_schemas.documents import MemoryType
from pam_schemas.options import RenderTarget

_TAGS = ("<memories>\n", "</memories>\n")
# Not the @ of an e-mail address.
_IMPORT = re.compile(r"(?<![^\W_])@[^\s`]+?(?=[.,;:!?)]*+(?:[\s`]|$))")
_CODE = re.compile(r"(?<![^\s(])(`[^`]+`)(?![`@\\])")
_IMPORT_OR_BACKTICK = re.compile(rf"(\\*+)(`|{_IMPORT.pattern})?")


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


def _for_instruction_file(content: str) -> str:
    """Coding assistants read `@path` as an order to load that file, unless it stands in code."""
    is_plain = "`" not in content and not _IMPORT.search(content)
    return list_item(content, inert if is_plain else _without_imports)


def _without_imports(line: str) -> str:
    if "```" in line:
        return _IMPORT_OR_BACKTICK.sub(_as_text, inert(line))
    pieces = _CODE.split(line)
    pieces[::2] = [_IMPORT_OR_BACKTICK.sub(_as_text, inert(text)) for text in pieces[::2]]
    return "".join(pieces)


def _as_text(found: re.Match[str]) -> str:
    """Stray backticks are escaped, so that none pairs with those around an import."""
    slashes, word = found[1], found[2] or ""
    if word == "`":
        return found[0] if len(slashes) % 2 else f"{slashes}\\`"
    if not word:
        return found[0]
    after_backtick = " " * (found.string[found.start() - 1 : found.start()] == "`")
    return f"{after_backtick}`{slashes}{word}`"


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
        _for_instruction_file,
    ),
}
