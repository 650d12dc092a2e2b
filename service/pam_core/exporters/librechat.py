"""ChatGPT's shape with all branches, arranged for LibreChat's importer.

That importer leaves out system and `thoughts` nodes, and hangs their children on the nearest
message above. It ignores `current_node`, and LibreChat shows the newest message at each fork.
"""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from pam_core.exporter_kit import JSON_ARRAY, Contents, RecordExporter
from pam_core.exporter_kit.chatgpt_shape import (
    Chat,
    Node,
    NodeMessage,
    chats,
    stable_id,
    text_content,
)
from pam_schemas.catalogue import ExporterInfo


def records(contents: Contents) -> Iterator[bytes]:
    return chats(contents, lambda chat: _arrange(chat, contents), all_branches=True)


def _arrange(chat: Chat, contents: Contents) -> None:
    _give_all_reasoning_a_reply(chat)
    for message in (node.message for node in chat.mapping.values() if node.message):
        if message.author.role == "tool":  # It becomes a reply, with `model_slug` as its sender.
            message.metadata["model_slug"] = message.author.name or "tool"
        elif message.author.role == "system" and any(message.content["parts"]):
            contents.skip("system texts", "they are in the file, but LibreChat drops them")
    has_forks = any(len(node.children) > 1 for node in chat.mapping.values())
    if has_forks and not _opens_on_the_active_branch(chat):
        contents.skip("branch choices", "LibreChat opens on the newest message at each fork")


def _is_shown(message: NodeMessage) -> bool:
    return message.author.role != "system" and "thoughts" not in message.content


def _give_all_reasoning_a_reply(chat: Chat) -> None:
    """Reasoning is imported only with the reply right below it. Adds an empty one where needed."""
    nodes, chat.mapping = chat.mapping, {}
    for key, node in nodes.items():
        chat.mapping[key] = node
        if not (node.message and "thoughts" in node.message.content):
            continue
        below = [nodes[child].message for child in node.children]
        if below and all(each and _is_shown(each) and each.author.role != "user" for each in below):
            continue
        added = stable_id(f"{key} reply")
        reply = msgspec.structs.replace(node.message, id=added, content=text_content(""))
        chat.mapping[added] = Node(added, reply, key, node.children)
        for child in node.children:
            nodes[child].parent = added
        node.children = [added]
        if chat.current_node == key:
            chat.current_node = added


def _opens_on_the_active_branch(chat: Chat) -> bool:
    """It does if that is the newest at each fork. Times are not changed to make it so."""
    times: defaultdict[str | None, list[float]] = defaultdict(list)
    # For each node, the nearest one that is shown: itself or one above.
    nearest: dict[str | None, str | None] = {None: None}
    for key, node in chat.mapping.items():
        nearest[key] = nearest[node.parent]
        if node.message and _is_shown(node.message):
            times[nearest[key]].append(node.message.create_time)
            nearest[key] = key
    node = chat.mapping[chat.current_node]
    while (message := node.message) and node.parent:
        not_older = sum(time >= message.create_time for time in times[nearest[node.parent]])
        if _is_shown(message) and not_older > 1:
            return False
        node = chat.mapping[node.parent]
    return True


EXPORTER = RecordExporter(
    info=ExporterInfo(
        to="librechat",
        name="LibreChat",
        result="One JSON file in the shape of ChatGPT's export.",
        keeps="Every branch of each chat, with its times, models and reasoning. Tool calls and "
        "tool output become replies. Cited web pages follow the text as links, and attachments as "
        "names.",
        lacks="System messages and instructions, which are in the file but which LibreChat drops. "
        "Attached files, the passages that citations quote, tags, whether a chat is archived, and "
        "memories. LibreChat opens the newest message at each fork, which may not be the branch "
        "that was on screen.",
        how_to_import="In LibreChat, open Settings, then Data Controls, then Import, and choose "
        "the file. Importing it again makes a second copy of each chat. LibreChat's usual proxy "
        "refuses a file of more than 25 MB with status 413. For a larger history, export with "
        "`max_bytes` at 25000000 and import each part.",
        tried=False,
        evidence="The file follows the source of LibreChat's importer as of 2026. LibreChat itself "
        "was not run. Older versions of the importer ignore times, and show reasoning as JSON.",
        max_file_bytes=25_000_000,
    ),
    file_name="librechat-chats.json",
    framing=JSON_ARRAY,
    records=records,
)
