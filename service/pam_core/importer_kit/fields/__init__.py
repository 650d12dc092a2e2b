"""Reads the fields of a record that may lack them, or hold something else in their place.

`take` removes a field if it could use it, and `peek` leaves it in place. Whatever remains in the
record is therefore exactly what belongs in `raw_metadata`.
"""

from typing import Any

Fields = dict[str, Any]


def leftovers(record: Fields) -> Fields:
    """The fields that say something: not null, and not empty."""
    return {key: value for key, value in record.items() if value or value == 0}


def pruned(record: Fields) -> Fields:
    """`leftovers` at every depth: without the husks from which the content was taken."""
    kept = {}
    for key, value in record.items():
        if type(value) is dict:
            value = pruned(value)
        elif type(value) is list:
            items = (pruned(item) if type(item) is dict else item for item in value)
            value = [item for item in items if item != {}]
        if value or value == 0:
            kept[key] = value
    return kept
