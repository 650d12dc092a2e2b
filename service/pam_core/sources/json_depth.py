"""Bounds the nesting of decoded JSON."""

import gc

from pam_core.limits import Limits


def require_depth(value: object, limits: Limits, *, enclosing: int = 0) -> None:
    """Refuse a value that is nested too deeply, given the containers that are `enclosing` it."""
    level = [value]
    for _ in range(limits.max_json_depth - enclosing):
        # The collector's view of what lists and dicts hold: a whole level in one C call.
        level = gc.get_referents(*level)
        if not level:
            return
    if any(isinstance(item, list | dict) for item in level):
        raise limits.too_deep()
