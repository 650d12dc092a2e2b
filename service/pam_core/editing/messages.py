"""Mends the messages of one conversation: their ids, times and links."""

from pam_core.editing.items import ItemList, block, text
from pam_core.model import Json
from pam_core.reporting.changes import ChangeLog


def mend_messages(conversation: Json, log: ChangeLog) -> None:
    messages = ItemList(conversation, "messages", log)
    messages.settle_ids()
    _add_times(messages, text(block(conversation, "temporal"), "created_at"))
    if messages.is_readable and all(_has_readable_links(message) for _, message in messages):
        _mend_parents(messages)
        rebuild_children(messages)


def _add_times(messages: ItemList, time: str) -> None:
    for path, message in messages:
        if "created_at" not in message and time:
            message["created_at"] = time
            messages.log.add("field-added", "created_at was set to the last known time.", *path)
        time = text(message, "created_at") or time


def _has_readable_links(message: Json) -> bool:
    children = message.get("children_ids", [])
    return (
        isinstance(message["id"], str)
        and isinstance(message.get("parent_id"), str | None)
        and isinstance(children, list)
        and all(isinstance(child, str) for child in children)
    )


def _mend_parents(messages: ItemList) -> None:
    """A message whose parent was deleted moves up to the nearest ancestor that is left."""
    ids = messages.ids()
    parents = {message.get("parent_id") for _, message in messages}
    listed_by = {child: m["id"] for _, m in messages for child in m.get("children_ids", ())}
    trees = _Trees({m["id"]: m["parent_id"] for _, m in messages if m.get("parent_id") in ids})
    # Where several in a row were deleted, or no children are listed, the order is the only clue.
    bereaved = previous_leaf = None
    for path, message in messages:
        own, parent = message["id"], message.get("parent_id")
        if parent not in ids:
            adopter = listed_by.get(own)
            if parent is not None:
                adopter = adopter or listed_by.get(parent) or bereaved or previous_leaf
            if adopter and not trees.join(own, adopter):
                adopter = None
            if adopter != parent:
                message["parent_id"] = adopter
                what = "The message now follows its nearest known ancestor, if it has one."
                messages.log.add("parent-relinked", what, *path, "parent_id")
            if parent is not None and adopter:
                listed_by.setdefault(parent, adopter)
        if not ids.issuperset(message.get("children_ids", ())):
            bereaved = own
        previous_leaf = None if own in parents or "children_ids" in message else own


class _Trees:
    """Tracks which messages hang together, so that no new link closes a cycle."""

    def __init__(self, parents: dict[str, str]) -> None:
        self._towards_root: dict[str, str] = {}
        for child, parent in parents.items():
            self.join(child, parent)

    def join(self, child: str, parent: str) -> bool:
        """Give false if they were in one tree already."""
        lower, upper = self._root(child), self._root(parent)
        if lower != upper:
            self._towards_root[lower] = upper
        return lower != upper

    def _root(self, own: str) -> str:
        trail = []
        while own in self._towards_root:
            trail.append(own)
            own = self._towards_root[own]
        self._towards_root.update(dict.fromkeys(trail, own))
        return own


def rebuild_children(messages: ItemList) -> None:
    """A file that links by parents alone is left that way."""
    if not any("children_ids" in message for _, message in messages):
        return
    children: dict[str | None, list[str]] = {}
    for _, message in messages:
        children.setdefault(message.get("parent_id"), []).append(message["id"])
    for path, message in messages:
        listed, actual = message.get("children_ids", []), children.get(message["id"], [])
        if listed != actual and sorted(listed) != sorted(actual):
            message["children_ids"] = in_known_order(actual, listed)
            what = "children_ids was rebuilt from the messages' parents."
            messages.log.add("children-rebuilt", what, *path, "children_ids")


def in_known_order(ids: list[str], known: list[str]) -> list[str]:
    wanted = set(ids)
    return list(dict.fromkeys([*filter(wanted.__contains__, known), *ids]))
