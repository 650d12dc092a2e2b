"""Tells the finders of phone and card numbers where a number stands alone."""

import re

# The first reads backwards. A neighbour with a digit, or of hex letters alone, makes the number
# part of a UUID, a version or a fraction; a word, as in `visa-4111…`, does not.
_JOINED_BEFORE = re.compile(r"[A-Za-z0-9]|[-._](?:[A-Za-z]*+[0-9]|[A-Fa-f]{4,}+(?![A-Za-z]))")
_JOINED_AFTER = re.compile(
    r"(?!x[0-9]{1,5}\b|ext)[A-Za-z0-9%]|\.[0-9]|[-_](?:[A-Za-z]*+[0-9]|[A-Fa-f]{4,}+(?![A-Za-z]))"
)
# The same for hints, since RE2 cannot look around.
FREE_BEFORE = r"(?:^|\\n|[^\w.-]|(?:^|[^A-Za-z0-9]|[G-Zg-z][A-Fa-f]*)[A-Fa-f]{0,3}[-._])"
FREE_AFTER = (
    r"(?:$|[^\w%.-]|x|ext|\.(?:$|[^0-9])|[-_](?:[A-Fa-f]{0,3}(?:$|[^A-Za-z0-9])|[A-Fa-f]*[G-Zg-z]))"
)


def stands_alone(text: str, start: int, end: int) -> bool:
    """Tell whether a number is no part of a longer id or number."""
    before = text[max(0, start - 16) : start][::-1]
    return not (
        _JOINED_AFTER.match(text, end, end + 16)
        or (_JOINED_BEFORE.match(before) and not text.startswith("-+", start - 1))
    )
