"""Normalises Unicode in linear time."""

import re
import unicodedata
from functools import partial
from itertools import groupby
from typing import Literal

NormalForm = Literal["NFC", "NFD", "NFKC", "NFKD"]

_SHORT_TEXT = 1000
_MANY = 32
# Matches all that decomposes into combining marks, and some harmless symbols too.
_MANY_MARKS = re.compile(rf"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){{{_MANY},}}")


def normalised(form: NormalForm, text: str) -> str:
    """`unicodedata.normalize` alone takes quadratic time to put a run of marks in order."""
    # Few texts have such a run of any characters beyond ASCII, and that is quick to see.
    if len(text) > _SHORT_TEXT and b"?" * _MANY in text.encode("ascii", "replace"):
        text = _MANY_MARKS.sub(partial(_in_order, "NFKD" if "K" in form else "NFD"), text)
    return unicodedata.normalize(form, text)


def _in_order(decomposition: NormalForm, run: re.Match[str]) -> str:
    decomposed = "".join(unicodedata.normalize(decomposition, char) for char in run[0])
    stretches = groupby(decomposed, key=lambda char: not unicodedata.combining(char))
    return "".join("".join(sorted(chars, key=unicodedata.combining)) for _, chars in stretches)
