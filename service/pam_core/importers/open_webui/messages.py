"""Reads one message of Open WebUI, with its versions, files and sources.

A reply has two forms: `content` with `<details>` blocks, and the items of `output`. An edit changes
`content`, leaves `output` as it was, and keeps the text from before it in `originalContent`.
Without an edit, Open WebUI shows `output`.
"""

import html
import re
from collections.abc import Iterator

from pam_core.importer_kit import Export, File, Turn
from pam_core.importer_kit.content import (
    attach_pictures_in_text,
    file_at,
    squeezed,
    take_base64,
    tool_call,
)
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.lenient_json import embedded_json
from pam_schemas.documents import Citation

# An interrupted reply ends inside its block.
_BLOCK = re.compile(
    r'<details type="(?P<kind>reasoning|tool_calls)"(?P<attributes>(?:\s+\w+="[^"]*+")*+)\s*>'
    r"\s*(?:<summary>[^<]*</summary>)?(?P<body>.*?)(?:</details>|\Z)"
    r"|\A\s*<think>(?P<thought>.*?)</think>",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r'\s(\w+)="([^"]*)"')
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)


def versions_of(message: Fields, export: Export) -> list[list[Turn]]:
    """The turns of each version. The last is the message itself, and has its files and fields."""
    role = take.role(message, "role", export)
    files = [take_file(entry) for entry in peek.objects(message, "files")]
    content = take.text(message, "content") or _take_pieces(message, files)
    if role == "assistant":
        versions = take_versions(message, content, export)
    else:
        versions = [[Turn(role, content)]]
    turns = versions[-1]
    if not turns or turns[-1].thought or turns[-1].role != role:
        turns.append(Turn(role, time=turns[-1].time if turns else None))
    model = take.text(message, "model") if role == "assistant" else None
    for turn in (turn for version in versions for turn in version):
        turn.model = model if turn.role == role else None
    main = turns[-1]
    main.files, main.citations = files, list(_take_sources(message))
    main.raw = pruned(message)
    for version in versions:
        attach_pictures_in_text(version)
    return versions


def _take_pieces(message: Fields, files: list[File]) -> str:
    """An imported chat can have `content` in pieces, as OpenAI's API takes it."""
    pieces = peek.objects(message, "content")
    for image in (peek.object(piece, "image_url") for piece in pieces):
        if file := file_at(peek.text(image, "url")):
            del image["url"]
            files.append(file)
    return "\n\n".join(filter(None, take.texts(message, "content") + list(map(take.prose, pieces))))


def _take_sources(message: Fields) -> Iterator[Citation]:
    for entry in peek.objects(message, "sources") + peek.objects(message, "citations"):
        source = peek.object(entry, "source")
        # A cited upload repeats its whole text here.
        whole_text = take_extracted_text(source)
        places = peek.objects(entry, "metadata")
        for index, passage in enumerate(take.texts(entry, "document") or [whole_text]):
            place = places[index] if index < len(places) else {}
            origins = (peek.text(place, "source"), peek.text(source, "url"))
            yield Citation(
                peek.text(place, "title") or peek.text(place, "name") or peek.text(source, "name"),
                next((url for url in origins if url.startswith(("https://", "http://"))), None),
                passage,
            )


def take_versions(message: Fields, content: str, export: Export) -> list[list[Turn]]:
    """The turns of each version. The conversation went on from the last."""
    listed, inline = list(listed_turns(message, export)), list(inline_turns(content))
    original = take.text(message, "originalContent")
    if listed and squeezed(content) == _answer(
        listed
    ):  # Any block in it is one that the reply quotes.
        inline = []
    if not (_answer(listed) and _answer(inline)) or _answer(listed) == _answer(inline):
        shown, others = _merged(listed, inline), []
    elif original and original != content:
        # What led to the reply still did, even if the edit removed its blocks.
        steps = [] if not all(map(_is_answer, inline)) else [t for t in listed if not _is_answer(t)]
        shown, others = steps + inline, [listed]
    else:
        shown, others = _merged(listed, [t for t in inline if not _is_answer(t)]), [inline]
        if _answer(inline) in {_answer([turn]) for turn in listed}:  # It repeats one item.
            others = []
    if original:
        others.append(list(inline_turns(original)))
    return [*_without_repeats(others, shown), shown]


def _merged(listed: list[Turn], inline: list[Turn]) -> list[Turn]:
    """The turns of `output`, and those of `content` that say something more."""
    if not listed:
        return inline
    has_calls = any(turn.tool_calls for turn in listed)
    answer, reasoning = _answer(listed), "".join(squeezed(t.text) for t in listed if t.thought)

    def is_new(turn: Turn) -> bool:
        if turn.tool_calls or turn.role == "tool":
            return not has_calls
        return squeezed(turn.text) not in (reasoning if turn.thought else answer)

    more = list(filter(is_new, inline))
    return [turn for turn in more if turn.thought] + listed + [t for t in more if not t.thought]


