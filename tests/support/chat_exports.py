"""A seeded ChatGPT export of any size, and a way to compare the bundles made from it."""

import hashlib
import io
import json
import random
import re
import zipfile


def chatgpt_export(conversations, words="kept"):
    """About 20 KB for each conversation. `words` is in every title and message."""
    rng = random.Random(conversations)
    return json.dumps([_conversation(n, words, rng) for n in range(conversations)]).encode()


def _conversation(number, words, rng, turns=20):
    start = 1_700_000_000 + 3600 * number
    ids = [f"{number}-{turn}" for turn in range(turns)]
    mapping = {
        node: {
            "id": node,
            "parent": ids[turn - 1] if turn else None,
            "children": ids[turn + 1 : turn + 2],
            "message": {
                "id": node,
                "author": {"role": "assistant" if turn % 2 else "user"},
                "create_time": start + turn,
                "content": {
                    "content_type": "text",
                    "parts": [f"{words} {rng.randbytes(400).hex()}"],
                },
            },
        }
        for turn, node in enumerate(ids)
    }
    return {
        "id": f"conversation-{number}",
        "title": f"{words} {number}",
        "create_time": start,
        "update_time": start + turns,
        "current_node": ids[-1],
        "mapping": mapping,
    }


def bundle_digests(bundle):
    """Each file's name and digest, in order. Only the store's `export_date` is left out."""
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        files = [(name, archive.read(name)) for name in archive.namelist()]
    return [(name, hashlib.sha256(_undated(name, data)).hexdigest()) for name, data in files]


def _undated(name, data):
    if name == "memory-store.json":
        return re.sub(rb'"export_date":\s*"[^"]+"', b"", data, count=1)
    return data
