"""Tells whether a quote stands in a text, and whether it is long enough to prove anything."""

import re

from pam_core.spec.letters import UNSPACED
from pam_core.spec.normal_forms import normalised

# With "<", since the digest sometimes writes an angle quotation mark for it.
_QUOTATION_MARKS = re.compile('["`<‘’‚‛“”„‟«»‹›「」『』′ʼ]')
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_INVISIBLE = re.compile("[\xad\u200b-\u200f\u2060\ufe0f\ufeff]")
# A letter of a script that puts spaces between words, or an Indic vowel sign.
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0971-\u0dff])"
_IDLE_SPACE = re.compile(rf" (?:(?!{_LETTER})|(?<!{_LETTER} ))")
_WORD = re.compile(f"{_LETTER}+")
_TWO_LETTERS = re.compile(_LETTER * 2)
# What belongs to the word or number before or after it, and changes its meaning.
_JOINED_BEFORE = re.compile(r"\b(?:non|ex|anti|un|não|step|half)-\Z")
_JOINED_AFTER = re.compile(r"(?<=n)'t\b|-free\b|-in-law\b|(?<=\d)[.,]\d")
_OUTER_SIGNS = "'.,;:!?-。、"
_IDLE_COMMA = re.compile(r",(?!\d)")
# Han and Hangul characters say about twice as much as others.
_DENSE = re.compile("[\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]")
_UNSPACED = re.compile(f"[{UNSPACED}]")
# The fewest letters, by the number of words. "I am vegan" passes, and "thank you" does not.
_FEWEST_LETTERS = {1: 16, 2: 12}
_FEWEST_LETTERS_OTHERWISE = 8
# The words by which people speak of themselves. Some languages do so by the verb alone.
FIRST_PERSON = re.compile(
    r"\b(?:i(?=['’]| [a-z]{2})|my|we|our|eu|meus?|minhas?|sou|tenho|moro|estou|yo|mis?|soy|tengo"
    r"|vivo|estoy|je|j(?=['’])|mon|ma|mes|ich|mein\w{0,2}|io|mi[oa]|sono|ik|mijn|jag|jeg|jestem|mam"
    r"|mój|moja|ben|benim|я|мо[йяеи]|меня|мне|أنا|אני|saya|tôi)\b|[我私僕俺]|나는|저는|[내제]가|मैं|मेर|ฉัน",
    re.IGNORECASE,
)


def comparable(text: str) -> str:
    """Remove what copying may change: case, spacing, emphasis and the style of quotation marks."""
    if not text.isascii():
        text = _DASHES.sub("-", _INVISIBLE.sub("", normalised("NFKC", text)))
        text = text.replace("İ", "i").replace("ı", "i")  # Turkish pairs their cases otherwise
    text = _QUOTATION_MARKS.sub("'", text.casefold().replace("*", ""))
    return _IDLE_SPACE.sub("", " ".join(text.split()))


def comparable_quote(quote: str) -> str:
    """Remove also the marks that a model may put around a quote."""
    return comparable(quote).strip(_OUTER_SIGNS)


def wording(content: str) -> str:
    """A memory's words, without the subject, commas and full stop in which lists differ."""
    words = comparable(_IDLE_COMMA.sub(" ", content)).strip("'.;:!。")
    return words.removeprefix("the user ").removeprefix("user ")


def is_meaningful(quote: str) -> bool:
    """The quote must be in its comparable form."""
    words = _WORD.findall(quote)
    letters = sum(map(len, words))
    if unspaced := len(_UNSPACED.findall(quote)):
        return letters + unspaced + len(_DENSE.findall(quote)) >= _FEWEST_LETTERS_OTHERWISE
    if letters >= _FEWEST_LETTERS.get(len(words), _FEWEST_LETTERS_OTHERWISE):
        return True
    # "I'm vegan" says something, and "I am a" does not.
    rest, count = FIRST_PERSON.subn("", quote)
    return count > 0 and letters > 5 and any(len(word) > 3 for word in _WORD.findall(rest))


def cuts_a_word(text: str, start: int, end: int) -> bool:
    """A manager did not write "I am a man", though those letters stand there."""
    in_number = start > 1 and text[start].isdigit() and _JOINED_AFTER.match(text, start - 1)
    if in_number or _JOINED_AFTER.match(text, end):
        return True
    if _JOINED_BEFORE.search(text, max(0, start - 5), start):
        return True
    return any(edge and _TWO_LETTERS.match(text, edge - 1) for edge in (start, end))
