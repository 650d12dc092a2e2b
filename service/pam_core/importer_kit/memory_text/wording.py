"""Tells what a line is and whom it is about, by its form and by the words in `languages.py`."""

import re
from functools import cache
from typing import Literal

from pam_core.importer_kit.memory_text import languages, phrases
from pam_core.importer_kit.memory_text.languages import Row
from pam_core.spec.normal_forms import normalised
from pam_schemas.documents import MemoryType

# Words are looked for in no more than this, which also bounds what a pattern can cost.
LONGEST_PHRASE = 400  # characters
_LONGEST_LABEL = 6  # words
_LONGEST_HEADING = 80  # characters
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_DECORATION = re.compile(r"^[\W_]+|(?<![\W_])[\W_]+$")
_NUMBERING = re.compile(r"^(?:\d{1,2}|[IVX]{1,4}|[一二三四五六七八九十])(?:[.)]\s+|[、．]\s*)")
_PICTURES = re.compile(
    "^(?:[\u2190-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]|\\d\ufe0f?\u20e3|\\s)+"
)
_ASIDE = re.compile(r"[(（][^()（）]*[)）]\s*$")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])(?![」』）])")
_WORD = re.compile(r"[^\W\d_]")
_HEADINGS = (*(line for row in languages.TYPES.values() for line in row), *languages.TOPICS)
_HEADINGS += languages.ENTRIES
_NAME = re.compile(r"\W*([^\W\d_]{2,30}(?: [^\W\d_]{2,30})??)\W* (?=[a-z])")
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")


def _folded(text: str) -> str:
    plain = _ACCENTS.sub("", normalised("NFKD", text))
    return normalised("NFC", plain).replace("’", "'")


@cache
def pattern(row: Row, form: Literal["words", "anywhere"] = "words") -> re.Pattern[str]:
    choices = _folded("|".join(row))
    # Not \b, since Chinese and Japanese put no spaces between words.
    return re.compile(f"(?<![a-z])(?:{choices})(?![a-z])" if form == "words" else choices)


def _searchable(text: str) -> str:
    return _DECORATION.sub("", _folded(text[:LONGEST_PHRASE]).lower().replace("_", " "))


def is_one_of(row: Row, text: str) -> bool:
    return len(text) <= LONGEST_PHRASE and bool(pattern(row).fullmatch(_searchable(text)))


def starts_with(row: Row, text: str) -> bool:
    return bool(pattern(row).match(_searchable(text)))


def has_word(row: Row, text: str) -> bool:
    return bool(pattern(row).search(_searchable(text)))


def mentions(row: Row, text: str) -> bool:
    return bool(pattern(row, "anywhere").search(_searchable(text)))


def type_named_by(label: str, default: MemoryType = "fact") -> MemoryType:
    """The memory type that a heading or a path clearly names."""
    words = _searchable(label)
    named = (kind for kind, row in languages.TYPES.items() if pattern(row).search(words))
    return next(named, "preference" if is_one_of(languages.ATTITUDES, label) else default)


def is_category(label: str) -> bool:
    """A category only sorts the entries, as "Goals and plans" does and "Project Heron" does not."""
    if len(label) > _LONGEST_HEADING:
        return False
    aside = _ASIDE.search(label)
    if aside and aside[0].islower() and not mentions(languages.ATTITUDES, aside[0]):
        label = label[: aside.start()]
    rest, found = pattern(_HEADINGS).subn(" ", _searchable(label))
    return bool(found) and not re.search(r"\w", pattern(languages.FILLERS).sub("", rest))


def is_known(text: str) -> bool:
    """A category is one, and so is an attitude such as "Dislikes"."""
    return is_category(as_label(text)) or is_one_of(languages.ATTITUDES, text)


def has_heading_word(text: str) -> bool:
    return has_word(_HEADINGS, text)


def is_about_the_list(text: str) -> bool:
    """It holds for "Here is what I remember:", not for "Here is what I know of your son:"."""
    if not mentions(phrases.ANNOUNCEMENTS, text):
        return False
    return ends_sentence(text) or not (
        mentions(phrases.PARTICULARS, text) or has_word(languages.OTHERS, text)
    )


def says_nothing_is_stored(text: str) -> bool:
    return all(is_one_of(phrases.NOTHING_STORED, sentence) for sentence in sentences(text) or [""])


def as_label(text: str) -> str:
    """A heading or a lead-in without its emphasis, number, picture and colon."""
    text = _PICTURES.sub("", text.replace("**", "").strip("*_ "))
    return _NUMBERING.sub("", text).strip("*_:： ") or text


def length_of(text: str) -> int:
    """Count the words. Chinese and Japanese have about one for two characters."""
    spaced, characters = _UNSPACED.subn(" ", text)
    return sum(bool(_WORD.search(word)) for word in spaced.split()) + (characters + 1) // 2


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def ends_sentence(text: str) -> bool:
    return text.rstrip("*_\"'”’」)） ").endswith(tuple(".!?。！？"))


def is_label(text: str) -> bool:
    """A label is a few words that make no sentence, and has no value after it."""
    words = as_label(text)
    is_short = len(text) <= _LONGEST_HEADING and length_of(words) <= _LONGEST_LABEL
    return is_short and not (ends_sentence(words) or re.search(r":\s|[：\n]", words))


def names_someone(text: str) -> bool:
    """Someone other than the user, by how they are related."""
    return has_word(languages.OTHERS, text)


def is_group(heading: str) -> bool:
    """A group such as "Family" sorts the entries, and may be all that says whom they are about."""
    return has_word(languages.TYPES["relationship"], heading) and is_category(heading)


def is_about_the_user(text: str) -> bool:
    """The line "You row." is, and neither "Your son rows." nor "You row with him." is."""
    return starts_with(phrases.USER_AS_SUBJECT, text) and not (
        names_someone(text) or has_word(phrases.REFERS_BACK, text)
    )


def is_statement(text: str) -> bool:
    """The lines "Likes tea" and "You row" are statements, and "Raw onion" is not."""
    return starts_with(phrases.USER_AS_SUBJECT + phrases.VERBS, text) or mentions(
        phrases.VERB_ENDINGS, text
    )


def has_subject(text: str) -> bool:
    """The lines "Your son is six" and "Odile is a vet" have a subject."""
    if names_someone(text) or starts_with(phrases.USER_AS_SUBJECT, text):
        return True
    name = _NAME.match(text)
    if not name or not name[1].istitle() or starts_with(phrases.REFERS_BACK + phrases.VERBS, text):
        return False
    return starts_with(phrases.VERBS, text[name.end() :])


def refers_to(heading: str, text: str) -> bool:
    """A text refers to a heading by a pronoun, or by one of its words."""
    words = _LONG_WORD.findall(as_label(heading[:200]).lower())
    named = {word for word in words if not starts_with(phrases.USER, word)}
    return has_word(phrases.REFERS_BACK, text) or not named.isdisjoint(
        _LONG_WORD.findall(text.lower())
    )
