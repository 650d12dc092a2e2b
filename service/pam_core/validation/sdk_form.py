"""The official SDK hashes its own rewriting of each memory, and so rejects some right checksums."""

import re
from typing import Any

from pam_core.rules import Fault, JsonPath, Rule

SDK_DIFFERS = Rule(
    "sdk-checksum-differs",
    "note",
    summary="The checksum is correct, but the official SDK rewrites memories before hashing them, "
    "and can be expected to reject it.",
    hint="Repair writes a form that both accept.",
)

_TIMES = {
    "temporal": ("created_at", "updated_at", "valid_from", "valid_until"),
    "confidence": ("last_reinforced",),
    "provenance": ("extracted_at",),
}
_BLOCKS = (*_TIMES, "access", "metadata")
_ACCESS_DEFAULTS = {"visibility": "private", "exportable": True, "shared_with": []}
_STABLE_TIME = re.compile(r".{10}T.{8}(\.(?!0{6})\d{6})?Z")
_TIME_PARTS = re.compile(r"(.{10}).(.{8})(?:\.(\d+))?(.*)")


def differs_at(*path: str | int, cure: str) -> Fault:
    return SDK_DIFFERS.at(*path, hint=f"The first cause is here: {cure}. {SDK_DIFFERS.hint}")


def first_difference(memories: list[Any], forms: list[bytes], start: int) -> Fault | None:
    """`forms` holds the canonical form of each memory."""
    for index, memory in enumerate(memories):
        if cause := _cause(memory, may_hold_null=b":null" in forms[index]):
            return differs_at("memories", start + index, *cause[0], cure=cause[1])
    return None


def _cause(memory: Any, *, may_hold_null: bool) -> tuple[JsonPath, str] | None:
    if memory.get("status") is None or memory.get("tags") is None:
        return (), "always write 'status' and 'tags'"
    if may_hold_null and (path := _first_null(memory)):
        return path, "leave out a field that is null"
    if (access := memory.get("access")) is not None and len(access) < len(_ACCESS_DEFAULTS):
        return ("access",), "write all three keys of 'access', or leave it out"
    for name, fields in _TIMES.items():
        if block := memory.get(name):
            for field in fields:
                if (time := block.get(field)) and not _STABLE_TIME.fullmatch(time):
                    return (name, field), "end times in Z, with no fraction or one of six digits"
    return None


def _first_null(memory: Any) -> JsonPath | None:
    for field, value in memory.items() if memory else ():
        if value is None:
            return (field,)
        if field in _BLOCKS and value and None in value.values():
            return (field, next(key for key in value if value[key] is None))
    return None


def as_the_sdk_hashes(memory: dict[str, Any]) -> dict[str, Any]:
    rewritten = {"status": "active", "tags": []} | _without_nulls(memory)
    for name in _BLOCKS:
        if isinstance(block := rewritten.get(name), dict):
            block = _without_nulls(block)
            for field in _TIMES.get(name, ()):
                if isinstance(block.get(field), str):
                    block[field] = _rewritten_time(block[field])
            rewritten[name] = _ACCESS_DEFAULTS | block if name == "access" else block
    return rewritten


def _without_nulls(block: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in block.items() if value is not None}


def _rewritten_time(time: str) -> str:
    if not (parts := _TIME_PARTS.fullmatch(time)):
        return time
    day, clock, fraction, zone = parts.groups("")
    microseconds = f".{fraction[:6]:0<6}" if fraction[:6].strip("0") else ""
    return f"{day}T{clock}{microseconds}{'Z' if zone in ('z', '+00:00', '-00:00') else zone}"
