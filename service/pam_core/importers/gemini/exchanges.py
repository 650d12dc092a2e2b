"""Reads one record of the activity log: a prompt with its replies, a Canvas, or an event."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, unquote

from msgspec import Struct

from pam_core.importer_kit import BrokenRecord
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.html_text import parse_fragment, require_shallow, to_markdown
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importers.gemini import labels
from pam_core.limits import Limits
from pam_schemas.documents import Citation

_WRAPPED_LINK = re.compile(r"https?://(?:www\.)?google\.com/(?:search|url)\?([^#]*)")
_ADDRESS = re.compile(r"https?://\S+")
# A picture from the web, which the export neither holds nor links to.
_PLACEHOLDER = re.compile(r"image_agent_tag_\d+")
_LONGEST_TITLE = 80
_UPLOAD = re.compile(r"\A-\s+")
_MAPPED_CHAT_LINK = re.compile(r"/c/([\w-]+)")
_WEB_SOURCE = re.compile(r"https?://(?!gemini\.google\.com/gem|googleusercontent\.com/)")


class Said(Struct, gc=False):
    """A prompt or a reply, in a form that can be spooled to scratch."""

    text: str
    # The name that each file is stored under, and the name that the person gave it, if any.
    files: dict[str, str] = {}
    citations: list[Citation] = []
    raw: dict[str, Any] = {}


def read_reply(html: str, limits: Limits) -> Said:
    """Turn a reply's HTML into Markdown and a list of its generated pictures."""
    require_shallow(html, limits)
    reply = Said("", raw={"html": html})
    if "<img" in html or "google.com/" in html:
        tree = parse_fragment(html)
        for link in tree.css("a[href]"):
            link.attrs["href"] = _unwrapped(link.attrs["href"] or "")
        for image in tree.css("img[src]"):
            source = image.attrs["src"] or ""
            if source.startswith(("http://", "https://", "data:")):
                continue
            if source and not _PLACEHOLDER.fullmatch(source):
                reply.files[unquote(source)] = ""
            description = image.attrs.get("alt")
            image.replace_with(f"[{description}]" if description else "")
        html = (tree.body and tree.body.inner_html) or ""
    reply.text = to_markdown(html)
    return reply


def _unwrapped(url: str) -> str:
    """A search for an address is a link to it. A search for anything else is left alone."""
    wrapper = _WRAPPED_LINK.match(url)
    query = parse_qs(wrapper[1]) if wrapper else {}
    return next(filter(_ADDRESS.fullmatch, query.get("q", []) + query.get("url", [])), url)


class Exchange(Struct, gc=False):
    prompt: Said | None
    # Alternatives, of which the first is taken for the one that was shown.
    replies: list[Said]
    time: datetime | None = None
    chat_ids: list[str] = []
    has_known_label: bool = False
    has_unknown_label: bool = False

    @property
    def may_be_an_event(self) -> bool:
        """An event in an unknown wording looks like a prompt that got no reply."""
        if not (self.has_unknown_label and self.prompt) or self.replies or self.prompt.files:
            return False
        return labels.may_be_an_event(self.prompt.text)


def is_gemini(record: Fields) -> bool:
    """Android and Chrome name the app or site in `header`, which may well be Gemini's."""
    products, header = record.get("products"), peek.text(record, "header")
    if labels.PRODUCT.search(str(products)):
        return True
    is_chat = record.get("safeHtmlItem") or labels.split_label(peek.text(record, "title"), header)
    return bool(labels.PRODUCT.search(header) and (is_chat or not _names_products(record)))


def names_no_product(record: Fields) -> bool:
    return not (peek.text(record, "header") or _names_products(record))


def _names_products(record: Fields) -> bool:
    products = record.get("products")
    return type(products) is list and any(type(product) is str for product in products)


def read_exchanges(record: Fields, limits: Limits) -> list[Exchange]:
    """Give them oldest first. An event, such as feedback, has none."""
    time, chat_ids = take.time(record, "time"), list(dict.fromkeys(_take_chat_ids(record)))
    # PAM's provider mapping describes these two shapes. No real export is known to have them.
    exchanges = _take_details(record) + _take_interactions(record)
    if exchanges:
        _take_files(record, exchanges[0])
    elif exchange := _take_exchange(record, limits):
        exchanges = [exchange]
    for exchange in exchanges:
        exchange.time, exchange.chat_ids = time, chat_ids
    if exchanges:
        first = exchanges[0].prompt or exchanges[0].replies[0]
        first.raw = pruned(record) | first.raw
    return exchanges


def _take_chat_ids(record: Fields) -> Iterator[str]:
    url = peek.text(record, "titleUrl")
    if link := labels.CHAT_LINK.match(url) or _MAPPED_CHAT_LINK.search(url):
        del record["titleUrl"]
        yield link[1]
    for detail in peek.objects(record, "details"):
        for key in ("url", "name"):
            if link := labels.CHAT_LINK.match(peek.text(detail, key)):
                del detail[key]
                yield link[1]


