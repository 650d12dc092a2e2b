"""Builds made-up Claude exports."""

from tests.support.conversion import convert

TIME = "2026-11-03T09:00:00Z"
NO_PARENT = "00000000-0000-4000-8000-000000000000"


def message(sender, *blocks, **fields):
    content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
    return {"sender": sender, "created_at": TIME, "content": content, **fields}


def chat(*messages, id="c1", account="account-1"):
    return {
        "uuid": id,
        "name": "Test",
        "created_at": TIME,
        "account": {"uuid": account},
        "chat_messages": [{"uuid": f"m{index}", **said} for index, said in enumerate(messages)],
    }


def convert_messages(*messages, files=None):
    return convert({"conversations.json": [chat(*messages)], **(files or {})})
