"""Puts the nodes of a conversation in order: parents before children, and siblings by time."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Protocol, TypeVar


class Linked(Protocol):
    id: str
    parent: str | None
    time: datetime | None


Node = TypeVar("Node", bound=Linked)

_UNKNOWN_TIME = datetime.min.replace(tzinfo=UTC)


def in_order(nodes: dict[str, Node]) -> tuple[list[Node], dict[str, str]]:
    """Give the nodes depth first, and the former parents of those that must become roots.

    The nodes themselves stay as they are.
    """
    listed = list(nodes.values())
    if [node.parent for node in listed] == [None, *nodes][:-1]:  # Most chats have no branch.
        return listed, {}
    cut_loose: dict[str, str] = {}
    children: defaultdict[str | None, list[Node]] = defaultdict(list)
    for node in listed:
        if node.parent is not None and node.parent not in nodes:
            cut_loose[node.id] = node.parent
        children[None if node.id in cut_loose else node.parent].append(node)
    ordered = _descend(children.pop(None, []), children)
    # Whatever no root leads to hangs on a cycle.
    for parent in list(children):
        if parent is None or parent not in children:
            continue
        node = _on_cycle(nodes[parent], nodes)
        assert node.parent is not None
        children[node.parent] = [other for other in children[node.parent] if other is not node]
        cut_loose[node.id] = node.parent
        ordered += _descend([node], children)
    return ordered, cut_loose


def _descend(roots: list[Node], children: dict[str | None, list[Node]]) -> list[Node]:
    ordered, waiting = [], _last_first(roots)
    while waiting:
        node = waiting.pop()
        ordered.append(node)
        if following := children.pop(node.id, None):
            waiting += following if len(following) == 1 else _last_first(following)
    return ordered


def _last_first(siblings: list[Node]) -> list[Node]:
    return sorted(siblings, key=lambda node: node.time or _UNKNOWN_TIME)[::-1]


def _on_cycle(node: Node, nodes: dict[str, Node]) -> Node:
    visited = set()
    while node.id not in visited and node.parent is not None:
        visited.add(node.id)
        node = nodes[node.parent]
    return node
