"""Reads the pages of Microsoft Graph's `getAllEnterpriseInteractions`, with an item per message.

A chat's items may lie on any page, in any order, and more than once. A reply's text may be only in
an attached Adaptive Card.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from pam_core.importer_kit import BrokenRecord, Chat, Export, File, Sample, Turn
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.html_text import require_shallow, to_markdown
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importer_kit.warnings import CONTENT_UNKNOWN, GROUPING_GUESSED, PART_MISSING
from pam_core.importers.copilot.links import MARKDOWN_LINK, resolve_links
from pam_core.sources import Member
from pam_schemas.documents import Citation, Role

_NEXT_LINK = re.compile(r'"@odata\.nextLink"\s*:\s*"')
_NO_TIME = datetime.max.replace(tzinfo=UTC)
_ROLES: dict[str, Role] = {"userPrompt": "user", "aiResponse": "assistant"}
_ATTACHMENT_TAG = re.compile(r"<attachment id=[^<>]*>(?:</attachment>)?")
_FOOTNOTE = re.compile(r"\[\^(\d+)\^\]")
_NOT_WORDING = re.compile(r"\[\^?\d+\^?\]|</?\w+>|\W")
# The block that has the reply once more, with footnote marks in place of its links.
_SECOND_COPY = "MessageTextField"


class _Item(Struct):
    page: int
    id: str | None
    request: str
    time: datetime | None
    fields: Fields

    @property
    def is_prompt(self) -> bool:
        return self.fields.get("interactionType") == "userPrompt"


def is_page(sample: Sample) -> bool:
    return sample.is_json and (
        sample.has("value.interactionType")
        or sample.has("interactionType", "body")
        or (sample.has("@odata.context", "value") and "graph.aiInteraction" in sample.glance)
    )


def read_pages(export: Export, pages: list[Member]) -> Iterator[Chat]:
    pages = sorted(pages, key=lambda page: page.path)
    sessions, strays = export.spooled_groups(_Item), export.spooled_groups(_Item)
    session_of_request: dict[str, str] = {}
    for number, page in enumerate(pages):
        for session, item in _items(export, page, number):
            if session:
                sessions.put(session, item)
                session_of_request[item.request] = session
            else:
                strays.put(item.request, item)
    if pages and all(map(_has_a_sequel, pages)):
        export.at(pages[-1])
        export.warn(PART_MISSING, "Every page links to a next one, so the last page is missing.")
    for request in strays:
        if request and request in session_of_request:
            for item in strays[request]:
                sessions.put(session_of_request[request], item)
        else:
            for exchange in _exchanges(_in_order(strays[request], export)):
                chat = _chat(None, exchange, export, pages)
                export.warn(GROUPING_GUESSED, "A prompt and its replies name no session.")
                yield chat
    yield from export.in_parallel(
        sessions,
        lambda session: [_chat(session, _in_order(sessions[session], export), export, pages)],
        sessions.size_of,
    )


def _items(export: Export, page: Member, number: int) -> Iterator[tuple[str | None, _Item]]:
    for record in export.records(page, kind="messages", inside="value"):
        # Some scripts save their pages as one array.
        for fields in take.objects(record, "value") if "value" in record else [record]:
            with export.guard("messages"):
                if not ("body" in fields or "attachments" in fields or "interactionType" in fields):
                    raise BrokenRecord("it is neither a prompt nor a reply")
                session, id = take.id(fields, "sessionId"), take.id(fields, "id")
                time = take.time(fields, "createdDateTime")
                yield session, _Item(number, id, peek.text(fields, "requestId"), time, fields)


def _has_a_sequel(page: Member) -> bool:
    """A file may hold several pages, each of which names its context."""
    text = Sample(page).text
    return len(_NEXT_LINK.findall(text)) >= max(text.count('"@odata.context"'), 1)


def _in_order(items: list[_Item], export: Export) -> list[_Item]:
    """Give each item once and by time, except that a reply never comes before its prompt."""
    versions: defaultdict[object, list[_Item]] = defaultdict(list)
    for item in items:
        same_id = versions[item.id or repr(item.fields), item.is_prompt]
        if any(_says_the_same(item, other) for other in same_id[-10:]):
            export.skip("messages", "the same message is on another page")
        else:
            same_id.append(item)
    distinct = [item for same_id in versions.values() for item in same_id]
    asked = {item.request: item.time for item in distinct if item.is_prompt and item.request}
    answered = {item.request: item.time for item in distinct if item.time and item.request}

    def position(item: _Item) -> tuple[datetime, bool, str]:
        times = filter(None, (item.time, None if item.is_prompt else asked.get(item.request)))
        time = max(times, default=answered.get(item.request) or _NO_TIME)
        return time, not item.is_prompt, item.id or ""

    return sorted(distinct, key=position)


def _says_the_same(item: _Item, other: _Item) -> bool:
    return (item.id is not None or item.time == other.time) and all(
        item.fields.get(key) == other.fields.get(key) for key in ("body", "attachments")
    )


def _exchanges(items: list[_Item]) -> Iterator[list[_Item]]:
    start = 0
    for index, item in enumerate(items):
        if item.is_prompt and index:
            yield items[start:index]
            start = index
    yield items[start:]


def _chat(session: str | None, items: list[_Item], export: Export, pages: list[Member]) -> Chat:
    chat = Chat(id=session)
    for item in items:
        export.at(pages[item.page])
        chat.account = (
            chat.account or peek.text(peek.object(item.fields, "from", "user"), "id") or None
        )
        with export.guard("messages"):
            chat.add(read_interaction(item.fields, export), id=item.id, time=item.time)
    export.at(pages[items[0].page])
    return chat


def read_interaction(item: Fields, export: Export) -> Turn:
    role = _take_role(item, export)
    body = _take_body(item, export)
    blocks: list[str] = []
    copies: list[str] = []
    files = []
    for attachment in peek.objects(item, "attachments"):
        if "card" in peek.text(attachment, "contentType") or attachment.get("content"):
            for block_id, text in _take_card_texts(attachment, export):
                (copies if block_id == _SECOND_COPY else blocks).append(text)
        if attachment.get("contentUrl") or attachment.get("contentType") == "reference":
            url, name = take.text(attachment, "contentUrl"), take.text(attachment, "name")
            files.append(File(name=name, url=url, provider_id=take.id(attachment, "attachmentId")))
    citations = [
        Citation(take.text(link, "displayName"), take.text(link, "linkUrl"))
        for link in peek.objects(item, "links")
    ]
    turn = Turn(role, _said_once(body, "\n\n".join(blocks), *copies), files=files)
    turn.citations, turn.raw = citations, pruned(item)
    if role == "assistant":
        turn.text = _FOOTNOTE.sub(r"[\1]", turn.text)
        turn.citations += _numbered_sources(turn.text, {citation.url for citation in citations})
        resolve_links(turn)
    return turn


def _take_role(item: Fields, export: Export) -> Role:
    if peek.text(item, "interactionType") in _ROLES:
        return _ROLES[item.pop("interactionType")]
    export.warn(CONTENT_UNKNOWN, "An interaction is of an unknown type; its sender gave its role.")
    if peek.object(item, "from", "user"):
        return "user"
    return "assistant" if peek.object(item, "from", "application") else "system"


def _take_body(item: Fields, export: Export) -> str:
    body = peek.object(item, "body")
    original = take.text(body, "content") or take.text(item, "body")
    text = _ATTACHMENT_TAG.sub("", original)
    if take.text(body, "contentType").lower() != "html":
        return text
    require_shallow(text, export.limits)
    markdown = to_markdown(text)
    if markdown != text.strip():
        item["html"] = original
    return markdown


def _take_card_texts(attachment: Fields, export: Export) -> list[tuple[str, str]]:
    content = attachment.get("content")
    card = embedded_json(content) if isinstance(content, str) else content
    if not (isinstance(card, dict) and isinstance(card.get("body"), list)):
        if content:
            export.warn(CONTENT_UNKNOWN, "An attachment is no Adaptive Card, and is kept as it is.")
        return []
    attachment["content"] = card
    return [(block_id, text) for block_id, text in _take_texts(card["body"]) if text.strip()]


def _take_texts(element: Any) -> Iterator[tuple[str, str]]:
    """The id and text of each block, through containers, columns and tables."""
    if isinstance(element, list):
        for child in element:
            yield from _take_texts(child)
    elif isinstance(element, dict):
        if isinstance(inlines := element.get("inlines"), list):
            element["inlines"] = runs = [r if type(r) is dict else {"text": r} for r in inlines]
            yield peek.text(element, "id"), "".join(take.text(run, "text") for run in runs)
        for fact in peek.objects(element, "facts"):
            yield "", f"{take.text(fact, 'title').rstrip(':')}: {take.text(fact, 'value')}"
        yield (
            peek.text(element, "id"),
            take.text(element, "text") or take.text(element, "codeSnippet"),
        )
        yield from _take_texts(list(element.values()))


def _said_once(*texts: str) -> str:
    """Keep the longest of texts that differ only in their links and marks."""
    kept: dict[str, str] = {}
    for text in filter(str.strip, texts):
        wording = _NOT_WORDING.sub("", MARKDOWN_LINK.sub(r"[\g<label>]", text))
        kept[wording] = max(kept.get(wording, ""), text, key=len)
    return "\n\n".join(kept.values())


def _numbered_sources(text: str, known: set[str | None]) -> list[Citation]:
    links = MARKDOWN_LINK.finditer(text)
    urls = (link["url"] for link in links if link["label"].strip("^").isdigit())
    return [Citation(url=url) for url in urls if url not in known and "citationMarker" not in url]
