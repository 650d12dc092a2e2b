"""Times in the one spelling that both the specification and the official SDK accept."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from pam_core.instants import Instant, parse_instant

TIME_FIELDS = frozenset(
    {"created_at", "updated_at", "valid_from", "valid_until", "last_reinforced", "extracted_at"}
    | {"imported_at", "export_date", "since", "signed_at"}
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def in_utc(time: object) -> str | None:
    """None unless it is an RFC 3339 time. A leap second becomes the microsecond before it."""
    if (instant := parse_instant(time)) is None:
        return None
    microseconds = int(instant.fraction[:6].ljust(6, "0")) if instant.second < 60 else 999_999
    seconds = instant.minute * 60 + min(instant.second, 59)
    try:
        return _spelt(_EPOCH + timedelta(seconds=seconds, microseconds=microseconds))
    except OverflowError:
        return None


def from_iso_8601(time: str) -> str | None:
    """Also reads a bare date, and a time without seconds. Without a zone, it is UTC."""
    try:
        parsed = datetime.fromisoformat(time.strip().upper())
        return _spelt(parsed.astimezone(UTC) if parsed.tzinfo else parsed)
    except (ValueError, OverflowError):
        return None


def earliest(times: Iterable[object]) -> str | None:
    return min(_readable(times), default=(None, None))[1]


def latest(times: Iterable[object]) -> str | None:
    return max(_readable(times), default=(None, None))[1]


def _readable(times: Iterable[object]) -> list[tuple[Instant, str]]:
    return [(instant, str(time)) for time in times if (instant := parse_instant(time))]


def _spelt(time: datetime) -> str:
    return time.replace(tzinfo=None).isoformat() + "Z"
