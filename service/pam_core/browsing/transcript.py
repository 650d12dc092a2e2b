"""Gives one branch of a conversation, a page at a time and ready to be shown."""

import msgspec

from pam_core.browsing.markup import as_html, as_preformatted, as_typed
from pam_core.bundles.bundle import Bundle
from pam_core.documents.layout import resolve_ref
from pam_core.errors import InvalidOption
from pam_core.exporter_kit.markdown_text import WEB_OR_MAIL
from pam_core.model import Json
from pam_core.model.conversation import Attachment, Conversation, Message
from pam_core.model.tree import Tree
from pam_schemas.documents import Citation
from pam_schemas.transcript import (
    Transcript,
    TranscriptCitation,
    TranscriptFile,
    TranscriptMessage,
    TranscriptToolCall,
)

PAGE_MESSAGES = 100


def transcript(
    bundle: Bundle, conversation: Conversation, through: str | None, offset: int | None
) -> Transcript:
    """Without `offset`, the page is the one that holds `through`."""
    tree = Tree(conversation)
    branch = tree.active
    if through is not None:
        chosen = next((m for m in conversation.messages if m.id == through), None)
        if chosen is None:
            raise InvalidOption("`message` must be the id of a message of this conversation.")
        branch = branch if any(m is chosen for m in branch) else tree.branch_through(chosen)
    if offset is None:
        position = next((at for at, m in enumerate(branch) if m.id == through), 0)
        offset = position - position % PAGE_MESSAGES
    return Transcript(
        conversation.title,
        conversation.provider.name,
        conversation.temporal.created_at,
        conversation.unsaid_instruction,
        [_message(m, tree, bundle) for m in branch[offset : offset + PAGE_MESSAGES]],
        offset,
        len(branch),
    )


def _message(message: Message, tree: Tree, bundle: Bundle) -> TranscriptMessage:
    parent = tree.parent(message)
    siblings = tree.children[parent.id if parent else None]
    render = {"tool": as_preformatted, "user": as_typed}.get(message.role, as_html)
    return TranscriptMessage(
        message.id,
        message.role,
        message.created_at,
        message.model,
        message.is_thought,
        "" if message.is_call_only else render(message.text),
        [_file(file, bundle) for file in message.files],
        list(map(_citation, message.citations)),
        [TranscriptToolCall(c.name, _as_text(c.input), c.output) for c in message.tool_calls],
        [sibling.id for sibling in siblings] if len(siblings) > 1 else [],
    )


def _file(file: Attachment, bundle: Bundle) -> TranscriptFile:
    path = resolve_ref(file.ref) if file.ref and bundle.attachment(file.ref) else None
    return TranscriptFile(file.type, file.name or file.ref, path)


def _citation(citation: Citation) -> TranscriptCitation:
    url = citation.url if WEB_OR_MAIL.match(citation.url or "") else None
    return TranscriptCitation(citation.title or citation.url, url, citation.snippet)


def _as_text(value: Json | str | None) -> str | None:
    if isinstance(value, dict):
        return msgspec.json.format(msgspec.json.encode(value)).decode()
    return value
