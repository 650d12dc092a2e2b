"""Gives the tools their chats and memories. Every answer is bounded, and holds no secret."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from typing import TypeVar
from urllib.parse import quote

from pam_core.browsing.listing import Listing
from pam_core.browsing.passages import aside_of, file_text
from pam_core.browsing.search import Search
from pam_core.bundles.bundle import Bundle
from pam_core.editing.items import block, text
from pam_core.editing.life import date_of, is_pinned
from pam_core.errors import InvalidOption
from pam_core.exporter_kit import Contents, Conversation, Message
from pam_core.exporter_kit.memories import day_of, may_leave
from pam_core.inference.digest import digest_parts, title_of
from pam_core.inference.ledger import UNVERIFIED
from pam_core.inference.user_words import UserMessage, user_messages
from pam_core.model import Json
from pam_core.redaction import SECRETS
from pam_core.spec.instants import as_datetime
from pam_schemas.contents import Hit
from pam_schemas.options import SearchRequest
from pam_service.mcp import answers
from pam_service.mcp.transcript import PAGE_BYTES, Transcript, paged, size_of, transcript_of

Item = TypeVar("Item")

_MEMORY = "memory:"
_LONGEST_LISTED = 2000
_LONGEST_TITLE = 120
_PAGE = re.compile(r"page=([0-9]{1,9})")
# Answers go to a provider unseen. A text is hidden whole, since a piece of a key is not told.
_hide = SECRETS.redact


class History:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.listing = bundle, Listing(bundle)
        self._paths = self.listing.conversation_paths
        self._digests: dict[str | None, list[str]] = {}
        # The next page is usually asked for next, and hiding a long chat's secrets is slow.
        self._transcript = lru_cache(1)(self._transcribe)
        self.show(bundle)

    def show(self, served: Bundle) -> None:
        """Serve this bundle's current memories from now on, the pinned and the newest first."""
        self._served, self._memories = served, list(may_leave(served.memories(), Counter()))
        self._memories.sort(key=lambda m: (is_pinned(m), as_datetime(date_of(m))), reverse=True)
        self._days = {memory["id"]: day_of(memory) for memory in self._memories}
        self._are_indexed = self._is_digested = False

    def conversation(self, own: str) -> Conversation | None:
        return self.bundle.conversation(self._paths[own]) if own in self._paths else None

    @cached_property
    def user_messages(self) -> list[UserMessage]:
        return list(user_messages(self.bundle))

    def memories(self, types: Sequence[str], limit: int, cursor: str | None) -> answers.Memories:
        wanted = [memory for memory in self._memories if memory["type"] in types or not types]
        start = position(cursor)
        page = _fitting([listed(memory) for memory in wanted[start : start + limit]])
        following = _cursor(start + len(page), len(wanted))
        return {"memories": page, "total": len(wanted), "next_cursor": following}

    def conversations(self, limit: int, cursor: str | None) -> answers.Conversations:
        entries: list[answers.Conversation] = [
            {
                "id": entry["id"],
                "title": self._title_of(entry["id"], entry.get("title")),
                "platform": entry["platform"],
                "created_at": entry["temporal"]["created_at"],
                "message_count": entry.get("message_count"),
            }
            for entry in self.listing.conversations(limit, cursor).conversations
        ]
        page = self.listing.conversations(len(entries := _fitting(entries)), cursor)
        return {"conversations": entries, "total": page.total, "next_cursor": page.next_cursor}

    def digest(self, part: int, since: str | None = None) -> answers.DigestPart:
        """Saving must not move the parts' bounds, so new memories show from the next part 1 on."""
        if since not in self._digests or (part == 1 and not self._is_digested):
            chats, served = (
                Contents(self.bundle, "reading", since=since),
                Contents(self._served, ""),
            )
            self._digests = {since: list(digest_parts(chats, PAGE_BYTES, size_of, served=served))}
            self._is_digested = True
        parts = self._digests[since] or ["There are no chats with words of the user's."]
        if part > len(parts):
            raise InvalidOption(f"The digest has {len(parts):,} parts.")
        return {"text": parts[part - 1], "part": part, "parts": len(parts)}

    def search(self, index: Search, request: SearchRequest) -> answers.Results:
        if not self._are_indexed:
            index.set_memories(self._memories)
            self._are_indexed = True
        found = index.search(request, _hide)
        results = _fitting(list(map(self._found, found.hits)))
        following = _cursor(request.offset + len(results), found.total)
        return {"results": results, "total": found.total, "next_cursor": following}

    def fetch(self, wanted: str) -> answers.Document:
        """An id may be followed by `#` and a message's id or a page's number."""
        cuts = [len(wanted), *(cut for cut, sign in enumerate(wanted) if sign == "#")]
        for own, place in ((wanted[:cut], wanted[cut + 1 :]) for cut in cuts):
            if conversation := self.conversation(own):
                pages, page_of = self._transcript(own)
                about = {"platform": conversation.provider.name}
                about["created_at"] = conversation.temporal.created_at
                title = title_of(conversation)
                return _page(own, title, pages, page_of.get(place) or place, about)
            for memory in (m for m in self._memories if own in (m["id"], _MEMORY + m["id"])):
                pages, _ = paged([(own, "", content := _hide(memory["content"]))])
                about = {"type": memory["type"], "evidence": listed(memory)["evidence"] or ""}
                about["conversation"] = text(memory["provenance"], "conversation_ref")
                page = _page(_MEMORY + memory["id"], content, pages, place, about)
                return {**page, "date": day_of(memory)}
        raise InvalidOption("Nothing has this id. Take one from `search` or `conversations`.")

    def _transcribe(self, own: str) -> Transcript:
        return transcript_of(self.bundle.conversation(self._paths[own]), self._body)

    def _body(self, message: Message) -> str:
        files = (f"[attached: {file.name or file.type}]" for file in message.files)
        calls = (f"[called the tool {call.name}]" for call in message.tool_calls)
        aside = aside_of(message, partial(file_text, self.bundle), with_names=False)
        return _hide("\n".join(filter(None, (message.text, *files, *calls, aside))))

    def _title_of(self, own: str, listed_title: str | None) -> str:
        chat = self.conversation(own)
        return _title((chat and title_of(chat)) or _hide(listed_title or ""))

    def _found(self, hit: Hit) -> answers.Result:
        if hit.conversation_id is None:
            found = _result(f"{_MEMORY}{hit.memory_id}", hit.snippet, hit.snippet)
            return {**found, "date": self._days[hit.memory_id]}
        own = "#".join(filter(None, (hit.conversation_id, hit.message_id)))
        title = self._title_of(hit.conversation_id, None)
        # A hit in the title shows the title, which may end in part of a key.
        is_title = hit.snippet.split() == _hide(hit.title or "").split()
        found = _result(own, title, title if is_title else hit.snippet)
        return {**found, "date": (hit.created_at or "")[:10] or None}


