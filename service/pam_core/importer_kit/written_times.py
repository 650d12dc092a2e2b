"""Reads dates and times as people's languages and spreadsheets write them."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from babel import Locale

from pam_core.importer_kit.timestamps import parse_time
from pam_core.spec.normal_forms import normalised

LONGEST_TIME = 80  # characters

_SERIAL = re.compile(r"[3-7]\d{4}([.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u061c]")
_CLOCKS = (
    re.compile(r"(?<![\d+])(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?(?!\d)"),
    re.compile(r"(?<=\s)(\d\d?)\.(\d\d)(?:\.(\d\d)())?(?![\d.])"),
    re.compile(r"(?<=\s)(\d\d?) h (\d\d)(?: min (\d\d) s())?"),
)
_OFFSET = r"(?P<sign>[+−-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?"
_NAMED_OFFSET = re.compile(rf"(?:GMT|UTC) ?{_OFFSET}")
_BARE_OFFSET = re.compile(rf"{_OFFSET}$")
_ZONE_NAME = re.compile(r"(?<![^\W\d])(?![AP]M\b)(?:[A-ZČ]{2,5}|МСК|Z)\b")
_DOTTED = re.compile(r"\d\. ?\d\d?\. ?\d")
_PADDED_AND_ZONELESS = re.compile(r"\s*0\d[/-]\d+[/-][\d\s:,]*")
_NUMBER = re.compile(r"\d+")
_CHINA = timedelta(hours=8)
_BUDDHIST_ERA = 543  # years ahead, in Thai dates

Day = tuple[int, int, int]
# The first language that knows all of a date's words decides. Each is loaded only when reached.
_LANGUAGES = (
    "en en_GB de es pt fr ru ja ko zh zh_Hant el it nl pl tr uk cs sv da nb fi ro hu id vi th hi "
    "ar he bg ca hr sk sl sr lt lv et ms fil bn de_AT es_MX pt_PT fr_CA"
)
_QUOTED_OR_FIELD = re.compile(r"'([^']*)'|[A-Za-z]+")
_MONTH_PREFIX = re.compile(r"([^\W\dA-Za-z]+)MMM")
_FORMS = [(use, width) for use in ("format", "stand-alone") for width in ("abbreviated", "wide")]
_NOON = 12 * 3600
_BETWEEN_WORDS = re.compile(r"[\d\s,،/()\[\]{}:-]+")
# CLDR has these only in patterns that Babel does not offer, or not at all.
_JOINING_WORDS = ("at", "of", "st", "nd", "rd", "th", "er", "o", "t", "um", "uhr", "à", "às", "kl")

# CLDR and the tz database have dropped most of these, but exports still print them.
_ZONES_BY_HOURS = {
    -10: "HST",
    -9: "AKST HDT",
    -8: "PST AKDT HNP",
    -7: "MST PDT HAP HNR",
    -6: "CST MDT HAR HNC",
    -5: "EST CDT COT PET ECT HNE HAC",
    -4: "AST EDT CLT BOT VET HAE",
    -3.5: "NST",
    -3: "BRT ART ADT CLST UYT",
    -2.5: "NDT",
    -2: "BRST",
    0: "UTC GMT WET WEZ Z",
    1: "CET MEZ BST WEST WESZ WAT SEČ",
    2: "CEST MESZ EET OEZ SAST CAT SELČ",
    3: "EEST OESZ MSK МСК TRT EAT IDT",
    4: "GST",
    5: "PKT",
    5.5: "IST",
    5.75: "NPT",
    7: "ICT WIB",
    8: "HKT SGT MYT PHT AWST WITA",
    9: "JST KST WIT",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_ZONES = {
    name: timedelta(hours=hours)
    for hours, names in _ZONES_BY_HOURS.items()
    for name in names.split()
}
# Also China and Cuba; Ireland and Israel; Arabia.
_SHARED_ZONE_NAMES = frozenset({"CST", "IST", "AST"})

Half = Literal["am", "pm"]


class WrittenTime(NamedTuple):
    """The instant in UTC by each reading of "3/4/2025". Most spellings give the same by both."""

    day_first: datetime | None
    month_first: datetime | None
    # A zone's name that is unknown, and was taken for UTC, or that several zones share.
    unclear_zone: str = ""

    @property
    def is_ambiguous(self) -> bool:
        return bool(self.day_first and self.month_first and self.day_first != self.month_first)

    def pick(self, *, day_first: bool) -> datetime:
        """The preferred reading, or the only one that is possible."""
        time = (self.day_first if day_first else None) or self.month_first or self.day_first
        assert time is not None
        return time


class _Date(NamedTuple):
    # As read with the day first, and with the month first.
    days: tuple[Day | None, Day | None]
    half: Half | None
    zone_offset: timedelta
    unclear_zone: str


class DateOrder(NamedTuple):
    day_first: bool
    certain: bool


def read_time(text: str) -> WrittenTime | None:
    """Give None unless the text is a date, with or without a time, and nothing else.

    A time without a zone is taken as UTC, and a month without a day as its first day.
    """
    text = text.strip()
    if len(text) > LONGEST_TIME or not _NUMBER.search(text):
        return None
    if _SERIAL.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        time: datetime | None = _SERIAL_ZERO + timedelta(seconds=seconds)
    else:
        time = parse_time(text)
    if time:
        return WrittenTime(time, time)
    return _read_spelling(_DIRECTION_MARKS.sub("", normalised("NFKC", text)))


def date_order(texts: Iterable[str]) -> DateOrder:
    """Tell whether the day comes first in a file's dates. A number above 12 settles it for all."""
    proofs: Counter[bool] = Counter()
    padded = False
    for text in texts:
        written = read_time(text)
        if written and not (written.day_first and written.month_first):
            proofs[written.month_first is None] += 1
        # American spreadsheets write no leading zero, and most others do.
        padded = padded or bool(_PADDED_AND_ZONELESS.fullmatch(text))
    if not proofs:
        return DateOrder(padded, certain=False)
    return DateOrder(proofs[True] > proofs[False], certain=len(proofs) == 1)


