"""Finds phone numbers. Shape and context pick candidates, and `phonenumbers` knows which exist."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from pam_core.redaction.numbers import FREE_AFTER, FREE_BEFORE, stands_alone
from pam_core.redaction.spans import Finder, Span

# The words beside a number that say whether it is a phone's.
_NOUNS = (
    r"(?:tele|cell)?phones?|t[eé]l|t[eé]l[eé](?:f|ph)[oó]{1,2}n\w*|tlf|mobile?|mob|cell|cellulare"
    r"|celular|m[oó]vil|telem[oó]vel|portable|handy\w*|rufnummer|festnetz|fax|whatsapp|sms|hotline"
    r"|wa me|kontakt|landline|msisdn|puhelin\w*|тел|телефон\w*|моб\w*|τηλ\w*|điện thoại|sđt"
)
_ANYWHERE = (
    "电话|電話|手机|手機|携帯|致电|拨打|連絡先|联系方式|전화|휴대폰|핸드폰|연락처"
    "|โทร|เบอร์|هاتف|جوال|تلفن|טלפון|फ़ोन|फोन|मोबाइल"
)
# These have other meanings, so they count only right before the number.
_PHRASES = (
    r"(?:call|text|ring|dial|reach|contact)(?: \w+){0,2} (?:at|on)|call|dial|ph"
    r"|(?:call|text|ring|contact) (?:me|us|him|her|them)"
    r"|(?:my|his|her|our|their|contact)(?: \w+)? number(?: is)?"
    r"|(?:meine|seine|ihre) nummer(?: ist)?"
    r"|(?:erreich|ruf|appel|joign|joindre|ll[aá]m|chiam|lig[au]|звон|позвон|zadzwo)"
    r"\w*(?:[ -]\w+){0,3}"
    r"|(?:mon|mi|meu|mio|mijn|m[oó]j|мой) (?:n[uú]m[eé]ro?|nummer|номер)(?: \w{1,3})?"
)
_BEFORE = re.compile(
    rf"(?:\b(?:{_NOUNS})\b|{_ANYWHERE})[^0-9.!?\n]{{0,24}}\W{{0,8}}$|\b(?:{_PHRASES})[ :]{{1,3}}$"
)
_AFTER = re.compile(
    rf" ?\((?:{_NOUNS}|home|work)\)| is my (?:{_NOUNS}|number)\b"
    rf"|.{{0,4}}(?:{_ANYWHERE})"
)
_OTHER = re.compile(
    r"(?:\b(?:isbn|issn|id|order|invoice|serial|sku|part|ref|reference|tracking|ticket|case|account"
    r"|iban|imei|version|build|ssn|zip|doi|code|costs?|price|sold|sales|users|timestamp"
    r"|rechnung\w*|kunden\w*|bestell\w*|commande|pedido|заказ\w*)"
    r"(?: (?:number|no|nr|is|was))*|订单号?|注文番号)"
    r"""[ :#.="']{0,4}$|[$€£¥₹#=] ?$(?<![a-z]=)"""
)
_UNIT = re.compile(r" ?(?:[$€£¥₹₽円元원]|(?:eur|usd|gbp|chf|руб|km|kg|ms|bytes|units|users)\b)")
_WORD_BREAK = re.compile(r"_|(?<=\bwa)\.|(?<=[a-z]{2})(?=[A-Z][a-z])")

_DIGIT = "(?:[ ()./+-]{0,3}[0-9])"
# Only an international number has more than 13 digits.
_HINT = rf"(?:{FREE_BEFORE}(?:00{_DIGIT}{{3}}|[0-9])|\+{_DIGIT}{{5}}){_DIGIT}{{6,12}}{FREE_AFTER}"

# Where a national number is looked for: with a leading zero, and without.
_WITH_ZERO = (
    "GB DE FR JP KR AU IN CN IT NL BE CH AT SE FI IE NZ ZA TR UA IL ID TH VN PH TW NG EG AR"
)
_WITHOUT_ZERO = "US CN BR RU ES IT MX PL CO"

_RUN = re.compile(r"[0-9](?:[ ()./+-]{0,3}+[0-9]){6,}+")
_OPENING = re.compile(r"(?:\(?\+ ?\(?|\()$")
_CHUNK = re.compile(r"(?:\(?\+ ?\(?|\()?[0-9](?:[()./-]{0,2}+[0-9])*+")
_GROUP = re.compile("[0-9]+")
_MAX_CHUNKS = 7
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]?)?(?:\([2-9]..\) ?...[ .-]|[2-9]..([.-])...\1)[0-9]{4}")
# A leading zero that is no trunk prefix: a lone one, a ZIP code, bits, a row of padded numbers.
_PADDED = re.compile(r"0\D.*|\d{5}-\d{4}|[01 ]+|(?:0\d+ ){2,}0\d+")
_OTHER_NUMBER = re.compile(
    r"""(?:.*\ )?(?:(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d          # with a date
      | [0-3]?\d([./-])[0-3]?\d\2(?:19|20)?\d\d)(?:[ -].*)?
    | [0-3]\d\ [01]\d\ (?:19|20)\d\d.* | (?:19|20)\d\d[01]\d[0-3]\d
    | \(?(?:19|20)\d\d\)?\ ?[/-]?\ ?(?:19|20)\d\d                  # years
    | \d{1,3}(?:\.\d{1,3}){3}(?:/\d+)?                             # IP address
    | (?:.*[ (+-])?\d+\.\d+(?:[ )+-].*)?                           # with a fraction
    | 1\d{9}(?:\d{3})?                                             # Unix time
    | \d{3}-\d\d-\d{4} | 97[89][\d-]{10,14} | \d-\d+-\d+-\d        # social security, ISBN
    | [0-2]\d[0-5]\d\ ?-\ ?[0-2]\d[0-5]\d                          # opening hours
    """,
    re.VERBOSE,
)