def _without_repeats(versions: list[list[Turn]], shown: list[Turn]) -> list[list[Turn]]:
    """Each answer is written once, and so is each step of reasoning or tool use."""
    answers, steps = {_answer(shown)}, set(map(_identity, shown))
    kept = []
    for turns in versions:
        is_new = _answer(turns) not in answers
        rest = [t for t in turns if (is_new if _is_answer(t) else _identity(t) not in steps)]
        answers.add(_answer(turns))
        steps.update(map(_identity, rest))
        kept += [rest] if rest else []
    return kept


def _identity(turn: Turn) -> tuple[object, ...]:
    calls = [(call.name, call.id) for call in turn.tool_calls or ()]
    return turn.role, turn.thought, squeezed(turn.text), len(turn.files or ()), *calls


def _is_answer(turn: Turn) -> bool:
    return turn.role == "assistant" and not (turn.thought or turn.tool_calls)


def _answer(turns: list[Turn]) -> str:
    return "".join(squeezed(turn.text) for turn in turns if _is_answer(turn))


def inline_turns(content: str) -> Iterator[Turn]:
    position = 0
    for block in _BLOCK.finditer(content):
        if text := content[position : block.start()].strip():
            yield Turn("assistant", text)
        position = block.end()
        if block["kind"] == "tool_calls":
            call = {key: html.unescape(v) for key, v in _ATTRIBUTE.findall(block["attributes"])}
            yield _call(call.get("name", ""), call.get("id"), call.get("arguments", ""))
            if output := _unquoted(call.get("result", "")) or block["body"].strip():
                yield Turn("tool", output)
        elif thought := block["thought"] or _QUOTE_MARK.sub("", html.unescape(block["body"] or "")):
            yield Turn("assistant", thought.strip(), thought=True)
    if text := content[position:].strip() if position else content:
        yield Turn("assistant", text)


def listed_turns(message: Fields, export: Export) -> Iterator[Turn]:
    for item in peek.objects(message, "output"):
        time = take.time(item, "started_at")
        for turn in _output_turns(item, export):
            turn.time = time
            yield turn


def _output_turns(item: Fields, export: Export) -> Iterator[Turn]:
    kind = peek.text(item, "type")
    if kind == "function_call":
        yield _call(take.text(item, "name"), take.id(item, "call_id"), take.text(item, "arguments"))
    elif kind == "function_call_output":
        files = take_tool_files(item)
        yield Turn("tool", take.prose(item), files=files)
    elif kind in ("message", "reasoning"):
        if text := take.prose(item):
            yield Turn("assistant", text, thought=kind == "reasoning")
    elif text := take.unknown(item, kind, export):
        yield Turn("assistant", text)


def _call(name: str, call_id: str | None, arguments: str) -> Turn:
    return Turn("assistant", tool_calls=[tool_call(name, call_id, _unquoted(arguments))])


def _unquoted(text: str) -> str:
    """The attributes of a block hold JSON, and so a string in them is quoted once more."""
    value = embedded_json(text) if text.startswith('"') else None
    return value if type(value) is str else text


def take_file(entry: Fields) -> File:
    """Only the content is taken: the rest describes a file that stays on the server."""
    stored = peek.object(entry, "file")
    file = file_at(peek.text(entry, "url")) or File()
    if file.data:
        del entry["url"]
    file.name = peek.text(entry, "name") or peek.text(stored, "filename")
    file.provider_id = peek.text(entry, "id") or peek.text(stored, "id")
    if peek.text(entry, "type") == "image":
        file.type = "image"
    if not file.data and (text := take_extracted_text(entry)):
        file.data, file.mime_type = text.encode(), "text/plain"
        if file.name and not file.name.lower().endswith((".txt", ".md")):
            file.name += ".txt"
    return file


def take_tool_files(result: Fields) -> list[File]:
    """Take what a tool returned beside text, in the form of OpenAI's Responses API."""
    pieces = peek.objects(result, "output")
    files = [_take_piece(p) for p in pieces if p.get("type") in ("input_image", "input_file")]
    return files + [take_file(entry) for entry in peek.objects(result, "files")]


def _take_piece(piece: Fields) -> File:
    file = File()
    places = [(piece, key) for key in ("image_url", "file_data", "file_url", "url")]
    for holder, key in [*places, (peek.object(piece, "image_url"), "url")]:
        if not file.data and (found := file_at(peek.text(holder, key))):
            file = found
            if file.data:
                del holder[key]
    if not (file.data or file.url or ":" in peek.text(piece, "file_data")):
        file.data = take_base64(piece, "file_data")
    file.name = take.first_text(piece, "filename", "name")
    file.provider_id = take.text(piece, "file_id")
    file.type = "image" if take.text(piece, "type") == "input_image" else None
    return file


def take_extracted_text(entry: Fields) -> str:
    return take.text(peek.object(entry, "file", "data"), "content") or take.text(entry, "content")


def drop_profiles(record: Fields) -> None:
    """Files, knowledge collections and sources embed their owner's name and e-mail address."""
    if "email" in peek.object(record, "user"):
        del record["user"]
    for key in record:
        for child in filter(None, [peek.object(record, key), *peek.objects(record, key)]):
            drop_profiles(child)