def _read_spelling(text: str) -> WrittenTime | None:
    offset = _NAMED_OFFSET.search(text)
    text = _without(offset, text)
    clock = next(filter(None, (pattern.search(text) for pattern in _CLOCKS)), None)
    before, after = (text[: clock.start()], text[clock.end() :]) if clock else (text, None)
    if after and not offset:
        offset = _BARE_OFFSET.search(after)
        after = _without(offset, after)
    date = _read_date(before, after)
    if date is None or (since_midnight := _since_midnight(clock, date.half)) is None:
        return None
    shift = since_midnight - (_stated_offset(offset) if offset else date.zone_offset)
    day_first, month_first = _instant(date.days[0], shift), _instant(date.days[1], shift)
    if not (day_first or month_first):
        return None
    return WrittenTime(day_first, month_first, date.unclear_zone)


@lru_cache(maxsize=64)
def _read_date(before: str, after: str | None) -> _Date | None:
    """Read what stands around the clock. It is cached, since a log repeats that all day."""
    text, zone = before, ""
    if after is not None:
        text = f"{before} {after}"
        name = _zone_name(text, len(before))
        text, zone = _without(name, text), name[0] if name else ""
    meaning = _meaning_of(_words_in(text))
    if meaning is None:
        return None
    offset = _CHINA if zone == "CST" and "年" in text else _ZONES.get(zone, timedelta())
    is_unclear = zone in _SHARED_ZONE_NAMES or zone not in _ZONES
    return _Date(_days(text, meaning.month), meaning.half, offset, zone if is_unclear else "")


def _without(found: re.Match[str] | None, text: str) -> str:
    return f"{text[: found.start()]} {text[found.end() :]}" if found else text


def _zone_name(text: str, clock_at: int) -> re.Match[str] | None:
    """Capitals before the clock may as well be a month, so there only a known name counts."""
    names = _ZONE_NAME.finditer(text)
    return next((name for name in names if name[0] in _ZONES or name.start() > clock_at), None)


def _stated_offset(stated: re.Match[str]) -> timedelta:
    size = timedelta(hours=int(stated["hours"]), minutes=int(stated["minutes"] or 0))
    return size if stated["sign"] == "+" else -size


def _since_midnight(clock: re.Match[str] | None, half: Half | None) -> timedelta | None:
    if clock is None:
        return None if half else timedelta()
    hour, minute, second = (int(number or 0) for number in clock.group(1, 2, 3))
    if hour > 24 or minute > 59 or second > 60:
        return None
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "pm" else 0)
    fraction = float("0." + (clock[4] or "")[1:])
    return timedelta(hours=hour, minutes=minute, seconds=second + fraction)


