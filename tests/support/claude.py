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


def team_export():
    files = {"users.json": [{"uuid": "ann", "full_name": "Ann"}]}
    files["conversations.json"] = [
        chat(message("human", f"Chat of {who}"), id=who, account=who) for who in ("ann", "bob")
    ]
    for who in ("ann", "bob"):
        said = {
            "role": "user",
            "content": {"content": f"Design of {who}", "authorAccountUuid": who},
        }
        files |= {
            f"memories/{who}.json": {"conversations_memory": f"Fact of {who}", "account_uuid": who},
            f"projects/{who}.json": {
                "uuid": who,
                "prompt_template": f"Rule of {who}",
                "creator": {"uuid": who},
            },
            f"design_chats/{who}.json": {"uuid": f"d-{who}", "messages": [said]},
            f"artifacts/{who}/artifact.json": {"id": who, "owner_account": who},
            f"artifacts/{who}/page.md": f"Page of {who}",
        }
    return files
