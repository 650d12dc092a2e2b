"""Compares RFC 3339 times exactly, with leap seconds and long fractions, and spells them."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, Self

from pam_core.errors import InvalidOption

TIME_FIELDS = frozenset(
    {"created_at", "updated_at", "valid_from", "valid_until", "last_reinforced", "extracted_at"}
    | {"imported_at", "export_date", "since", "signed_at"}
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_RFC_3339 = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)[Tt]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(?:\.(\d+))?"
    r"(?:[Zz]|([+-])([01]\d|2[0-3]):([0-5]\d))",
    re.ASCII,
)
# Most times are spelt our way already, on a day that every month has.
_PLAINLY_UTC = re.compile(
    r"[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3]):[0-5]\d:[0-5]\dZ", re.ASCII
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
    """Give None for anything that is not an RFC 3339 time."""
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
    """Tell whether both are RFC 3339 times, and the first is the earlier."""
    if not (isinstance(first, str) and isinstance(second, str)):
        return False
    if first >= second and _compare_as_text(first, second):
        return False
    earlier, later = parse_instant(first), parse_instant(second)
    return earlier is not None and later is not None and earlier < later


def _compare_as_text(first: str, second: str) -> bool:
    """UTC times do so unless only their precision differs, which spares parsing nearly all."""
    return (
        first[-1:] == second[-1:] == "Z"
        and first[10:11] == second[10:11]
        and (len(first) == len(second) or first[:19] != second[:19])
    )


def utc_now() -> str:
    """Give the present second, as PAM writes it."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def in_utc(time: object) -> str | None:
    """Respell an RFC 3339 time, or give None. A leap second becomes the microsecond before it."""
    if isinstance(time, str) and _PLAINLY_UTC.fullmatch(time):
        return time
    if (instant := parse_instant(time)) is None:
        return None
    microseconds = int(instant.fraction[:6].ljust(6, "0")) if instant.second < 60 else 999_999
    seconds = instant.minute * 60 + min(instant.second, 59)
    try:
        return _spelt(_EPOCH + timedelta(seconds=seconds, microseconds=microseconds))
    except OverflowError:
        return None


def epoch_seconds(time: str) -> float:
    """Convert an RFC 3339 time, to the microsecond."""
    try:
        return datetime.fromisoformat(time).timestamp()
    except ValueError:  # a leap second, a small letter or the year 0
        minute, second, fraction = parse_instant(time) or Instant(0, 0, "")
        return minute * 60 + min(second, 59) + float(f"0.{fraction[:6]}")


def as_datetime(time: object) -> datetime:
    """A time that is absent, or beyond what Python can hold, comes before all others."""
    return datetime.fromisoformat(in_utc(time) or "0001-01-01T00:00:00Z")


def from_iso_8601(time: str) -> str | None:
    """Accept a bare date too, and a time without seconds. A time without a zone is UTC."""
    try:
        parsed = datetime.fromisoformat(time.strip().upper())
        return _spelt(parsed.astimezone(UTC) if parsed.tzinfo else parsed)
    except (ValueError, OverflowError):
        return None


def earliest(times: Iterable[object]) -> str | None:
    return min(_readable(times), default=(None, None))[1]


def latest(times: Iterable[object]) -> str | None:
    return max(_readable(times), default=(None, None))[1]


def _readable(times: Iterable[object]) -> Iterator[tuple[Instant, str]]:
    return ((instant, str(time)) for time in times if (instant := parse_instant(time)))


def _spelt(time: datetime) -> str:
    return time.replace(tzinfo=None).isoformat() + "Z"


class Period(NamedTuple):
    """Holds the time between `since` and `until`."""

    start: Instant | None
    end: Instant | None

    @classmethod
    def between(cls, since: str | None, until: str | None) -> Self:
        """A day is a whole day in UTC."""
        start = _bound("since", since, "00:00:00")
        end = _bound("until", until, "23:59:60.999999999")
        if start and end and start > end:
            raise InvalidOption("`since` is later than `until`. Swap them.")
        return cls(start, end)

    def begins_after(self, time: object) -> bool:
        instant = parse_instant(time)
        return bool(self.start and instant and instant < self.start)

    def ends_before(self, time: object) -> bool:
        instant = parse_instant(time)
        return bool(self.end and instant and instant > self.end)


def _bound(option: str, given: str | None, time_of_day: str) -> Instant | None:
    if given is None:
        return None
    if instant := parse_instant(given) or parse_instant(f"{given}T{time_of_day}Z"):
        return instant
    raise InvalidOption(
        f"`{option}` must be a day such as 2025-01-31, or a time such as 2025-01-31T18:00:00Z."
    )
