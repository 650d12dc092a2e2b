"""Write the made-up history in history.txt as three rounds of providers' exports."""

import html
import json
import uuid
import zipfile
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

ROUNDS = {"round-1": "2026-10-31", "round-2": "2026-11-30", "round-3": "2026-12-31"}
FULL_NAME = "Zaira Pellegrotti"
EMAIL = "zaira@example.org"
Json = dict[str, Any]


@dataclass
class Entry:
    """One line of the history, with the indented lines that continue it."""

    tag: str
    key: str
    text: str
    time: datetime


@dataclass
class Block:
    kind: str
    time: datetime
    name: str
    title: str
    entries: list[Entry] = field(default_factory=list)


def read_blocks(until: str) -> list[Block]:
    """Read the history up to the end of a day."""
    blocks: list[Block] = []
    for line in Path(__file__).with_name("history.txt").read_text("utf-8").splitlines():
        if line.startswith("@"):
            kind, time, name, *title = line[1:].split()
            blocks.append(Block(kind, datetime.fromisoformat(time), name, " ".join(title)))
        elif line.startswith("  "):
            blocks[-1].entries[-1].text += "\n" + ("" if line == "  ." else line[2:])
        elif line and not line.startswith("#"):
            block = blocks[-1]
            head, _, text = line.partition(":")
            tag, _, key = head.partition(" ")
            sent = block.time + timedelta(seconds=40 * len(block.entries))
            block.entries.append(Entry(tag, key, text.strip(), sent))
    return [block for block in blocks if block.time.date().isoformat() <= until]


def chats(blocks: list[Block], provider: str) -> list[tuple[Block, list[Entry]]]:
    """Give each chat of a provider with all its entries, later additions included."""
    return [
        (chat, [entry for block in blocks if block.name == chat.name for entry in block.entries])
        for chat in blocks
        if chat.kind == provider
    ]


def stable_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"https://example.org/history/{name}"))


def chatgpt_message(role: str, entry: Entry, content: Json, **fields: Any) -> Json:
    return {
        "author": {"role": role, "name": "bio" if role == "tool" else None, "metadata": {}},
        "create_time": entry.time.timestamp(),
        "content": content,
        "status": "finished_successfully",
        "weight": 1.0,
        "metadata": {},
        "recipient": "all",
        **fields,
    }


def chatgpt_turn(entry: Entry) -> list[Json]:
    content = {"content_type": "text", "parts": [entry.text]}
    if entry.tag in ("U", "A"):
        return [chatgpt_message("user" if entry.tag == "U" else "assistant", entry, content)]
    reply = {"content_type": "text", "parts": ["Model set context updated."]}
    return [
        chatgpt_message("assistant", entry, content, recipient="bio"),
        chatgpt_message("tool", entry, reply),
    ]


def custom_instructions(earlier: list[Block], first: Entry) -> Json:
    newest = [block for block in earlier if block.kind == "instructions"][-1]
    about, style = (entry.text for entry in newest.entries)
    content = {
        "content_type": "user_editable_context",
        "user_profile": f"The user describes themselves as follows:\n```{about}```",
        "user_instructions": f"The user wants replies written as follows:\n```{style}```",
    }
    metadata = {
        "is_visually_hidden_from_conversation": True,
        "is_user_system_message": True,
        "user_context_message_data": {"about_user_message": about, "about_model_message": style},
    }
    return chatgpt_message("user", first, content, metadata=metadata)


def memory_list(earlier: list[Block]) -> str:
    saved: dict[str, str] = {}
    for entry in (entry for block in earlier for entry in block.entries):
        if entry.tag == "SAVE":
            saved[entry.key] = f"[{entry.time.date()}]. {entry.text}"
        elif entry.tag in ("FORGET", "DELETE"):
            del saved[entry.key]
    return "\n\n".join(f"{number}. {text}" for number, text in enumerate(saved.values(), 1))


