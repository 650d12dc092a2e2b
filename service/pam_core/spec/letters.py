"""Decides which spellings count as the same letters, when people search or redact."""

import re
import unicodedata
from collections.abc import Callable

# For use inside the brackets of a pattern: Thai, Lao, Tibetan, Burmese, Khmer, Japanese and
# Chinese, which put no space between words, and Korean, which joins particles to them.
UNSPACED = (
    "\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3005-\u3007\u3040-\u31ff\u3400-\u9fff"
    "\uac00-\ud7ff\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff"
)
# Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and variation selectors. The
# marks of other scripts make other letters.
ACCENT = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u1ab0-\u1aff\u1dc0-\u1dff"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# What Unicode does not decompose, though people type it plainly.
_PLAIN = str.maketrans(
    dict(zip("ıłøđðħ’‘ʼ“”", "iloddh'''\"\"", strict=True)) | {"æ": "ae", "œ": "oe"}
)
_MOST_REMEMBERED = 100_000


class Table(dict[int, str | None]):
    """Serves `str.translate`, and fills itself as characters are met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str | None:
        converted = self._convert(chr(code)) or None
        if len(self) < _MOST_REMEMBERED:
            self[code] = converted
        return converted


def plain_letters(character: str) -> str:
    """Lowercase a character and remove its accents. An invisible one gives nothing."""
    if unicodedata.category(character) == "Cs":  # half of a pair, which UTF-8 cannot hold
        return "\ufffd"
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    parts = ACCENT.sub("", folded).translate(_PLAIN)
    return "".join(part for part in parts if unicodedata.category(part) != "Cf")
