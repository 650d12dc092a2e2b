"""The tags in Grok's replies: `<grok:render>` shows a card, `<xaiArtifact>` wraps a document."""

import html
import re

from pam_core.importer_kit import Export, Turn
from pam_core.importer_kit.fields import Fields, peek, take
from pam_core.importer_kit.lenient_json import embedded_json
from pam_core.importers.grok.assets import Assets
from pam_core.spec.urls import encode_url
from pam_schemas.documents import Citation, ContentPart

_ATTRIBUTES = r'((?:\s+[\w-]+="[^"]*+")*+)\s*'
_ATTRIBUTE = re.compile(r'\s([\w-]+)="([^"]*)"')
_RENDER = re.compile(
    rf"<grok:render{_ATTRIBUTES}(?:/>|>(?:((?:(?!</?grok:render).)*+)</grok:render>)?)", re.DOTALL
)
_ARGUMENT = re.compile(r"<argument\b[^<>]*>[^<]*</argument>")
# An interrupted reply ends inside its artifact.
_ARTIFACT = re.compile(rf"<xaiArtifact{_ATTRIBUTES}>(.*?)(?:</xaiArtifact>|\Z)", re.DOTALL)
_PROSE_TYPES = ("", "markdown", "plain")


def render_reply(turn: Turn, response: Fields, assets: Assets | None, export: Export) -> None:
    """Turn the tags into text, citations and parts. What else they say is put in `response`."""
    cards = _Cards(response, export)
    turn.text = _RENDER.sub(cards.render, turn.text)
    turn.citations = cards.citations()
    if "<xaiArtifact" in turn.text:
        _split_artifacts(turn, response, assets)


class _Cards:
    """A reply's sources, numbered in the order in which its text cites them."""

    def __init__(self, response: Fields, export: Export) -> None:
        self._response = response
        self._export = export
        cards = [
            embedded_json(text) or text for text in take.texts(response, "card_attachments_json")
        ]
        if cards:
            response["card_attachments"] = cards
        self._cards = {peek.text(card, "id"): card for card in cards if type(card) is dict}
        self._cited = list(map(take.citation, take.objects(response, "cited_web_search_results")))
        found = [take.citation(dict(hit)) for hit in peek.objects(response, "web_search_results")]
        self._described = {citation.url: citation for citation in found + self._cited}
        self._numbers: dict[str, int] = {}

    def render(self, tag: re.Match[str]) -> str:
        attributes = _attributes(tag[1])
        card = self._cards.get(attributes.get("card_id", ""), {})
        kind = peek.text(card, "cardType") or attributes.get(
            "card_type", attributes.get("type", "")
        )
        if "image" in kind and (image := _image(card)):
            return image
        if url := peek.text(card, "url"):
            return f"[{self._number(url)}]"
        unresolved = self._response.setdefault("unresolved_cards", [])
        if type(unresolved) is list:
            unresolved.append(tag[0])
        if "citation" in kind or "image" in kind:
            return ""
        return _ARGUMENT.sub("", tag[2] or "").strip() + take.unknown(card, kind, self._export)

    def citations(self) -> list[Citation]:
        for card in self._cards.values():
            if peek.text(card, "cardType") == "citation_card" and peek.text(card, "url"):
                self._number(card["url"])
        numbered = [self._described.get(url) or Citation(url=url) for url in self._numbers]
        return numbered + self._cited

    def _number(self, url: str) -> int:
        return self._numbers.setdefault(url, len(self._numbers) + 1)


def _image(card: Fields) -> str:
    image = peek.object(card, "image")
    url = encode_url(
        peek.text(card, "url") or peek.text(image, "original") or peek.text(image, "link")
    )
    title = peek.text(card, "title") or peek.text(image, "title")
    return f"![{title}](<{url}>)" if url else ""


def _split_artifacts(turn: Turn, response: Fields, assets: Assets | None) -> None:
    parts, artifacts, position = [], [], 0
    for tag in _ARTIFACT.finditer(turn.text):
        about = _attributes(tag[1])
        mime_type = about.get("contentType", "")
        language = mime_type.rpartition("/")[2].removeprefix("x-")
        is_code = language not in _PROSE_TYPES
        parts += [
            ContentPart("text", turn.text[position : tag.start()].strip("\n")),
            ContentPart(
                "code" if is_code else "text",
                tag[2].strip("\n"),
                language if is_code else None,
                mime_type or None,
            ),
        ]
        artifacts.append(about)
        position = tag.end()
        for asset in (about.get("artifact_version_id"), about.get("artifact_id")):
            if asset and assets is not None and asset in assets:
                turn.files = [*(turn.files or []), assets.file(asset, about.get("title"))]
    if artifacts:
        parts.append(ContentPart("text", turn.text[position:].strip("\n")))
        turn.text, turn.parts = "", [part for part in parts if part.text and part.text.strip()]
        response["artifacts"] = artifacts


def _attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in _ATTRIBUTE.findall(text)}
