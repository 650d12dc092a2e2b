"""Reads one item of a rollout: a message, reasoning, a tool call or its output."""

import hashlib
import re
from collections.abc import Iterator

import msgspec

from pam_core.importer_kit import Export, File, Turn
from pam_core.importer_kit.content import attach, file_at, take_base64, tool_call
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.injected_text import inside, prompt_turns, words_in_refusal
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.records import reread
from pam_schemas.documents import Role

_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*\r?\n?", re.MULTILINE)
# Blocks of their own, on both sides of a picture.
_PICTURE_FRAME = re.compile(r"</?image(?: [^<>]{0,1000})?>")
_BOOKKEEPING = ("ghost_snapshot", "compaction", "compaction_summary", "context_compaction")
# What a copy of an item has in common with it.
_CONTENT = (
    *("type", "role", "content", "summary", "message", "text"),
    *("call_id", "name", "arguments", "input", "action", "output", "result"),
)

_encode = msgspec.json.Encoder(order="sorted").encode
# A session imported from another assistant has its tool use as text, and ends with a marker.
_IMPORTED_STEP = re.compile(
    r"^\[external_agent_tool_(call|result)(?:: ([^\]\n]{0,200}))?\]\n"
    r"(.*?)(?:^\[/external_agent_tool_\1\]|\Z)",
    re.DOTALL | re.MULTILINE,
)
_IMPORTED = "<EXTERNAL SESSION IMPORTED>"
_MARKUP = re.compile(
    r"(?P<code>^```.*?(?:^```|\Z))"
    r"|(?P<frame>^</?proposed_plan>\n?|</proposed_plan>$)"
    r"|<oai-mem-citation>\s*+<.*?(?:</oai-mem-citation>|\Z)"
    r"|^<heartbeat>\s*+<.*?(?:</heartbeat>|\Z)"
    # A code comment is a finding of a review, and so belongs to the reply.
    r"|^::(?!code-comment)[\w-]++\{[^\n]*\}[ \t]*+$",
    re.DOTALL | re.MULTILINE,
)
_SIGNS = ("[external_agent_tool_", _IMPORTED, "proposed_plan>", "<oai-mem-", "<heartbeat>", "::")


def item_in(line: Fields) -> Fields | None:
    """Events repeat the dialogue, so only those count that say something of their own."""
    kind, payload = peek.text(line, "type"), peek.object(line, "payload")
    if kind == "response_item":
        return payload
    if kind == "compacted" or (kind == "event_msg" and peek.text(payload, "type") == "error"):
        text = peek.text(payload, "message")
        return {"type": peek.text(payload, "type") or kind, "message": text} if text else None
    if kind == "event_msg" and peek.text(plan := peek.object(payload, "item"), "type") == "Plan":
        return plan
    return line if kind and "payload" not in line else None


def digest_of(item: Fields) -> tuple[str, int]:
    """Give the digest and the size of the item's content."""
    data = _encode({key: item[key] for key in _CONTENT if item.get(key)})
    return hashlib.sha256(data).hexdigest(), len(data)


def turns_of(item: Fields, export: Export) -> list[Turn]:
    item.pop("encrypted_content", None)
    labels = take.object(item, "internal_chat_message_metadata_passthrough")
    turns = list(_turns(peek.text(item, "type"), item, labels, export))
    if turns:
        turns[-1].raw = pruned(item) | (turns[-1].raw or {})
    return turns


def _turns(kind: str, item: Fields, labels: Fields, export: Export) -> Iterator[Turn]:
    if kind in ("message", "agent_message"):
        role = take.role(item, "role", export) if kind == "message" else "system"
        yield from _message_turns(item, role, _typed_texts(item, labels), export)
    elif kind == "reasoning":
        if text := take.prose(item):
            for block in peek.objects(item, "summary") + peek.objects(item, "content"):
                take.text(block, "type")
            yield Turn("assistant", text, thought=True)
    elif kind == "image_generation_call":
        picture = File(data=take_base64(item, "result"), type="image")
        call = tool_call("image_generation", None, take.text(item, "revised_prompt"))
        yield Turn("assistant", tool_calls=[call], files=[picture])
    elif kind.endswith("_call"):
        given = next((item.pop(k) for k in ("arguments", "input", "action") if k in item), None)
        name = take.text(item, "name") or kind.removesuffix("_call")
        yield Turn("assistant", tool_calls=[tool_call(name, take.id(item, "call_id"), given)])
    elif kind.endswith("_output"):
        yield _output(item, export)
    elif kind in ("compacted", "error"):
        yield Turn("system", take.text(item, "message"))
    elif kind == "Plan":
        yield Turn("assistant", take.text(item, "text") or take.unknown(item, kind, export))
    elif kind not in _BOOKKEEPING and (text := take.unknown(item, kind, export)):
        yield Turn("assistant", text)


