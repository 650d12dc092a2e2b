"""A conversation's tree of messages as a tree of bubbles."""

from pam_core.exporter_kit import Contents, Conversation, Message, Tree
from pam_core.exporters.open_webui.bubble import Bubble, Entry, Output, seconds, sources_of
from pam_core.exporters.open_webui.files import Files

_IN_A_RUN = ("assistant", "tool")


class Bubbles:
    def __init__(self, conversation: Conversation, contents: Contents, files: Files) -> None:
        self._contents = contents
        self._files = files
        self._tree = Tree(conversation)
        # Open WebUI heads each reply with its model.
        self._model = conversation.model or conversation.provider.name
        self._bubbles: dict[str, Bubble] = {}
        self._roots = self._tree.children.get(None, [])
        self.instruction = conversation.system_instruction
        if len(self._roots) == 1 and _is_instruction(root := self._roots[0], self.instruction):
            self.instruction = root.text
            self._roots = self._tree.children.get(root.id, [])
            contents.wrote("messages")

    def history(self) -> Entry:
        children, active = self._tree.children, self._tree.active
        last, current_id = active[-1] if active else None, None
        roots = self._shown(self._roots)
        waiting: list[tuple[Message, Bubble | None]] = [(root, None) for root in reversed(roots)]
        while waiting:
            first, parent = waiting.pop()
            if parent is None and first.role != "user" and len(roots) > 1:
                # Of first messages, only the user's have the arrows that lead to the others.
                parent = self._add("user", first, None)
            run = self._run(first)
            bubble = self._add("assistant" if first.role == "tool" else first.role, first, parent)
            self._fill(bubble, run)
            if run[-1] is last:
                current_id = bubble.id
            for child in reversed(self._shown(children.get(run[-1].id, []))):
                waiting.append((child, bubble))
        return {"currentId": current_id, "messages": self._bubbles}

    def _shown(self, siblings: list[Message]) -> list[Message]:
        """A blank system message, as ChatGPT has many, gives its place to its children."""
        if len(siblings) == 1 and siblings[0].role != "system":
            return siblings
        shown, waiting = [], siblings[::-1]
        while waiting:
            message = waiting.pop()
            below = self._tree.children.get(message.id)
            if below and message.role == "system" and not (message.text or _has_more(message)):
                self._contents.skip("messages", "they are blank system messages")
                waiting += below[::-1]
            else:
                shown.append(message)
        return shown

    def _run(self, first: Message) -> list[Message]:
        """Give what one bubble holds. A fork ends it, and so does a reply that follows a reply."""
        run = [first]
        while first.role in _IN_A_RUN:
            below = self._tree.children.get(run[-1].id, [])
            if len(below) != 1 or below[0].role not in _IN_A_RUN:
                break
            if _is_reply(run[-1]) and _is_reply(below[0]):
                break
            run.append(below[0])
        return run

    def _add(self, role: str, first: Message, parent: Bubble | None) -> Bubble:
        # The bundle's ids could be numbers, which JavaScript reorders, or `__proto__`.
        own_id = f"m{len(self._bubbles) + 1}"
        bubble = Bubble(
            own_id, parent.id if parent else None, [], role, "", seconds(first.created_at)
        )
        if parent:
            parent.children_ids.append(own_id)
        self._bubbles[own_id] = bubble
        return bubble

    def _fill(self, bubble: Bubble, run: list[Message]) -> None:
        if bubble.role == "assistant":
            self._fill_reply(bubble, run)
        else:
            bubble.content = run[0].text
            if bubble.role == "system":  # which is drawn as a reply
                bubble.model, bubble.done = "System", True
            calls = len(run[0].tool_calls)
            self._contents.skip("tool calls", "Open WebUI shows them only in replies", calls)
        files = [self._files.entry(file, bubble.role) for message in run for file in message.files]
        bubble.files, cited = files or None, sum(len(message.citations) for message in run)
        if cited and bubble.role == "user":
            self._contents.skip("citations", "Open WebUI shows them only in replies", cited)
        elif cited:
            bubble.sources = sources_of(run)
            self._contents.wrote("citations", cited)
        self._contents.wrote("messages", len(run))

    def _fill_reply(self, bubble: Bubble, run: list[Message]) -> None:
        models = (m.model for m in reversed(run) if m.model and m.role == "assistant")
        bubble.model, bubble.done = next(models, self._model), True
        if len(run) == 1 and _is_reply(run[0]):
            bubble.content = text = run[0].text
            # Most replies need no `output`, which would double the file. But `content` alone is
            # searched for reasoning and tool calls by whatever reads it.
            if "<details" not in text and "<think>" not in text:
                return
        output = Output(bubble)
        for message in run:
            output.add(message)
            if message.tool_calls:
                self._contents.wrote("tool calls", len(message.tool_calls))
        bubble.content, bubble.output = "\n\n".join(output.replies), output.items or None


def _is_reply(message: Message) -> bool:
    if message.role != "assistant" or message.is_thought or message.tool_calls:
        return False
    return bool(message.text or message.files)


def _has_more(message: Message) -> bool:
    return bool(message.files or message.citations or message.tool_calls)


def _is_instruction(root: Message, instruction: str | None) -> bool:
    """Tell whether it belongs in the chat's System Prompt, and not on the screen."""
    if root.role != "system" or _has_more(root):
        return False
    return bool(root.text) and (instruction or "") in root.text
