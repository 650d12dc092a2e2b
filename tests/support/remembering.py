"""Builds made-up exports whose memories change from month to month of 2025."""

from datetime import UTC, datetime

from tests.support import chatgpt, claude


def month(number):
    return datetime(2025, number, 10, 9, tzinfo=UTC)


def instructions(about, how="Answer briefly."):
    clean = {"about_user_message": about, "about_model_message": how}
    content = {"content_type": "user_editable_context"}
    return chatgpt.message("user", content=content, metadata={"user_context_message_data": clean})


def listing(*facts, first=1):
    text = "\n\n".join(f"{n}. [2025-01-10]. {fact}" for n, fact in enumerate(facts, first))
    content = {"content_type": "model_editable_context", "model_set_context": text}
    return chatgpt.message("assistant", content=content)


def bio(text):
    return chatgpt.message("assistant", text, recipient="bio")


def chat_in(number, *messages, **fields):
    start = month(number).timestamp()
    said = [chatgpt.message("user", f"Hello in month {number}."), *messages]
    timed = [message | {"create_time": start + n} for n, message in enumerate(said)]
    return chatgpt.chat(*timed, id=f"chat-{number}", create_time=start, **fields)


def of_chatgpt(*chats, account="user-ada"):
    return {"conversations.json": list(chats), "user.json": {"id": account}}


def of_claude(number, *facts, account="ada-1", **memory):
    """Without a month, the export has no chat."""
    summary = "\n\n".join(["**Personal context**", *facts]) if facts else ""
    files = {"memories.json": [{"account_uuid": account, "conversations_memory": summary} | memory]}
    if number:
        time = month(number).isoformat()
        said = claude.message("human", f"Hello in month {number}.", created_at=time)
        chat = claude.chat(said, id=f"chat-{number}", account=account)
        files["conversations.json"] = [chat | {"created_at": time, "updated_at": time}]
    return files


def statuses(result):
    return {memory["content"]: memory["status"] for memory in result.store["memories"]}


def current(result):
    return {content for content, status in statuses(result).items() if status == "active"}
