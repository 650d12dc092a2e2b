"""Finds payment card numbers by an issuer's prefix and length, and by the Luhn check."""

import re
from collections.abc import Iterator

from pam_core.redaction.numbers import FREE_BEFORE, stands_alone
from pam_core.redaction.spans import Finder, Span

_HINT = FREE_BEFORE + r"[2-6][0-9]{3}(?:(?:[\pZ\s\v.+_-]|\\n){0,3}[0-9]){9}"

_GAP = r"(?:\s{1,3}|[.+_-]| - )"
# A lookahead, so that a number which fails does not hide one that overlaps it.
_NUMBER = re.compile(
    rf"[2-6](?<![0-9A-Za-z].)(?=([0-9]{{12,18}}+|[0-9]{{3}}{_GAP}(?:[0-9]{{6}}{_GAP}[0-9]{{4,5}}+"
    rf"|[0-9]{{4}}{_GAP}[0-9]{{4}}{_GAP}[0-9]{{1,4}}+))({_GAP}[0-9]{{3}}(?![0-9]))?)"
)
_ISSUERS = re.compile(
    r"""4(?:.{12}|.{15}|.{18})                                    # Visa
    | (?:5[1-5]..|222[1-9]|22[3-9].|2[3-6]..|27[01].|2720).{12}   # Mastercard
    | 3[47].{13}                                                  # American Express
    | (?:30[0-5]|3[689].).{11}(?:..)?                             # Diners Club
    | 35(?:2[89]|[3-8].).{12,15}                                  # JCB
    | (?:6011|64[4-9].|65..|62..|220[0-4]).{12,15}                # Discover, UnionPay, Mir
    | (?:60..|508.|506.|509.|636.).{12}                           # RuPay, Elo, Verve
    | (?:5018|5020|5038|5893|6304|6759|676[1-3]).{9,15}           # Maestro
    """,
    re.VERBOSE,
)
_CUE = re.compile(
    r"card|visa|amex|maestro|unionpay|\bcc|karte|cart[eaã]|tarjeta|карт|卡|カード|카드",
    re.IGNORECASE,
)
_COLUMN = re.compile(r" +[0-9]{4}(?![0-9/])")
_DOUBLED = str.maketrans("0123456789", "0246813579")


def find(text: str) -> Iterator[Span]:
    cards = [span for found in _NUMBER.finditer(text) if (span := _card_at(text, found))]
    starts, ends = {start for start, _ in cards}, {end for _, end in cards}
    for start, end in cards:
        before = text[max(0, start - 60) : start]
        in_row = not text[start:end].isdigit() and (
            (_COLUMN.match(text, end, end + 9) and end + 1 not in starts)
            or (_COLUMN.match(before[::-1]) and start - 1 not in ends)
        )
        # One number in ten passes the check, and these are more often ids or rows of a table.
        doubtful = in_row or (text[start:end].isdigit() and not 14 <= end - start <= 16)
        if not doubtful or _CUE.search(before):
            yield start, end


def _card_at(text: str, found: re.Match[str]) -> Span | None:
    start = found.start()
    for end in (found.end(2), found.end(1)):
        digits = re.sub("[^0-9]", "", text[start:end]) if end > 0 else ""
        if _ISSUERS.fullmatch(digits) and _passes_luhn(digits) and stands_alone(text, start, end):
            return start, end
    return None


def _passes_luhn(digits: str) -> bool:
    return sum(map(int, digits[::-2] + digits[-2::-2].translate(_DOUBLED))) % 10 == 0


FINDERS = (Finder(_HINT, find),)
