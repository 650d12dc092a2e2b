"""Chooses each note's name, place and YAML properties."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pam_core.exporter_kit.markdown_text import one_line, plain
from pam_core.exporters.markdown.names import Names, address_of
from pam_core.model import Json
from pam_core.reporting.rules import encodable
from pam_core.spec.instants import in_utc
from pam_core.validation.outlines import Outline

# Besides what YAML forbids: the marks that would act in a viewer that reads this as Markdown.
_ESCAPED = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff<\[`]|%%|\$\$|---')
_LONGEST_MADE_TITLE = 56
_LONGEST_LINK_TEXT = 200
_PLATFORMS = {
    "chatgpt": "ChatGPT",
    "claude": "Claude",
    "claude-code": "Claude Code",
    "codex": "Codex",
    "copilot": "Copilot",
    "deepseek": "DeepSeek",
    "gemini": "Gemini",
    "grok": "Grok",
    "librechat": "LibreChat",
    "mistral": "Mistral",
    "open-webui": "Open WebUI",
    "perplexity": "Perplexity",
    "qwen": "Qwen",
}


class Note(NamedTuple):
    path: str
    title: str
    date: str
    # Its heading in the index: a chat's platform, or a memory's type.
    group: str

    def link(self, to_root: str = "") -> str:
        text = plain(_shortened(self.title, _LONGEST_LINK_TEXT))
        return f"[{text}]({to_root}{address_of(self.path)})"


def plan_chat(outline: Outline, names: Names) -> Note:
    head = outline.head
    title = one_line(head.get("title") or "") or _made_title(outline.opening)
    date = minute_of(head["temporal"]["created_at"])[:10]
    path = f"chats/{date[:4]}/{names.claim(f'{date} {title}', '.md')}"
    return Note(path, title, date, platform_name(head["provider"]["name"]))


def plan_memory(memory: Json, names: Names) -> Note:
    title = _made_title((memory.get("summary") or "").strip() or memory["content"])
    date = minute_of(memory["temporal"]["created_at"])[:10]
    return Note(f"memories/{names.claim(f'{date} {title}', '.md')}", title, date, memory["type"])


def platform_name(platform: str) -> str:
    return _PLATFORMS.get(platform, platform)


def minute_of(time: str) -> str:
    """Write a time in UTC, as in "2025-01-05 10:00"."""
    if time[-1] != "Z":
        time = in_utc(time) or time
    return f"{time[:10]} {time[11:16]}"


def _made_title(text: str) -> str:
    return _shortened(one_line(text.lstrip()[:1000]), _LONGEST_MADE_TITLE) or "Untitled"


def _shortened(line: str, longest: int) -> str:
    if len(line) <= longest:
        return line
    words, _, _ = line[:longest].rpartition(" ")
    return f"{words if len(words) > longest // 2 else line[: longest - 1]}…"


def front_matter(properties: dict[str, str | float | list[str] | None]) -> str:
    """Leave out what is None or empty. Obsidian shows no nested properties."""
    lines = [
        f"{key}: {_yaml(value)}\n"
        for key, value in properties.items()
        if value is not None and value not in ("", [])
    ]
    return f"---\n{''.join(lines)}---"


def as_tags(tags: Iterable[str]) -> list[str]:
    """Obsidian takes no tag of digits alone."""
    return [f"_{tag}" if tag.isdigit() else tag for tag in tags]


def _yaml(value: str | float | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, str):
        return f'"{_ESCAPED.sub(_escape, encodable(value))}"'
    return str(value).lower() if isinstance(value, bool) else f"{value:.6f}".rstrip("0").rstrip(".")


def _escape(marks: re.Match[str]) -> str:
    return "".join(f"\\{mark}" if mark in '"\\' else f"\\u{ord(mark):04x}" for mark in marks[0])
