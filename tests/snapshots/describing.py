"""Describes an operation's result briefly enough to review, with digests that catch the rest."""

import hashlib
import json
import re

from pam_schemas import EXPORTER
from tests.support.conversion import text_of

_CHECKSUM = re.compile(rb'"checksum": ?"sha256:\w+"')
_WIDTH = 120
_EXPORTED_LINES = 12


def _without_version(data):
    """Memories name their extractor, so a store's checksum depends on the version too."""
    data = _CHECKSUM.sub(b'"checksum": "CHECKSUM"', data)
    return data.replace(EXPORTER.encode(), b"pam-service/VERSION")


def _digest(data):
    return hashlib.sha256(_without_version(data)).hexdigest()[:16]


def _one_line(value):
    return json.dumps(value, ensure_ascii=False)


def _clipped(text, width=_WIDTH):
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _filled(value):
    """Drop the empty fields, so that a new section of the report changes no other snapshot."""
    if not isinstance(value, dict):
        return value
    fields = ((key, _filled(item)) for key, item in value.items())
    return {key: item for key, item in fields if item}


def _folded(value, lead="", indent=""):
    """Write JSON with each value on one line if it fits there."""
    line = f"{indent}{lead}{_one_line(value)}"
    if len(line) <= _WIDTH or not isinstance(value, dict | list):
        return line
    if isinstance(value, dict):
        brackets, items = "{}", [(f"{_one_line(key)}: ", item) for key, item in value.items()]
    else:
        brackets, items = "[]", [("", item) for item in value]
    inner = ",\n".join(_folded(item, key, indent + " ") for key, item in items)
    return f"{indent}{lead}{brackets[0]}\n{inner}\n{indent}{brackets[1]}"


def _document(data):
    try:
        document = json.loads(_without_version(data))
    except ValueError:
        return {}
    return document if isinstance(document, dict) else {}


def describe_problem(problem):
    report = problem.pop("report", None)
    return f"=== refused\n{_folded(_filled(problem))}\n{describe_report(report) if report else ''}"


def describe_report(report, *, in_full=False):
    report["validator"]["version"] = "VERSION"
    filled = _filled(report)
    lines = [f"=== report {_digest(_one_line(filled).encode())}"]
    if in_full:
        return "\n".join([*lines, _folded(filled), ""])
    for level in ("errors", "warnings", "notes"):
        lines += [f"{level[:-1]} {each['code']}: {each['message']}" for each in report[level]]
    for section in filter(lambda value: isinstance(value, dict), report.values()):
        lines += [f"{each['code']}: {each['message']}" for each in section.get("changes", ())]
        lines += [f"skipped {_one_line(each)}" for each in section.get("skip_reasons", ())]
    return "\n".join([*map(_clipped, lines), ""])


def describe_file(name, data, *, in_full=False):
    document, lines = _document(data), [f"=== {name} {_digest(data)}"]
    if in_full and document:
        lines.append(_folded(document))
    elif document.get("schema") == "portable-ai-memory-conversation":
        lines += map(_clipped, _transcript(document))
    elif document.get("schema") == "portable-ai-memory":
        lines += [
            _clipped(f"{m['type']} {m['temporal']['created_at'][:10]}: {_one_line(m['content'])}")
            for m in document["memories"]
        ]
    return "\n".join([*lines, ""])


def describe_export(name, data):
    lines = _without_version(data).decode(errors="replace").splitlines()
    shown = [_clipped(line) for line in lines if line.isprintable() and line][:_EXPORTED_LINES]
    return "\n".join([f"=== {name} {_digest(data)}", *shown, ""])


def _transcript(conversation):
    """Give each message a line. One that does not follow the line before names its parent."""
    yield f"{conversation['provider']['name']}: {_one_line(conversation.get('title'))}"
    numbers = {None: 0}
    for number, message in enumerate(conversation["messages"], 1):
        numbers[message["id"]] = number
        parent = numbers.get(message.get("parent_id"), "?")
        marks = [
            str(number) if parent == number - 1 else f"{number} (after {parent})",
            "thought" if message.get("is_thought") else message["role"],
            *(f"[call {call['name']}]" for call in message.get("tool_calls", ())),
            *(f"[{file['type']}]" for file in message.get("attachments", ())),
            *([f"[{len(message['citations'])} cited]"] if message.get("citations") else []),
        ]
        yield f"{' '.join(marks)}: {_one_line(text_of(message))}"