def chatgpt_chat(chat: Block, entries: list[Entry], blocks: list[Block]) -> Json:
    # A chat keeps the instructions and the list that it began with, even if it grows later.
    earlier = [block for block in blocks if block.time < chat.time]
    messages = [custom_instructions(earlier, entries[0]), *chatgpt_turn(entries[0])]
    if listed := memory_list(earlier):
        content = {"content_type": "model_editable_context", "model_set_context": listed}
        messages.append(chatgpt_message("assistant", entries[0], content))
    messages += [message for entry in entries[1:] for message in chatgpt_turn(entry)]
    parent = "client-created-root"
    mapping: Json = {parent: {"id": parent, "message": None, "parent": None, "children": []}}
    for number, message in enumerate(messages):
        node = stable_id(f"{chat.name}/{number}")
        mapping[parent]["children"].append(node)
        message["id"] = node
        mapping[node] = {"id": node, "message": message, "parent": parent, "children": []}
        parent = node
    return {
        "id": stable_id(chat.name),
        "conversation_id": stable_id(chat.name),
        "title": chat.title,
        "create_time": chat.time.timestamp(),
        "update_time": entries[-1].time.timestamp(),
        "mapping": mapping,
        "current_node": parent,
        "default_model_slug": "auto",
        "is_archived": False,
    }


def chatgpt_export(blocks: list[Block]) -> Json:
    return {
        "conversations.json": [chatgpt_chat(*chat, blocks) for chat in chats(blocks, "chatgpt")],
        "user.json": {"id": "user-EXAMPLE0001", "email": EMAIL, "chatgpt_plus_user": True},
    }


def timestamp(entry: Entry, precision: str = "microseconds") -> str:
    return entry.time.isoformat(timespec=precision).replace("+00:00", "Z")


def claude_export(blocks: list[Block]) -> Json:
    account = stable_id("account")
    conversations = [
        {
            "uuid": stable_id(chat.name),
            "name": chat.title,
            "created_at": timestamp(entries[0]),
            "updated_at": timestamp(entries[-1]),
            "account": {"uuid": account},
            "chat_messages": [
                {
                    "uuid": stable_id(f"{chat.name}/{number}"),
                    "sender": "human" if entry.tag == "U" else "assistant",
                    "text": entry.text,
                    "content": [{"type": "text", "text": entry.text, "citations": []}],
                    "created_at": timestamp(entry),
                    "updated_at": timestamp(entry),
                    "attachments": [],
                    "files": [],
                }
                for number, entry in enumerate(entries)
            ],
        }
        for chat, entries in chats(blocks, "claude")
    ]
    summary = [block for block in blocks if block.kind == "summary"][-1].entries[0].text
    return {
        "conversations.json": conversations,
        "memories.json": [{"conversations_memory": summary, "account_uuid": account}],
        "users.json": [{"uuid": account, "full_name": FULL_NAME, "email_address": EMAIL}],
    }


def gemini_export(blocks: list[Block]) -> Json:
    records: list[Json] = []
    for chat, entries in chats(blocks, "gemini"):
        url = "https://gemini.google.com/app/" + stable_id(chat.name).replace("-", "")[:16]
        records += [
            {
                "header": "Gemini Apps",
                "title": f"Prompted {prompt.text}",
                "time": timestamp(prompt, "milliseconds"),
                "products": ["Gemini Apps"],
                "details": [{"name": url, "url": url}],
                "activityControls": ["Gemini Apps Activity"],
                "safeHtmlItem": [{"html": f"<p>{html.escape(reply.text)}</p>\n"}],
            }
            for prompt, reply in zip(entries[::2], entries[1::2], strict=True)
        ]
    records.sort(key=lambda record: record["time"], reverse=True)
    return {"Takeout/My Activity/Gemini Apps/MyActivity.json": records}


def build(folder: Path) -> None:
    """Write round-1, round-2 and round-3 into the folder, with the same bytes every time."""
    exports = {"chatgpt": chatgpt_export, "claude": claude_export, "gemini": gemini_export}
    for name, day in ROUNDS.items():
        blocks = read_blocks(day)
        target = Path(folder, name)
        target.mkdir(parents=True, exist_ok=True)
        for provider, export in exports.items():
            with zipfile.ZipFile(target / f"{provider}.zip", "w") as archive:
                for path, data in export(blocks).items():
                    archive.writestr(zipfile.ZipInfo(path), json.dumps(data))
        for block in blocks:
            if block.kind == "pasted" and block.time.date().isoformat() == day:
                (target / "memories.txt").write_text(block.entries[0].text + "\n", "utf-8")
