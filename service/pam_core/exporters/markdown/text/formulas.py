"""Puts formulas between dollar signs, as Obsidian and most other viewers want them."""

import re

# None of them reaches over code, or over the next opening of its kind.
_FORMULAS = {
    "$": re.compile(r"\$(?!\s)((?:[^$`\\\n]++|\\[^`\n])++)(?<!\s)\$(?![\d$])"),
    "$$": re.compile(r"\$\$((?:[^$`\\]++|\\[^`]|\$(?!\$))++)\$\$(?!\$)"),
    "\\(": re.compile(r"\\\(((?:[^`\\]++|\\[^()`])++)\\\)"),
    "\\[": re.compile(r"\\\[((?:[^`\\]++|\\[^\[\]`])++)\\\]"),
}
_INSIDE = {
    "$$": re.compile(r"(?:[^$`\\]++|\\[^`]|\\$|\$(?!\$))*+"),
    "\\[": re.compile(r"(?:[^`\\]++|\\[^\[\]`]|\\$)*+"),
}
_CLOSINGS = {"$$": "$$", "\\[": "\\]"}
# Markdown escapes brackets in the same way, as in \[1\] and \[sic\].
_BRACKETED = re.compile(
    r"\d[\d,–-]*+(?: [\d,–-]++)*+|(?=.*?[^\W\d_]{3})(?! )[^\\^_={}+<>]++|[ .…]++"
)
# So do sed, grep and find, as in s/\(a.*\)/\1/ and \( -name a \).
_BEFORE_A_GROUP = re.compile(r"(?<![)\]])[/^]|[A-Za-z](?=\\[(\[][^_^])")
_IN_A_GROUP = re.compile(r"\.[*+]|\[\^|\[(?:0-9|a-z|A-Z)|^ -[a-z]{4,} |^\w{3,}\\\|\w{3}")
_DOLLAR = re.compile(r"(\\.)|\$", re.DOTALL)
_LINE_END = re.compile(r"\n[ \t]*")
# A viewer without formulas would see HTML, a picture, a link or a comment after these. A space
# prevents that, and means nothing in TeX.
_NEEDS_SPACE = re.compile(
    r"<(?=[!?]|[A-Za-z][A-Za-z0-9+.-]++:|/?[A-Za-z][A-Za-z0-9-]*+"
    r"(?:\s*+/?>|(?:\s++[A-Za-z_:][\w:.-]*+)++\s*+(?:=|/?>)))|!(?=\[)|\](?=\()|%(?=%)"
)
# The same for HTML and for a link's definition, where they would begin a block.
_BLOCK_START = re.compile(
    r"^[-+*>0-9.) \t]*+(?:<(?=/?[A-Za-z][A-Za-z0-9]*+(?:\s|$))|\[(?:[^\[\]\\]|\\.)*+\](?=:))",
    re.MULTILINE | re.DOTALL,
)


def formula_at(text: str, start: int, opening: str) -> tuple[str, int] | None:
    """Give the formula on one line, and where it ends in the text."""
    pattern = _FORMULAS.get(opening)
    if not pattern or not (found := pattern.match(text, start)) or found[1].isspace():
        return None
    tex = _LINE_END.sub(" ", found[1])
    # The dollars around an address are prices.
    if (opening == "$" and "://" in tex) or (opening == "\\[" and _BRACKETED.fullmatch(tex)):
        return None
    if opening[0] == "\\":
        if (start and _BEFORE_A_GROUP.match(text, start - 1)) or _IN_A_GROUP.search(tex):
            return None
        tex = _without_dollars(tex.strip())
        if (len(tex) - len(tex.rstrip("\\"))) % 2:  # it ended in an escaped space
            tex += " {}"
    dollars = "$" if opening in ("$", "\\(") else "$$"
    return dollars + _NEEDS_SPACE.sub(r"\g<0> ", tex) + dollars, found.end()


def closes_block(opening: str, line: str) -> bool | None:
    """Tell whether a line closes a displayed formula, or give None if it cannot be part of one."""
    inside = _INSIDE[opening].match(line)
    assert inside is not None
    return {"": False, _CLOSINGS[opening]: True}.get(line[inside.end() :].rstrip(" \t"))


def formula_block(opening: str, lines: list[str]) -> list[str]:
    """The lines begin with the opening, and end with the closing."""
    tex = "\n".join(lines).rstrip(" \t")[2:-2]
    if opening != "$$":
        tex = _without_dollars(tex)
    text = _NEEDS_SPACE.sub(r"\g<0> ", f"$${tex}$$")
    return _BLOCK_START.sub(r"\g<0> ", text).split("\n")


def _without_dollars(tex: str) -> str:
    return _DOLLAR.sub(lambda found: found[1] or "\\$", tex) if "$" in tex else tex
