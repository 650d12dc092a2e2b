"""Finds the text and files of each content type, and the documents that calls to tools hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pam_core.importer_kit import Export, Turn
from pam_core.importer_kit.fields import Fields, peek, take
from pam_core.importer_kit.lenient_json import embedded_json
from pam_schemas.documents import Citation, ContentPart, ToolCall

_TEXT_FIELDS = {
    "text": ("text",),
    "multimodal_text": (),
    "thoughts": (),
    "reasoning_recap": ("content",),
    "code": ("text",),
    "execution_output": ("text",),
    "system_error": ("text",),
    "tether_quote": ("text",),
    "tether_browsing_display": ("result", "summary"),
    "user_editable_context": ("user_profile", "user_instructions"),
    "model_editable_context": ("model_set_context",),
    "sonic_webpage": ("text", "snippet"),
    "citable_code_output": ("output_str",),
    "computer_output": (),
    "audio_transcription": ("text",),
    "image_asset_pointer": (),
    "audio_asset_pointer": (),
    "real_time_user_audio_video_asset_pointer": (),
}
# Without any of these, the content has its text under a name that is not known.
_MAIN_FIELDS = {
    "text": {"parts", "text"},
    "multimodal_text": {"parts"},
    "code": {"parts", "text"},
    "audio_transcription": {"text"},
    "model_editable_context": {"model_set_context"},
}
_QUOTED_PAGES = ("tether_quote", "sonic_webpage")
_POINTER_SCHEMES = ("file-service://", "sediment://")


@dataclass(slots=True)
class Body:
    """Gathers what a message's content holds."""

    texts: list[str] = field(default_factory=list)
    # Each with the object in which it stood.
    pointers: list[tuple[str, Fields]] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)


def take_body(content: Fields, export: Export) -> Body:
    """Afterwards `content` holds only what PAM has no place for."""
    body = Body()
    _take(content, body, export)
    body.pointers += find_pointers(content)
    return body


def find_pointers(value: Any, holder: Fields | None = None) -> Iterator[tuple[str, Fields]]:
    """Pointers to files, which voice, screenshots and plots nest in different ways."""
    if isinstance(value, dict):
        for key, item in value.items():
            if key == "asset_pointer" and item and isinstance(item, str):
                yield item, value
            elif key != "metadata":  # It names the files that a picture was made from.
                yield from find_pointers(item, value)
    elif isinstance(value, list):
        for item in value:
            yield from find_pointers(item)
    elif isinstance(value, str) and value.startswith(_POINTER_SCHEMES):
        yield value, holder or {}


def _take(content: Fields, body: Body, export: Export) -> None:
    kind = take.text(content, "content_type")
    main_fields = _MAIN_FIELDS.get(kind)
    if main_fields and main_fields.isdisjoint(content) and content.keys() - {"language"}:
        body.texts += filter(None, [take.unknown(content, kind, export)])
    _take_parts(content, body, export)
    for thought in peek.objects(content, "thoughts"):
        chunks = take.texts(thought, "chunks")
        texts = take.text(thought, "summary"), take.text(thought, "content") or "\n".join(chunks)
        body.texts += filter(None, texts)
    if kind in _QUOTED_PAGES:
        body.citations.append(Citation(take.text(content, "title"), take.text(content, "url")))
    if kind in _TEXT_FIELDS:
        body.texts += filter(None, [take.text(content, key) for key in _TEXT_FIELDS[kind]])
    elif text := take.unknown(content, kind, export) if kind else take.prose(content):
        body.texts.append(text)
    content.setdefault("content_type", kind)


def _take_parts(content: Fields, body: Body, export: Export) -> None:
    parts = content.pop("parts", None)
    others: list[Any] = []
    for part in parts if isinstance(parts, list) else [parts]:
        if isinstance(part, dict):
            _take(part, body, export)
            others.append(part)
        elif isinstance(part, list):
            others.append(part)
        elif part is not None and part != "":
            body.texts.append(str(part))
    if others:
        content["parts"] = others


def make_call(turn: Turn, tool: str) -> None:
    """A message to a tool has the call's arguments for its text."""
    arguments = embedded_json(turn.text) if turn.text.lstrip().startswith("{") else None
    if not isinstance(arguments, dict):
        turn.tool_calls = [ToolCall(tool, input=turn.text or None)]
        return
    turn.tool_calls = [ToolCall(tool, input=arguments)]
    if tool.startswith("canmore.") and (document := _take_canvas_text(arguments)):
        kind, _, language = peek.text(arguments, "type").partition("/")
        if kind == "code":
            turn.text, turn.parts = "", [ContentPart("code", document, language or None)]
        else:
            turn.text = document


def _take_canvas_text(arguments: Fields) -> str:
    texts = [take.text(arguments, "content")]
    texts += [peek.text(update, "replacement") for update in peek.objects(arguments, "updates")]
    texts += [peek.text(comment, "comment") for comment in peek.objects(arguments, "comments")]
    return "\n\n".join(filter(None, texts))


def take_research_report(metadata: Fields) -> Fields:
    """Deep Research keeps its report, a whole message, in the state of its widget."""
    widget = peek.object(metadata, "chatgpt_sdk")
    state = embedded_json(peek.text(widget, "widget_state")) or widget.get("widget_state")
    if not isinstance(state, dict):
        return {}
    text = take.text(state, "report_message")
    report: Fields = {"content": text} if text else take.object(state, "report_message")
    if report:
        widget["widget_state"] = state
        report.setdefault("author", {"role": "assistant"})
    return report
