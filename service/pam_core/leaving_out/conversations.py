"""Takes dropped files, dropped texts and redacted words out of a conversation."""

from urllib.parse import quote

from msgspec.structs import replace

from pam_core.bundles.bundle import Bundle
from pam_core.bundles.fingerprints import TextFinder, fingerprint
from pam_core.bundles.removals import attachment_key
from pam_core.documents.layout import resolve_ref
from pam_core.leaving_out.files import Files
from pam_core.leaving_out.inline_files import inline_files, may_hold_inline_file
from pam_core.leaving_out.scrubbing import Scrubber
from pam_core.model.conversation import (
    Attachment,
    Conversation,
    Message,
    as_plain,
    as_typed,
    to_json,
)
from pam_core.processes import in_main_process
from pam_core.redaction import MARK
from pam_core.reporting.rules import pointer
from pam_core.spec.quotes import comparable


def scrub_conversations(bundle: Bundle, scrubber: Scrubber, files: Files) -> None:
    removals = bundle.removals
    if not (scrubber or files.gone or removals.attachments or removals.quotes):
        return
    before = {path: outline.head for path, outline in bundle.outlines().items()}
    for head in before.values():
        scrubber.id(head["id"])
    step = _Scrubbing(bundle, scrubber, files)
    bundle.transform(step, "filtering", shared=(step, scrubber.redactor, bundle.omissions))
    scrubber.ids = step.message_ids | scrubber.ids
    # Only with its first prompt at hand can a title that was cut short be redacted whole.
    titles = {
        (head["id"], head.get("title")): bundle.conversations[path].outline.head.get("title")
        for path, head in before.items()
    }
    for entry in bundle.store.get("conversations_index", []):
        if title := titles.get((entry["id"], entry.get("title"))):
            entry["title"] = title


class _Scrubbing:
    def __init__(self, bundle: Bundle, scrubber: Scrubber, files: Files) -> None:
        self.message_ids: dict[str, str] = {}
        self._known_places = frozenset(bundle.removals.attachments)
        self._quotes = TextFinder(bundle.removals.quotes)
        self._is_watchful = bool(self._quotes or scrubber.dropped_texts)
        self._removals, self._omissions = bundle.removals, bundle.omissions
        self._scrubber = scrubber
        self._files = files

    def __call__(self, path: str, before: Conversation) -> Conversation:
        names: set[str | None] = set()
        after = before
        if self._files.gone or self._files.sizes or self._known_places:
            messages = [self._follow_files(before.id, each, names) for each in before.messages]
            after = replace(before, messages=messages)
        data = to_json(after)
        if names or self._scrubber.may_change(data):
            after = self._scrubbed(after, names)
        if self._scrubber and may_hold_inline_file(data):
            for place, file in inline_files(as_plain(after)):
                if not (file.text and file.text.is_certain):
                    name = f"{self._files.place(path)}#{pointer(place)}"
                    self._omissions.note_unsearched(name)
        pairs = zip(before.messages, after.messages, strict=True) if self._is_watchful else ()
        if [old for old, new in pairs if old.role == "user" and self._says_dropped(old, new)]:
            self._omissions.note_dropped_words(after.id)
        return before if after is before or after == before else after

    def _follow_files(self, chat_id: str, message: Message, names: set[str | None]) -> Message:
        """A dropped file leaves only its type and text. Its names are added to `names`."""
        if not (message.attachments or (message.content and message.content.parts)):
            return message
        holders = list(message.file_holders)
        for position, holder in enumerate(holders):
            path = resolve_ref(holder.ref) if holder.ref else ""
            is_file = path or isinstance(holder, Attachment)
            may_go = is_file and (path in self._files.gone or self._known_places)
            key = may_go and attachment_key(chat_id, message, position, holder.type)
            if key and (path in self._files.gone or key in self._known_places):
                self._note_dropped(key)
                if isinstance(holder, Attachment):
                    names.update([holder.ref, holder.name, holder.provider_id])
                    holders[position] = Attachment(holder.type)
                else:
                    names.add(holder.ref)
                    holders[position] = type(holder)(holder.type, holder.text)
            elif isinstance(holder, Attachment) and holder.size_bytes and path in self._files.sizes:
                holders[position] = replace(holder, size_bytes=self._files.sizes[path])
        return message.with_holders(holders)

    def _scrubbed(self, conversation: Conversation, names: set[str | None]) -> Conversation:
        messages = conversation.messages
        # Another file of the conversation may have the same name, and keeps it.
        names = names - {file.name for message in messages for file in message.attachments}
        spellings = (each for name in filter(None, names) for each in (name, quote(name)))
        scrubber = self._scrubber.twin(TextFinder(filter(None, map(fingerprint, spellings))))
        scrubber.ids[conversation.id] = self._scrubber.id(conversation.id)
        scrubber.reserve(message.id for message in messages)
        for message in messages:  # The provider's metadata may name one before it comes.
            scrubber.id(message.id)
        prompt = next((message.text for message in messages if message.role == "user"), "")
        if title := conversation.title:
            scrubber.titles[title] = scrubber.title(title, prompt)
        head = scrubber.block(as_plain(replace(conversation, messages=[])))
        scrubbed = as_typed(head, Conversation)
        for message in messages:
            if scrubber.may_change(to_json(message)):
                plain = as_plain(message)
                message = (
                    message if (new := scrubber.block(plain)) == plain else as_typed(new, Message)
                )
            scrubbed.messages.append(message)
        self._scrubber.redactor.add_counts_of(scrubber.redactor)
        if changed := {old: new for old, new in scrubber.ids.items() if old != new}:
            self._note_ids(changed)
        return scrubbed

    def _says_dropped(self, before: Message, after: Message) -> bool:
        """Tell whether it has a dropped text or quote, or what redaction left of that text."""
        finder, said, text = self._scrubber.dropped_texts, before.text, after.text
        spans = finder.spans(said) if said != text else []
        rests = [self._scrubber.redactor.quietly(said[start:end]) for start, end in spans]
        for rest in rests:
            self._note_rest(rest)
        return bool(
            any(fingerprint(rest.replace(MARK, "")) for rest in rests)
            or finder.spans(text)
            or (self._quotes and self._quotes.spans(comparable(text)))
        )

    @in_main_process
    def _note_rest(self, text: str) -> None:
        self._removals.add_text(text)

    @in_main_process
    def _note_dropped(self, key: str) -> None:
        self._removals.attachments.add(key)

    @in_main_process
    def _note_ids(self, ids: dict[str, str]) -> None:
        self.message_ids |= ids
