"""RFC 3339 times as instants that compare exactly, leap seconds and long fractions included."""

import re
from datetime import UTC, date, datetime
from typing import NamedTuple

_RFC_3339 = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)[Tt]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:\.(\d+))?"
    r"(?:[Zz]|([+-])([01]\d|2[0-3]):([0-5]\d))",
    re.ASCII,
)
_MINUTES_PER_DAY = 24 * 60
_DAYS_PER_400_YEARS = 146_097
# `date` has no year 0, so dates are counted in the same year of the cycle that began in 2000.
_EPOCH_DAY = date(1970, 1, 1).toordinal() + 5 * _DAYS_PER_400_YEARS


class Instant(NamedTuple):
    minute: int  # since 1970, in UTC
    second: int  # 60 in a leap second
    fraction: str  # without trailing zeros, so that the digits compare as text


def parse_instant(text: object) -> Instant | None:
    """None for anything that is not an RFC 3339 time."""
    match = _RFC_3339.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    fraction, sign, offset_hours, offset_minutes = match.groups()[6:]
    cycles, year_in_cycle = divmod(year, 400)
    try:
        days = date(2000 + year_in_cycle, month, day).toordinal()
    except ValueError:
        return None
    days += cycles * _DAYS_PER_400_YEARS - _EPOCH_DAY
    offset = int(sign + offset_hours) * 60 + int(sign + offset_minutes) if sign else 0
    minutes = days * _MINUTES_PER_DAY + hour * 60 + minute - offset
    if second == 60 and (minutes + 1) % _MINUTES_PER_DAY:
        return None  # a leap second ends a day in UTC
    return Instant(minutes, second, (fraction or "").rstrip("0"))


def is_before(first: object, second: object) -> bool:
    """Whether both are RFC 3339 times, and the first is the earlier."""
    if not (isinstance(first, str) and isinstance(second, str)):
        return False
    if first >= second and _spelt_alike(first, second):
        return False
    earlier, later = parse_instant(first), parse_instant(second)
    return earlier is not None and later is not None and earlier < later


def _spelt_alike(first: str, second: str) -> bool:
    """UTC times of one precision compare as text, which spares parsing nearly all of them."""
    return (
        len(first) == len(second) > 10
        and first[-1] == second[-1] == "Z"
        and first[10] == second[10]
    )


def utc_now() -> str:
    """The present second, as PAM writes it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
