"""Lays a later form of something over an earlier one, so that what only the earlier has remains."""

from typing import Any

from pam_core.editing.items import fingerprint
from pam_core.model import Json


def overlay(earlier: Any, later: Any) -> Any:
    if later is None or earlier == later:
        return earlier
    if isinstance(earlier, dict) and isinstance(later, dict):
        fields = {key: overlay(earlier.get(key), value) for key, value in later.items()}
        return fields | {key: value for key, value in earlier.items() if key not in later}
    if isinstance(earlier, list) and isinstance(later, list):
        known = set(map(fingerprint, later))
        return later + [item for item in earlier if fingerprint(item) not in known]
    return later


def overlay_records(earlier: list[Json], later: list[Json], *keys: str) -> list[Json]:
    """Records that agree in the first of `keys` that they have are one, unless they contradict."""

    def name(record: Json) -> object:
        return next(((key, record[key]) for key in keys if record.get(key)), fingerprint(record))

    records = list(later)
    unmatched: dict[object, list[int]] = {}
    for position, record in enumerate(later):
        unmatched.setdefault(name(record), []).append(position)
    for record in earlier:
        positions = unmatched.get(name(record), [])
        if positions and _agree(record, records[positions[0]]):
            position = positions.pop(0)
            records[position] = overlay(record, records[position])
        else:
            records.append(record)
    return records


def _agree(first: Json, second: Json) -> bool:
    return all(value is None or second.get(key) in (None, value) for key, value in first.items())