def _typed_texts(item: Fields, labels: Fields) -> dict[str, bool]:
    """Newer versions label each block with its origin, such as "user.text"."""
    blocks, kinds = peek.objects(item, "content"), take.texts(labels, "content_item_kinds")
    pairs = zip(blocks, kinds, strict=True) if len(blocks) == len(kinds) else ()
    return {peek.text(b, "text"): kind.startswith("user.") for b, kind in pairs if "." in kind}


def _message_turns(item: Fields, role: Role, typed: dict[str, bool], export: Export) -> list[Turn]:
    if "content" not in item:  # An empty message keeps the item, for the check of formats.
        return [Turn(role)]
    texts, files = _take_blocks(item, "content", export)
    turns: list[Turn] = []
    for text in texts:
        if files and _PICTURE_FRAME.fullmatch(text):
            continue
        if role == "user":
            turns += prompt_turns(text, typed.get(text), _REQUEST) or reread([Turn("system", text)])
        else:
            turns += reply_turns(text) if role == "assistant" else [Turn(role, text)]
    if files:
        attach(files, turns, role)
    return turns


def _output(item: Fields, export: Export) -> Turn:
    """Text, blocks, or JSON text that wraps either."""
    text, wrapper = peek.text(item, "output"), peek.object(item, "output")
    inner = embedded_json(text) if text.startswith(("{", "[")) else None
    if (
        type(inner) is dict
        and inner.keys() == {"output", "metadata"}
        and _is_output(inner["output"])
    ):
        item.update(inner)
    elif type(inner) is list and _is_output(inner):
        item["output"] = inner
    texts, files = _take_blocks(item, "output", export)
    # A search for tools answers with their whole descriptions.
    found = [peek.text(tool, "name") for tool in take.objects(item, "tools")]
    return Turn("tool", "\n".join(filter(None, [*texts, take.prose(wrapper), *found])), files=files)


def _is_output(value: object) -> bool:
    """Tell Codex's own wrapping from any JSON that a tool printed."""
    if type(value) is not list:
        return type(value) is str
    kinds = [peek.text(block, "type") if type(block) is dict else "" for block in value]
    return bool(kinds) and all(k in ("text", "input_text", "input_image", "image") for k in kinds)


def _take_blocks(item: Fields, key: str, export: Export) -> tuple[list[str], list[File]]:
    texts, files = [take.text(item, key), *take.texts(item, key)], []
    for block in peek.objects(item, key):
        kind = take.text(block, "type")
        block.pop("encrypted_content", None)
        if kind in ("input_text", "output_text", "text") and "text" in block:
            texts.append(take.text(block, "text"))
        elif kind in ("input_image", "image"):
            url = take.text(block, "image_url") or take.text(peek.object(block, "image_url"), "url")
            files.append(file_at(url) or File(data=take_base64(block, "data")))
            files[-1].type = "image"
        elif kind != "encrypted_content":
            texts.append(take.unknown(block, kind, export))
            block["type"] = kind
    return [text for text in texts if text.strip()], files


def reply_turns(text: str) -> list[Turn]:
    """Read the markup in a reply, which Codex's apps hide or show in their own way."""
    plain = [Turn("assistant", text)]
    if not any(sign in text for sign in _SIGNS):
        return plain
    turns = list(_imported_or_spoken(text)) or [Turn("system", text)]
    return plain if turns == [Turn("assistant", text.strip())] else reread(turns)


def _imported_or_spoken(text: str) -> Iterator[Turn]:
    position = 0
    for step in _IMPORTED_STEP.finditer(text):
        yield from _spoken(text[position : step.start()])
        position, body = step.end(), step[3].removesuffix("\n")
        if step[1] == "call":
            call = tool_call(step[2] or "", None, body.removeprefix("input: "))
            yield Turn("assistant", tool_calls=[call])
        else:
            yield Turn("tool", body, raw={"is_error": True} if step[2] else None)
            if step[2] and (words := words_in_refusal(body)):
                yield Turn("user", words)
    yield from _spoken(text[position:])


def _spoken(text: str) -> Iterator[Turn]:
    hidden = []

    def shown(markup: re.Match[str]) -> str:
        if markup.lastgroup:
            return markup["code"] or ""
        message = inside("message", markup[0])
        hidden.append(markup[0].replace(message, "", 1))
        return message

    text = text.strip()
    if words := _MARKUP.sub(shown, text.removesuffix(_IMPORTED)).strip():
        yield Turn("assistant", words, raw={"hidden_markup": hidden} if hidden else None)
    elif hidden:
        yield Turn("system", text.removesuffix(_IMPORTED))
    if text.endswith(_IMPORTED):
        yield Turn("system", _IMPORTED)