def _take_exchange(record: Fields, limits: Limits) -> Exchange | None:
    title = take.text(record, "title")
    replies = _take_replies(record, limits)
    labelled = labels.split_label(title, peek.text(record, "header"))
    name = labels.canvas_name(title)
    if name is None and not replies and record.get("subtitles") and labels.may_name_a_canvas(title):
        name = title
    if name is not None:
        return _take_canvas(record, name, replies)
    if not (labelled or replies) and labels.EVENT.match(title):
        return None
    prompt = Said(labelled.prompt if labelled else title)
    if labelled and labelled.label != labels.USUAL_LABEL:
        prompt.raw["label"] = labelled.label
    exchange = Exchange(prompt, replies, has_known_label=bool(labelled))
    exchange.has_unknown_label = bool(title and not labelled)
    _take_files(record, exchange)
    if not (title or exchange.replies or prompt.files):
        raise BrokenRecord("it has no title and no reply")
    return exchange


def _take_replies(record: Fields, limits: Limits) -> list[Said]:
    pieces = [take.text(item, "html") for item in peek.objects(record, "safeHtmlItem")]
    pieces += [
        *take.texts(record, "safeHtmlItem"),
        take.text(peek.object(record, "safeHtmlItem"), "html"),
    ]
    return [read_reply(html, limits) for html in pieces if html]


def _take_canvas(record: Fields, name: str, replies: list[Said]) -> Exchange:
    """The whole document is in the subtitles."""
    pieces = [take.text(subtitle, "name") for subtitle in peek.objects(record, "subtitles")]
    document = replies[0] if replies else Said("")
    document.text = "\n\n".join(filter(None, [*pieces, document.text]))
    document.raw["canvas_title"] = name
    exchange = Exchange(None, replies or [document])
    _take_files(record, exchange)
    return exchange


def _take_files(record: Fields, exchange: Exchange) -> None:
    """Subtitles name the uploads and web sources. `attachedFiles` has generated pictures too."""
    asker = exchange.prompt or exchange.replies[0]
    for subtitle in peek.objects(record, "subtitles"):
        url = peek.text(subtitle, "url")
        if url and ("://" not in url or _UPLOAD.match(peek.text(subtitle, "name"))):
            asker.files[subtitle.pop("url")] = _UPLOAD.sub("", take.text(subtitle, "name"))
        elif _WEB_SOURCE.match(url) and exchange.replies:
            exchange.replies[0].citations.append(take.citation(subtitle))
    for stored in [take.text(record, "imageFile"), *take.texts(record, "audioFiles")]:
        if stored and not any(stored in reply.files for reply in exchange.replies):
            asker.files.setdefault(stored, "")
    known = {*asker.files, *(stored for reply in exchange.replies for stored in reply.files)}
    others = [name for name in take.texts(record, "attachedFiles") if name and name not in known]
    notes = (peek.text(note, "name") for note in peek.objects(record, "subtitles"))
    generated = any(map(labels.GENERATED_NOTE.search, notes))
    if others and generated and not exchange.replies:
        exchange.replies.append(Said(""))
    (exchange.replies[0] if others and generated else asker).files.update(dict.fromkeys(others, ""))


def title_of(exchanges: Iterable[Exchange]) -> str | None:
    """The export has no titles, so the first line of the first prompt stands in."""
    canvas_title = None
    for exchange in exchanges:
        if exchange.prompt is None:
            canvas_title = canvas_title or str(exchange.replies[0].raw.get("canvas_title", ""))
        elif line := exchange.prompt.text.lstrip()[: _LONGEST_TITLE + 1].partition("\n")[0]:
            return line.strip() if len(line) <= _LONGEST_TITLE else line[:-2].rstrip() + "…"
    return canvas_title


def _take_details(record: Fields) -> list[Exchange]:
    """`details` lists `{name, value}`, where the name is "Request" or "Response"."""
    pairs: list[Exchange] = []
    for detail in peek.objects(record, "details"):
        name = peek.text(detail, "name").lower()
        if name not in ("request", "response") or not peek.text(detail, "value"):
            continue
        del detail["name"]
        said = Said(take.text(detail, "value"))
        if name == "response" and pairs:
            pairs[-1].replies.append(said)
        elif name == "response":
            pairs.append(Exchange(None, [said]))
        elif pairs and pairs[-1].prompt is None:
            pairs[-1].prompt = said
        else:
            pairs.append(Exchange(said, []))
    return pairs


def _take_interactions(record: Fields) -> list[Exchange]:
    """`userInteractions` lists `{request, response}`, bare or inside `userInteraction`."""
    pairs: list[Exchange] = []
    for item in peek.objects(record, "userInteractions"):
        interaction = peek.object(item, "userInteraction") or item
        request, response = _take_side(interaction, "request"), _take_side(interaction, "response")
        if request or response:
            pairs.append(Exchange(request, [response] if response else []))
    return pairs


def _take_side(interaction: Fields, key: str) -> Said | None:
    """The string may be plain text, or JSON with the text somewhere inside."""
    value = interaction.get(key)
    is_array = isinstance(value, str) and value.lstrip().startswith("[")
    structure = embedded_json(peek.text(interaction, key)) if is_array else value
    if texts := list(_take_texts(structure)):
        del interaction[key]
        return Said("\n\n".join(texts), raw=pruned({key: structure}))
    return Said(text) if (text := take.text(interaction, key)) else None


def _take_texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if text := take.text(value, "text"):
            yield text
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _take_texts(item)
