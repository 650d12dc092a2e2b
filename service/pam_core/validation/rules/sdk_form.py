"""The official SDK hashes its own rewriting of each memory, and so rejects some right checksums."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from pam_core.reporting.rules import Fault, JsonPath, Rule

SDK_DIFFERS = Rule(
    "sdk-checksum-differs",
    "note",
    summary="The checksum is correct, but the official SDK rewrites memories before hashing them, "
    "and can be expected to reject it.",
    hint="Repair writes a form that both accept.",
)

# The blocks of a memory, and the times in each.
_BLOCKS = {
    "temporal": ("created_at", "updated_at", "valid_from", "valid_until"),
    "confidence": ("last_reinforced",),
    "provenance": ("extracted_at",),
    "access": (),
    "metadata": (),
}
_ACCESS_DEFAULTS = {"visibility": "private", "exportable": True, "shared_with": []}
_LEAVE_OUT_NULL = "leave out a field that is null"
_is_stable_time = re.compile(r".{10}T.{8}(?:Z|\.(?!0{6})\d{6}Z)").fullmatch


def differs_at(*path: str | int, cure: str) -> Fault:
    return SDK_DIFFERS.at(*path, hint=f"The first cause is here: {cure}. {SDK_DIFFERS.hint}")


def first_difference(memories: list[Any], start: int) -> Fault | None:
    for index, memory in enumerate(memories, start):
        if memory and (cause := _cause(memory)):
            return differs_at("memories", index, *cause[0], cure=cause[1])
    return None


def _cause(memory: dict[str, Any]) -> tuple[JsonPath, str] | None:
    if "status" not in memory or "tags" not in memory:
        return (), "always write 'status' and 'tags'"
    if None in memory.values():
        return (_first_null(memory),), _LEAVE_OUT_NULL
    if "access" in memory and len(memory["access"]) < len(_ACCESS_DEFAULTS):
        return ("access",), "write all three keys of 'access', or leave it out"
    for name, times in _BLOCKS.items():
        if not (block := memory.get(name)):
            continue
        if None in block.values():
            return (name, _first_null(block)), _LEAVE_OUT_NULL
        for field in times:
            if field in block and block[field] and not _is_stable_time(block[field]):
                return (name, field), "end times in Z, with no fraction or one of six digits"
    return None


def _first_null(block: dict[str, Any]) -> str:
    return next(key for key, value in block.items() if value is None)


def as_the_sdk_hashes(memory: dict[str, Any]) -> dict[str, Any]:
    rewritten = {"status": "active", "tags": []} | _without_nulls(memory)
    for name, times in _BLOCKS.items():
        if isinstance(block := rewritten.get(name), dict):
            block = _without_nulls(block)
            for field in times:
                with suppress(KeyError, AttributeError, ValueError):  # if it holds no time
                    time = datetime.fromisoformat(block[field].upper())
                    block[field] = time.isoformat().replace("+00:00", "Z")
            rewritten[name] = _ACCESS_DEFAULTS | block if name == "access" else block
    return rewritten


def _without_nulls(block: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in block.items() if value is not None}
