"""Decides which of a bundle's files go, and redacts the names and the texts of the others."""

import posixpath
from collections.abc import Iterable, Mapping

from pam_core.bundles.bundle import Bundle, with_progress
from pam_core.bundles.omissions import DROPPED
from pam_core.bundles.paths import OWN_FILES, FreePaths
from pam_core.bundles.removals import file_keys, unlinked_key
from pam_core.documents.layout import is_attachment, resolve_ref, stored_file
from pam_core.leaving_out.chats import Chat
from pam_core.leaving_out.scrubbing import PLAIN_MARK, Scrubber
from pam_core.sources.deflated import Deflated, deflate, hold
from pam_core.sources.text import HEAD_BYTES, exact_text, is_text

_FOLDERS = ("attachments/", "conversations/")
_LARGEST_SEARCHED_BYTES = 64 << 20


class Files:
    """Until `apply` is called, the bundle keeps its files under the paths that they had."""

    def __init__(self, bundle: Bundle) -> None:
        # Why each attachment goes.
        self.gone: dict[str, str] = {}
        # The new size of each attachment whose text has changed.
        self.sizes: dict[str, int] = {}
        self._bundle = bundle
        self._places: dict[str, str] = {}

    def place(self, path: str) -> str:
        return self._places.get(path, path)

    def follow_ref(self, ref: str) -> str | None:
        """Tell what a reference becomes, if it names a file of the bundle."""
        path, bundle = resolve_ref(ref), self._bundle
        if path not in bundle.attachments and path not in bundle.conversations:
            return None
        return self._places.get(path, ref)

    def choose(self, chats: list[Chat], gone: Mapping[str, str], *, is_selective: bool) -> None:
        bundle, keys = self._bundle, self._bundle.removals.dropped
        for path, file in bundle.attachments.items() if keys else ():
            if bundle.removals.has_dropped(file_keys(path, file.size)):
                self._drop(path)
        theirs = {path for chat in chats if chat.id in gone for path in self._named_by(chat)}
        dropped = (c for c in chats if c.id in gone and bundle.removals.has_dropped(c.keys))
        for path in bundle.attachments.keys() & set(self.gone).union(*map(self._named_by, dropped)):
            keys.add(unlinked_key(bundle.attachments[path].sha256()))
        linked = self._linked(chat for chat in chats if chat.id not in gone)
        for path in sorted(bundle.attachments.keys() - linked):
            if path in theirs:
                self.gone.setdefault(path, "their conversation was removed")
            # A backup or a note beside the store may hold what is being left out.
            elif not is_attachment(path) and (is_selective or bundle.removals):
                self.gone.setdefault(path, "they are no part of the bundle")
            elif keys and unlinked_key(bundle.attachments[path].sha256()) in keys:
                self.gone.setdefault(path, DROPPED)
            elif path not in self.gone:
                bundle.omissions.unlinked.append(path)

    def remove_unless_linked(self, paths: Iterable[str | None], reason: str) -> None:
        if wanted := self._bundle.attachments.keys() & set(paths):
            for path in wanted - self._linked(()):
                self.gone.setdefault(path, reason)

    def scrub(self, scrubber: Scrubber) -> None:
        bundle, redactor = self._bundle, scrubber.redactor
        if not scrubber:
            return
        paths = [*bundle.conversations, *bundle.attachments]
        free = FreePaths(*OWN_FILES, *paths)
        for path in paths:
            if path not in self.gone and (place := self._scrubbed_path(path, scrubber)) != path:
                self._places[path] = free.claim(place)

        def work(path: str) -> Deflated | None:
            file = bundle.attachments[path]
            is_searched = file.size <= _LARGEST_SEARCHED_BYTES and is_text(file.read(HEAD_BYTES))
            text = exact_text(file.read()) if is_searched else None
            if not (text and text.is_certain):
                bundle.omissions.note_unsearched(self.place(path))
            content = (twin := scrubber.twin()).text(text.content) if text else None
            if text is None or content is None or content is text.content:
                return None
            redactor.add_counts_of(twin.redactor)
            return deflate([text.encode(content)])

        sizes = {p: file.size for p, file in bundle.attachments.items() if p not in self.gone}
        results = with_progress(
            work, sizes, "filtering", bundle.source, (bundle.omissions, redactor)
        )
        for path, file in zip(sizes, results, strict=True):
            if file:
                bundle.attachments[path] = hold(path, file, bundle.source.scratch)
                self.sizes[path] = file.size
            # It may have been dropped after a redaction had changed it.
            keys = file_keys(self.place(path), bundle.attachments[path].size)
            if bundle.removals.has_dropped(keys):
                self._drop(path)

    def apply(self) -> None:
        bundle, omissions = self._bundle, self._bundle.omissions
        for entry in bundle.store.get("conversations_index", []):
            if stored_file(entry) in self.gone:
                del entry["storage"]
        omissions.removed.update(("attachments", reason) for reason in self.gone.values())
        omissions.unlinked = [self.place(p) for p in omissions.unlinked if p not in self.gone]
        kept = ((path, file) for path, file in bundle.attachments.items() if path not in self.gone)
        bundle.attachments = {self.place(path): file for path, file in kept}
        bundle.conversations = {self.place(p): each for p, each in bundle.conversations.items()}
        bundle.new_names |= self._places
        bundle.has_changed |= bool(self.gone or self.sizes or self._places)

    def _drop(self, path: str) -> None:
        self.gone[path] = DROPPED
        self._bundle.log_of(self.place(path)).add("kept-away", "A filter dropped this file.")

    def _named_by(self, chat: Chat) -> list[str | None]:
        outline = self._bundle.conversations[chat.path].outline if chat.path else None
        return [stored_file(chat.entry), *(outline.files if outline else ())]

    def _linked(self, chats: Iterable[Chat]) -> set[str | None]:
        """Give the paths that these chats, or the bundle's embeddings, refer to."""
        if not self._bundle.attachments:
            return set()
        lists = (document["embeddings"] for document in self._bundle.embeddings.values())
        linked = {stored_file(embedding) for embeddings in lists for embedding in embeddings}
        return linked.union(*map(self._named_by, chats))

    def _scrubbed_path(self, path: str, scrubber: Scrubber) -> str:
        folder = next((folder for folder in _FOLDERS if path.startswith(folder)), "")
        name, is_document = path.removeprefix(folder), path in self._bundle.conversations
        stem, extension = posixpath.splitext(name)
        scrubbed = scrubber.text(stem if is_document else name, PLAIN_MARK)
        # An extension may have been taken for the end of an address.
        if is_document or not (scrubbed.endswith(extension) or scrubber.redactor.finds(extension)):
            scrubbed += extension
        return folder + scrubbed