def listed(memory: Json) -> answers.Memory:
    content, evidence = _hide(memory["content"]), _hide(text(block(memory, "metadata"), "evidence"))
    if len(content) > _LONGEST_LISTED:
        content = f"{content[:_LONGEST_LISTED]}… (`fetch` gives the rest)"
    shown: answers.Memory = {
        "id": memory["id"],
        "type": memory["type"],
        "content": content,
        "date": day_of(memory),
        "pinned": is_pinned(memory),
        "evidence": evidence[:_LONGEST_LISTED] or None,
    }
    return {**shown, "unverified": True} if UNVERIFIED in memory.get("tags", ()) else shown


def memory_id(given: str) -> str:
    """An id from `search` or `fetch` has a prefix."""
    return given.removeprefix(_MEMORY)


def position(cursor: str | None) -> int:
    if cursor and not re.fullmatch("[0-9]{1,9}", cursor):
        raise InvalidOption("`cursor` must be the `next_cursor` of the page before.")
    return int(cursor or 0)


def _cursor(end: int, total: int) -> str | None:
    return str(end) if end < total else None


def _fitting(items: list[Item]) -> list[Item]:
    """Give as many of the first as fit a page, and at least one."""
    return items[: max(1, sum(size <= PAGE_BYTES for size in accumulate(map(size_of, items))))]


def _title(title: str) -> str:
    return " ".join((title or "Untitled")[:_LONGEST_TITLE].split())


def _result(own: str, title: str, words: str) -> answers.Result:
    """ChatGPT cites only what has a URL."""
    return {"id": own, "title": _title(title), "url": f"pam:{quote(own, safe='')}", "text": words}


def _page(
    own: str, title: str, pages: list[str], place: int | str, about: dict[str, str]
) -> answers.Document:
    named = _PAGE.fullmatch(str(place))
    number = int(named[1]) if named else place if isinstance(place, int) else 1
    if not 1 <= number <= len(pages):
        raise InvalidOption(f"It has {len(pages):,} pages.")
    words = pages[number - 1]
    if len(pages) > 1:
        words += f"\n\n[Page {number} of {len(pages)}. Fetch {own}#page=N for another.]"
    following = f"{own}#page={number + 1}" if number < len(pages) else None
    paging = {"page": number, "pages": len(pages), "next": following}
    return {**_result(own, title, words), "metadata": {**about, **paging}}
