"""A Claude export, and a folder of Claude Code's logs."""

import json
from base64 import b64encode
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.inputs.prose import Prose, stamp, write_array

Json = dict[str, Any]


def export(path: Path, size: int) -> None:
    prose = Prose()
    write_array(path, (_conversation(prose, n * 3600) for n in count()), size)


def _conversation(prose: Prose, start: int) -> Json:
    """Make a chat. Newer ones have content blocks and parents, and older ones only text."""
    prose.new_subject(0.001, english=70, accented=28, chinese=2)
    is_new, parent, messages = prose.chance(0.35), "00000000-0000-4000-8000-000000000000", []
    is_blank = prose.chance(0.1)  # Real exports have chats whose messages are all empty.
    for turn in range(2 * prose.size(1.7, 5)):
        is_reply, time = turn % 2, stamp(start + 20 * turn + prose.random())
        text = prose.reply(600, 900, 0.3) if is_reply else prose.text(2, 40)
        text = "" if is_blank else text
        message = {"uuid": prose.id(), "text": text, "sender": "assistant" if is_reply else "human"}
        message |= {"created_at": time, "updated_at": time, "attachments": [], "files": []}
        if not is_reply and prose.chance(0.02):
            pasted = prose.lines("output", prose.size(15_000, 22_000))
            file = {"file_name": "paste.txt", "file_size": len(pasted), "file_type": "txt"}
            message["attachments"] = [file | {"extracted_content": pasted}]
        if not is_reply and prose.chance(0.005):
            message["files"] = [{"file_name": "photo.png"}]
        if is_new:
            blocks = [*(_work(prose) if is_reply else ()), {"type": "text", "text": text}]
            times = {"start_timestamp": time, "stop_timestamp": time}
            message |= {"content": [times | b for b in blocks], "parent_message_uuid": parent}
            if not (is_reply and prose.chance(0.03)):  # Otherwise the next message branches off.
                parent = message["uuid"]
        messages.append(message)
    head = {"uuid": prose.id(), "name": prose.text(2, 6)[:-1], "account": {"uuid": "account"}}
    return head | {"created_at": stamp(start), "updated_at": time, "chat_messages": messages}


def _work(prose: Prose) -> Iterator[Json]:
    """Give the blocks that come before a reply's text: thinking, a search or an artifact."""
    if prose.chance(0.15):
        yield {"type": "thinking", "thinking": prose.text(30, 250), "summaries": []}
    if prose.chance(0.1):
        call = {"id": f"toolu_{prose.randbytes(12).hex()}", "name": "web_search"}
        given = {"query": prose.text(3, 8)}
        page = {"type": "knowledge", "title": prose.text(4, 9), "url": prose.url()}
        results = [page | {"text": prose.text(40, 150)} for _ in range(5)]
        if prose.chance(0.6):
            call["name"], results = "artifacts", [{"type": "text", "text": "OK"}]
            given = {"id": "draft", "command": "create", "content": prose.lines("code", 4000)}
        yield {"type": "tool_use", **call, "input": given}
        yield {"type": "tool_result", "tool_use_id": call.pop("id"), **call, "content": results}


def code_folder(path: Path, size: int) -> None:
    prose = Prose()
    for n in count():
        session, parent, lines = prose.id(), None, []
        shared = {"isSidechain": False, "userType": "external", "cwd": f"/home/ada/code/p{n % 9}"}
        shared |= {"sessionId": session, "version": "2.1.0", "gitBranch": "main"}
        for step, record in enumerate(_session(prose)):
            if record["type"] in ("user", "assistant", "attachment", "system"):
                own = {"uuid": prose.id(), "timestamp": stamp(n * 3600 + step * 3.001)}
                record, parent = {"parentUuid": parent, **shared, **record, **own}, own["uuid"]
            lines.append(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
        log = path / "projects" / f"-home-ada-code-p{n % 9}" / f"{session}.jsonl"
        log.parent.mkdir(parents=True, exist_ok=True)
        size -= log.write_bytes("".join(lines).encode())
        if size <= 0:
            return


def _session(prose: Prose) -> Iterator[Json]:
    prose.new_subject(0.003, english=96, chinese=4)
    for _ in range(prose.size(2, 6.5)):
        yield {"type": "file-history-snapshot", "snapshot": {"messageId": prose.id()}}
        prompt: object = prose.prompt()
        if prose.chance(0.015):
            data = b64encode(b"\x89PNG\r\n\x1a\n" + prose.randbytes(prose.size(300_000, 380_000)))
            source = {"type": "base64", "media_type": "image/png", "data": data.decode()}
            prompt = [{"type": "image", "source": source}, {"type": "text", "text": prompt}]
        yield {"type": "user", "message": {"role": "user", "content": prompt}}
        notice = {"type": "skill_listing", "content": prose.text(20, 300)}
        yield {"type": "attachment", "attachment": notice}
        signature = b64encode(prose.randbytes(prose.size(1100, 2100))).decode()
        yield _reply(prose, type="thinking", thinking=prose.text(1, 60), signature=signature)
        for _ in range(prose.size(1.5, 3)):
            if prose.chance(0.4):
                yield _reply(prose, type="text", text=prose.text(8, 30))
            yield from _tool_use(prose)
        yield _reply(prose, type="text", text=prose.reply(700, 1100, 0.4))
        yield {"type": "system", "subtype": "turn_duration", "durationMs": prose.randrange(99_999)}
        yield {"type": "last-prompt", "lastPrompt": prose.text(5, 30)}
    yield {"type": "ai-title", "aiTitle": prose.text(3, 6)}


def _tool_use(prose: Prose) -> Iterator[Json]:
    """Give a call and its result, which the log holds twice."""
    call, name = f"toolu_{prose.randbytes(12).hex()}", prose.choice(["Bash", "Read", "Edit"])
    given = {"command" if name == "Bash" else "text": prose.lines("code", prose.size(150, 600))}
    yield _reply(prose, type="tool_use", id=call, name=name, input=given)
    output = prose.lines("output", prose.size(300, 1400))
    details = {"stdout": output, "stderr": "", "interrupted": False}
    if name == "Edit":
        code = prose.lines("code", prose.size(3000, 5000))
        details = {"originalFile": code, "structuredPatch": [{"lines": code.split("\n")[:40]}]}
    content = [{"tool_use_id": call, "type": "tool_result", "content": output}]
    yield {
        "type": "user",
        "message": {"role": "user", "content": content},
        "toolUseResult": details,
    }


def _reply(prose: Prose, **block: object) -> Json:
    kinds = ("input", "cache_creation_input", "cache_read_input", "output")
    usage: Json = {f"{kind}_tokens": prose.size(900, 9000) for kind in kinds}
    message = {"id": f"msg_{prose.randbytes(12).hex()}", "role": "assistant", "content": [block]}
    message |= {"model": "claude-sonnet-4-5", "stop_reason": None, "stop_sequence": None}
    message["usage"] = usage | {"service_tier": "standard", "iterations": [usage, usage]}
    return {
        "type": "assistant",
        "message": message,
        "requestId": f"req_{prose.randbytes(12).hex()}",
    }