def _days(text: str, month: int | None) -> tuple[Day | None, Day | None]:
    """Year, month and day, as read with the day first and with the month first."""
    spellings = _NUMBER.findall(text)
    lengths, numbers = [len(each) for each in spellings], [int(each) for each in spellings]
    day: Day | None = None
    if month and lengths == [4]:
        day = numbers[0], month, 1
    elif month and len(numbers) == 2 and lengths[0] == 4:
        day = numbers[0], month, numbers[1]
    elif month and len(numbers) == 2 and lengths[1] in (2, 4):
        day = numbers[1], month, numbers[0]
    elif not month and len(numbers) == 3 and lengths[0] == 4:
        day = numbers[0], numbers[1], numbers[2]
    elif not month and len(numbers) == 3 and lengths[2] in (2, 4):
        first, second, year = numbers
        day = year, second, first
        # No language writes the month first between dots.
        if second > 12 or not _DOTTED.search(text):
            return day, (year, first, second)
    return day, day


def _instant(day: Day | None, shift: timedelta) -> datetime | None:
    if day is None:
        return None
    year = day[0] + 2000 if day[0] < 100 else day[0]
    try:
        return datetime(year - _BUDDHIST_ERA * (2500 < year < 2700), *day[1:], tzinfo=UTC) + shift
    except (ValueError, OverflowError):
        return None


class Meaning(NamedTuple):
    month: int | None = None
    half: Half | None = None


def _words_in(text: str) -> tuple[str, ...]:
    """Give the words in one spelling, so that "p. m." and "PM" are the same."""
    text = normalised("NFKC", text).casefold()
    text = re.sub(r"(?<![^\W\d])([^\W\d])\. ?(?=[^\W\d]\.)", r"\1", text).replace(".", " ")
    return tuple(filter(None, _BETWEEN_WORDS.split(text)))


@lru_cache(maxsize=1024)
def _meaning_of(words: tuple[str, ...]) -> Meaning | None:
    """Give None unless some language has all of the words in its dates."""
    if not words:
        return Meaning()
    for language in _LANGUAGES.split():
        vocabulary = _vocabulary(language)
        if all(word in vocabulary for word in words):
            meanings = [vocabulary[word] for word in words]
            # The last, since a weekday comes first and may be spelt like a month.
            month = next((each.month for each in reversed(meanings) if each.month), None)
            return Meaning(month, next((each.half for each in meanings if each.half), None))
    return None


@cache
def _vocabulary(language: str) -> dict[str, Meaning]:
    locale = Locale.parse(language)
    formats = (locale.date_formats, locale.time_formats, locale.datetime_formats)
    patterns = " ".join(
        getattr(each, "pattern", each) for kind in formats for each in kind.values()
    )
    weekdays = [name for use, width in _FORMS for name in locale.days[use][width].values()]
    fillers = [*_JOINING_WORDS, _QUOTED_OR_FIELD.sub(r" \1 ", patterns), *weekdays]
    months = _months(locale)
    for prefix in set(_MONTH_PREFIX.findall(patterns)):
        months |= {prefix + word: meaning for word, meaning in months.items()}
    return _halves(locale) | dict.fromkeys(_words_in(" ".join(fillers)), Meaning()) | months


def _months(locale: Locale) -> dict[str, Meaning]:
    months: dict[str, Meaning] = {}
    for use, width in _FORMS:
        names = {month: _words_in(name) for month, name in locale.months[use][width].items()}
        uses = Counter(word for words in names.values() for word in words)
        # In "8月" or "thg 8" the word is that of every month, and the number tells which.
        for month, words in names.items():
            months |= {word: Meaning(month if uses[word] == 1 else None) for word in words}
    return months


def _halves(locale: Locale) -> dict[str, Meaning]:
    """Chinese also names the part of the day, such as the evening."""
    periods: dict[str, Half] = {"am": "am", "pm": "pm"}
    halves = {period: Meaning(half=half) for period, half in periods.items()}
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        if rule.get("from", 0) < rule.get("before", 0):
            periods[period] = "am" if rule["from"] < _NOON else "pm"
    for period, half in periods.items():
        words = _words_in(locale.day_periods["format"]["abbreviated"].get(period, ""))
        if len(words) == 1 or period == half:
            halves = dict.fromkeys(words, Meaning(half=half)) | halves
    return halves
