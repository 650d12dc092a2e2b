"""Google's own words in the activity log: the product, and the label that a title begins with."""

import re
from typing import NamedTuple

PRODUCT = re.compile(r"(?<![A-Za-z])(?:Gemini|Bard)(?![A-Za-z])")
CHAT_LINK = re.compile(
    r"https?://(?:gemini|bard)\.google\.com/(?:u/\d+/)?(?:app/c|app|chat|c|gem/[\w-]+)/([\w-]+)"
)
USUAL_LABEL = "Prompted"

_BEFORE = (
    USUAL_LABEL,
    "Branched",
    "Asked",
    "Said",
    "Submitted query",
    "Eingegebener Prompt:",
    "Angefordert",
    "Has dicho:",
    "Hiciste la petición",
    "Solicitó",
    "Solicitou",
    "Demandé",
    "Richiesto",
    "Отправлен запрос",
    "Υποβλήθηκε το ερώτημα",
    "送信したメッセージ:",
)
_AFTER = ("と言いました", "항목을 검색함")


def _any_of(labels: tuple[str, ...]) -> str:
    """Google puts no-break spaces in and around its labels."""
    return "|".join(label.replace(" ", r"\s") for label in labels)


_PREFIX = re.compile(rf"\s*({_any_of(_BEFORE)})(?:\s|\Z|(?<=:))")
_SUFFIX = re.compile(rf"(?:\A|\s)({_any_of(_AFTER)})\s?\Z")
_LONGEST_SUFFIX = max(map(len, _AFTER)) + 2
_CANVAS = re.compile(r"Created\sGemini\sCanvas(?:\stitled)?\s?")
_EVENT = re.compile(
    r"Used\s(?:an\sAssistant\sfeature|Gemini(?:\sApps)?|Bard)\s*\Z|Gave\sfeedback\b"
    r"|(?:Selected\spreferred\sdraft|Cleared\sprevious\sfeedback|Answered\ssurvey\squestion)\b"
)


class Labelled(NamedTuple):
    label: str
    prompt: str


def split_label(title: str, header: str) -> Labelled | None:
    """None for an unknown label. Cutting at a guess would damage the prompt."""
    before = _PREFIX.match(title)
    after = _SUFFIX.search(title, max(len(title) - _LONGEST_SUFFIX, 0))
    # In a Korean or Japanese log, an English label is the beginning of the prompt.
    if before and not (after and before[1].isascii() and not header.isascii()):
        return Labelled(" ".join(before[1].split()), title[before.end() :])
    return Labelled(" ".join(after[1].split()), title[: after.start()]) if after else None


def canvas_name(title: str) -> str | None:
    found = _CANVAS.match(title)
    return title[found.end() :].strip() if found else None


def may_name_a_canvas(title: str) -> bool:
    """The wording is unknown outside English, but the feature's name is not translated."""
    return "Canvas" in title and "\n" not in title and split_label(title, "") is None


def is_event(title: str) -> bool:
    return bool(_EVENT.match(title))
