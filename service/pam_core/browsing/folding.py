"""The form in which texts and queries are compared: words, in one case and without accents."""

import re
import unicodedata

from pam_core.spec.letters import UNSPACED, Table, plain_letters
from pam_core.spec.normal_forms import normalised

# What separates words in folded text. SQLite's `ascii` tokenizer has the same rule.
SEPARATOR = r"[\x00-/:-@\[-`{-\x7f]"
WORD_CHARACTER = f"[^{SEPARATOR[1:]}"
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")

# These names are words with their signs, or each would be found as a mere letter.
_WORD = re.compile(rf"c\+\+|[cf]#(?!{WORD_CHARACTER})|{WORD_CHARACTER}+")
_PLUSES = re.compile(rf"\+\+(?<=(?<!{WORD_CHARACTER})c\+\+)")
_SHARP = re.compile(rf"#(?<=(?<!{WORD_CHARACTER})[cf]#)(?!{WORD_CHARACTER})")
_ASCII = bytes(range(128))
# These Korean letters and Japanese marks join the character before them.
_JOINING = re.compile("[\u1160-\u11ff\u3099\u309a\uff9e\uff9f]")
# Up to here, a pass for each character is quicker than one pass that looks up every character.
_MOST_PASSES = 40


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    data = text.encode(errors="replace").lower()
    others = data.translate(None, _ASCII).decode()
    if _JOINING.search(others):
        return normalised("NFKC", text).translate(_TABLE)
    if len(others) * 8 > len(text) or len(distinct := set(others)) > _MOST_PASSES:
        return text.translate(_TABLE)
    text = data.decode()
    for character in distinct:
        text = text.replace(character, _TABLE[ord(character)] or "")
    return text


def words_in(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def indexed(folded: str) -> str:
    """Write the signs of C++ and C# as ones that SQLite keeps, and that folding never gives."""
    folded = _PLUSES.sub("± ", folded) if "+" in folded else folded
    return _SHARP.sub("¤", folded) if "#" in folded else folded


def _fold_character(character: str) -> str:
    """Where a script has no spaces, each character is a word, and a query is a phrase of them."""
    if (plain := unicodedata.normalize("NFKC", character)) != character:
        return "".join(map(_fold_character, plain))
    category = unicodedata.category(character)
    if category == "So" or (UNSPACED_CHARACTER.match(character) and category[0] in "LMN"):
        return f" {character} "  # "So" is the category of emoji.
    is_in_word = category[0] in "LMN" or (category == "Cf" and character != "\u200b")
    return plain_letters(character) if is_in_word or character.isascii() else " "


_TABLE = Table(_fold_character)