def _announced_as_phone(text: str, start: int, end: int) -> bool:
    return bool(_BEFORE.search(_before(text, start)) or _AFTER.match(text[end : end + 20].lower()))


def _announced_as_other(text: str, start: int, end: int) -> bool:
    return bool(_OTHER.search(_before(text, start)) or _UNIT.match(text[end : end + 8].lower()))


def _before(text: str, start: int) -> str:
    return _WORD_BREAK.sub(" ", text[max(0, start - 48) : start]).lower()


def find(text: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        start, end = run.span()
        if opening := _OPENING.search(text, max(0, start - 4), start):
            start = opening.start()
        chunks = [found.span() for found in _CHUNK.finditer(text, start, end)]
        index, may_start = 0, True
        while index < len(chunks):
            start = chunks[index][0]
            # In a row of plain numbers, a phone number can only be the first.
            may_start = may_start or not text[start : chunks[index][1]].isdigit()
            ends = [last for _, last in chunks[index : index + _MAX_CHUNKS]]
            stop = _end_of_number(text, start, ends, end) if may_start else None
            if stop:
                yield start + (text[start] == "(" and ")" not in text[start:stop]), stop
            index += ends.index(stop) + 1 if stop else 1
            may_start = bool(stop)


def _end_of_number(text: str, start: int, ends: list[int], run_end: int) -> int | None:
    """Give the end of the longest number that exists, or else of a plausible one."""
    likely = None
    for end in reversed(ends):
        if not 7 <= end - start <= 28 or not stands_alone(text, start, end):
            continue
        number = text[start:end]
        if number[0] == "(" and ")" not in number:
            number = number[1:]
        if not 7 <= sum(map(len, _GROUP.findall(number))) <= 17:
            continue
        judge = _international if number.lstrip("(").startswith(("+", "00")) else _national
        exists, plausible = judge(number, text, (start, end), run_end - end)
        if exists:
            return end
        if plausible and not likely:
            likely = end
    return likely


def _international(number: str, text: str, span: Span, rest: int) -> tuple[bool, bool]:
    import phonenumbers

    groups = _GROUP.findall(number.replace("(0)", " "))
    has_plus = "+" in number[:2]
    try:
        parsed = phonenumbers.parse("+" + "".join(groups)[0 if has_plus else 2 :])
    except phonenumbers.NumberParseException:
        return False, False
    if phonenumbers.is_possible_number_with_reason(parsed):  # zero means possible
        return False, not rest and _announced_as_phone(text, *span)
    exists = phonenumbers.is_valid_number(parsed)
    if _announced_as_phone(text, *span):
        return exists, True
    if number.count(".") == 1:
        return False, False
    if exists and has_plus and len(groups) > 2:  # No price or id is written so.
        return True, True
    if _announced_as_other(text, *span):
        return False, False
    if has_plus:
        return exists, len("".join(groups)) >= 10
    return exists and len(groups) > 1 and len(groups[0]) > 2 and not rest, False


def _national(number: str, text: str, span: Span, rest: int) -> tuple[bool, bool]:
    if _OTHER_NUMBER.fullmatch(number):
        return False, False
    groups = _GROUP.findall(number)
    digits = "".join(groups)
    if len(digits) > 13:
        return False, False
    shaped = bool(_NORTH_AMERICAN.fullmatch(number)) or _is_chinese_mobile(number, text, span)
    grouped = not shaped and _is_phone_like(number, groups, rest)
    announced = _announced_as_phone(text, *span)
    if not (shaped or grouped or announced) or _announced_as_other(text, *span):
        return False, False
    return shaped or (grouped and _exists(number)), announced and rest <= 4


def _is_chinese_mobile(number: str, text: str, span: Span) -> bool:
    """These are seldom grouped, so the script around them has to serve as the cue."""
    nearby = text[max(0, span[0] - 4) : span[1] + 4]
    return bool(re.fullmatch("1[3-9][0-9]{9}", number) and re.search("[\u4e00-\u9fff]", nearby))


def _is_phone_like(number: str, groups: list[str], rest: int) -> bool:
    """Tell whether the digits are grouped as a phone number, and not as an amount or a series."""
    sizes = [len(group) for group in groups]
    if len(groups) < 2 or sum(sizes) < 9 or min(sizes[1:]) < 2 or "+" in number:
        return False
    if len(groups) > 3 and all(int(b) - int(a) == 1 for a, b in pairwise(groups)):
        return False
    if groups[0][0] == "0":
        return not _PADDED.fullmatch(number) and not (rest and set(sizes) == {2})
    if "(" in number:
        return True
    if "-" not in number and (rest or all(group[-1] == "0" for group in groups[1:])):
        return False
    return len(groups) > 2 and len(set(sizes[1:]) | {3}) > 1 and len(set(sizes)) > 1


@lru_cache(256)  # This takes a millisecond, and each reading of a text asks again.
def _exists(number: str) -> bool:
    """Tell whether some country has the number, and sets its first digits apart in this way."""
    import phonenumbers

    groups = _GROUP.findall(number)
    digits = "".join(groups)
    with_zero = digits[0] == "0"
    for region in (_WITH_ZERO if with_zero else _WITHOUT_ZERO).split():
        try:
            parsed = phonenumbers.parse(digits, region)
        except phonenumbers.NumberParseException:
            continue
        if not phonenumbers.is_valid_number_for_region(parsed, region):
            continue
        usual = _GROUP.findall(
            phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.NATIONAL)
        )
        if usual == groups or ((with_zero or "(" in number) and usual[0] == groups[0]):
            return True
    return False


FINDERS = (Finder(_HINT, find),)
