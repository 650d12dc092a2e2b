"""Gives a field and leaves it in the record. A field of another type counts as empty."""

from typing import Any

from pam_core.importer_kit.fields import Fields


def text(record: Fields, key: str) -> str:
    value = record.get(key)
    return value if type(value) is str else ""


def object(record: Fields, *path: str) -> Fields:
    value: Any = record
    for key in path:
        value = value.get(key)
        if type(value) is not dict:
            return {}
    return value  # type: ignore[no-any-return]


def objects(record: Fields, key: str) -> list[Fields]:
    value = record.get(key)
    return [item for item in value if type(item) is dict] if type(value) is list else []
