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
    "Added chat from link:",
    "Imported prompt",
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
    "Sorulan istem:",
    "送信したメッセージ:",
    "라이브 프롬프트",
)
_AFTER = ("と言いました", "항목을 검색함")


def _any_of(labels: tuple[str, ...]) -> str:
    """Google puts no-break spaces in and around its labels."""
    return "|".join(label.replace(" ", r"\s") for label in labels)


_PREFIX = re.compile(rf"\s*({_any_of(_BEFORE)})(?:\s|\Z|(?<=:))")
_SUFFIX = re.compile(rf"(?:\A|\s)({_any_of(_AFTER)})\s?\Z")
_LONGEST_SUFFIX = max(map(len, _AFTER)) + 2
_LONGEST_EVENT = 100
_CANVAS = re.compile(r"Created\sGemini\sCanvas(?:\stitled)?\s?")
_CANVAS_AFTER = re.compile(r"というタイトルの\s?Gemini\sCanvas\s?を作成しました。?\s?\Z")
EVENT = re.compile(
    r"Used\s(?:an\sAssistant\sfeature|Gemini(?:\sApps)?|Bard)\s*\Z|Gave\sfeedback\b"
    r"|(?:Selected\spreferred\sdraft|Cleared\sprevious\sfeedback|Answered\ssurvey\squestion)\b"
    r"|(?:使用:\s?Gemini\sアプリ|Gemini\s앱\s사용함|이전\s의견을\s삭제했습니다)[.。]?\s*\Z"
)
# Notes stand between the prompt and its date in HTML, and among the subtitles in JSON.
GENERATED_NOTE = re.compile(r"generated|생성되었습니다")
NOTE = re.compile(
    r"Attached\s\d+\sfiles?\.|\d+\sgenerated\s(?:image|video)s?\."
    r"|添付ファイル\s?\d+\s?件。?|파일\s\d+개\s첨부됨\.?|이미지\s\d+개가\s생성되었습니다\.?"
    r"|http://googleusercontent\.com/\w+/\d+|.{1,200}\swas\sused\sin\sthis\schat\.(?:\sManage.*)?"
)


class Labelled(NamedTuple):
    label: str
    prompt: str


def split_label(title: str, header: str) -> Labelled | None:
    """Give None for an unknown label. Cutting at a guess would damage the prompt."""
    before = _PREFIX.match(title)
    after = label_after(title)
    # In a Korean or Japanese log, an English label is the beginning of the prompt.
    if before and not (after and before[1].isascii() and not header.isascii()):
        return Labelled(" ".join(before[1].split()), title[before.end() :])
    return Labelled(" ".join(after[1].split()), title[: after.start()]) if after else None


def label_after(title: str) -> re.Match[str] | None:
    return _SUFFIX.search(title, max(len(title) - _LONGEST_SUFFIX, 0))


def canvas_name(title: str) -> str | None:
    if found := _CANVAS.match(title):
        return title[found.end() :].strip()
    found = None if _PREFIX.match(title) else _CANVAS_AFTER.search(title)
    return title[: found.start()].strip() if found else None


def may_name_a_canvas(title: str) -> bool:
    """The wording is unknown outside English, but the feature's name is not translated."""
    return "Canvas" in title and "\n" not in title and split_label(title, "") is None


def may_be_an_event(title: str) -> bool:
    """Whatever their language, events are short phrases."""
    return len(title) <= _LONGEST_EVENT and "\n" not in title.strip()
