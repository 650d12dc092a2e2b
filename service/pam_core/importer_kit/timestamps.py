"""Reads the times that machines write."""

import re
from datetime import UTC, datetime

# In seconds this would be the year 5138; in milliseconds it is 1973.
_FIRST_MILLISECONDS = 1e11
_PAST_NANOSECONDS = 1e20
_EPOCH_TEXT = re.compile(r"\d{9,19}(\.\d+)?")
_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d:)60")


def parse_time(value: object) -> datetime | None:
    """The instant in UTC, or None. Takes ISO 8601, epoch numbers in any unit, and `$date` objects.

    A time without a zone is taken as UTC.
    """
    try:
        if type(value) is float or type(value) is int:
            return _from_epoch(value)
        if type(value) is str:
            return _from_text(value.strip())
        if type(value) is dict:
            return parse_time(value.get("$date", value.get("$numberLong")))
    except (ValueError, OverflowError, OSError):
        pass
    return None


def _from_epoch(number: float) -> datetime | None:
    while _FIRST_MILLISECONDS <= number < _PAST_NANOSECONDS:
        number /= 1000
    # Zero is how some exports say that they do not know.
    return datetime.fromtimestamp(number, UTC) if number > 0 else None


def _from_text(text: str) -> datetime | None:
    try:
        if text[4:5] != "-" and _EPOCH_TEXT.fullmatch(text):
            return _from_epoch(float(text))
        time = datetime.fromisoformat(text)
    except ValueError:
        time = datetime.fromisoformat(_LEAP_SECOND.sub("59", text.upper(), count=1))
    if time.tzinfo is UTC:
        return time
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
