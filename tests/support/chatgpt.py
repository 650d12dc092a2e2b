"""Builds made-up ChatGPT exports."""

from tests.support.conversion import convert

START = 1_782_000_000


def message(role, *parts, content=None, **fields):
    kind = "text" if all(isinstance(part, str) for part in parts) else "multimodal_text"
    content = content or {"content_type": kind, "parts": list(parts)}
    return {"author": {"role": role, "name": None}, "content": content, **fields}


def chat(*messages, id="c1", **fields):
    """The messages in a row, ten seconds apart, as nodes n0, n1 and so on."""
    mapping = {"root": {"id": "root", "parent": None, "message": None}}
    for index, said in enumerate(messages):
        node_id, time = f"n{index}", START + 10 * index
        mapping[node_id] = {
            "id": node_id,
            "parent": next(reversed(mapping)),
            "message": {"id": node_id, "create_time": time, **said},
        }
    return {"id": id, "title": "Test", "create_time": START, "mapping": mapping, **fields}


def convert_messages(*messages, files=None):
    return convert({"export/conversations.json": [chat(*messages)], **(files or {})})
