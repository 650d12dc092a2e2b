"""A made-up person's chats and memories, as an export and as a bundle."""

import base64
import json
import re

from tests.support import chatgpt, moving
from tests.support.conversion import zipped

MONTH = 30.5 * 86_400
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
MARKUP = "<img src=x onerror=alert(1)><b>&amp;"
TOPICS = {
    "Mint on the balcony": "I grow mint on my balcony in Porto, and it keeps wilting.",
    "Letter to the landlord": "Write to my landlord, who is at rui@example.com, about the boiler.",
    "Sourdough timing": "My sourdough starter is called Gaspar and lives in the fridge.",
    "Training for a half marathon": "I run three times a week, always before work.",
}
LIST = "Identity\n[2026-01-05] - Keeps bees.\n[2026-02-01] - Sails on Sundays."
ANSWER = json.dumps(
    {"type": "fact", "content": "Grows mint in Porto.", "quote": "I grow mint on my balcony"}
)
REPLY = f"""## Watering
Water **daily**, as [the guide](https://example.com/guide) says. {MARKUP}

![far away](https://example.com/a.png) [run](javascript:alert(1))

It takes \\(a*b*c\\).

```python
print("mint")
```

| Day | Litres |
|---|--:|
| Monday | 1 |
"""


def export(chats=4):
    """ChatGPT's, without memories: a chat a month for two years and again, the latest first."""
    made = []
    for number in range(chats):
        title, words = list(TOPICS.items())[number % len(TOPICS)]
        start = chatgpt.START - number % 24 * MONTH - number
        said = [
            chatgpt.message("user", words, create_time=start),
            chatgpt.message("assistant", "Here is what I would try.", create_time=start + 5),
        ]
        made.append(chatgpt.chat(*said, id=f"c{number}", title=title, create_time=start))
    return json.dumps(made)


def short_id(request, words):
    """The id under which a digest or a cleanup request lists a memory."""
    return re.search(rf"^(\S+) \|.*{re.escape(words)}", request, re.MULTILINE)[1]


def statuses(store):
    return {memory["content"]: memory["status"] for memory in store["memories"]}


def rich_bundle():
    """One chat with Markdown, a picture, a citation and two versions of a reply."""
    picture = {"type": "image", "name": "mint.gif", "ref": "attachments/mint.gif"}
    cited = [{"title": "Herb guide", "url": "https://example.com/herbs"}]
    messages = [
        moving.message("q", "Why does 2*3*4 wilt?", attachments=[picture]),
        moving.message("old", "The first try.", "q", "assistant", at=2),
        moving.message("new", REPLY, "q", "assistant", at=3, citations=cited),
    ]
    chat = moving.conversation("secret plans", messages, title=f"Mint {MARKUP}", updated=3)
    store = moving.store(moving.memory("m1", f"Likes {MARKUP}", chat="secret plans"))
    files = moving.bundle(store, chat, files={"attachments/mint.gif": PIXEL})
    files[moving.STORE]["conversations_index"][0]["title"] = chat["title"]
    return zipped(files)
