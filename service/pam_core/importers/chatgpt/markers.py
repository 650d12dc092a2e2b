"""Turns the markers in a reply into readable text and citations.

A marker is U+E200, a kind, arguments that each begin with U+E202, and U+E201. Some stand for words
of the sentence. Older replies have 【3†source】 instead.
"""

import re
from collections.abc import Iterator

from pam_core.importer_kit import Turn
from pam_core.importer_kit.fields import Fields, peek, take
from pam_core.importer_kit.lenient_json import embedded_json
from pam_schemas.documents import Citation

_MARKER = re.compile("( ?)(\ue200([^\ue200\ue201]*)\ue201|【[^【】†\n]{0,200}†([^【】\n]*)】)")
# These wrap ordinary text, or are left of a marker that was cut short.
_STRAY = re.compile("[\ue200-\ue206]")
_MARKS = "\ue200\ue201\ue203\ue204\ue206†"
_SOURCE_ID = re.compile(r"(turn\d+[a-z_]+\d+,?\s*)+")
_WITHOUT_MARKER = ("sources_footnote", "followup_a")
_BLOCK = re.compile(
    r":::(?:writing|contextList)\b(\{(?:[^\n\"}]|\"[^\n\"]{0,1000}\"){0,1000}\})?[ \t]*\n?"
    r"(.*?)(?:\n?:::[ \t]*$|\Z)",
    re.DOTALL | re.MULTILINE,
)
_HEADLINE = re.compile(r'\b(subject|title)="([^"]+)"')


def has_markers(text: str) -> bool:
    # Looking for one character is many times faster than looking for several.
    has_block = ":" in text and ":::" in text
    return has_block or (not text.isascii() and any(map(text.__contains__, _MARKS)))


def resolve_markers(turn: Turn, metadata: Fields) -> None:
    """Markers that say more than their words and citations do are kept in `metadata`."""
    references = peek.objects(metadata, "content_references")
    is_explained = bool(references or metadata.get("citations"))
    text = turn.text
    markers = list(_MARKER.finditer(text))
    pieces, citations, originals, position = [], [], [], 0
    for marker, reference in zip(markers, _paired(markers, references), strict=True):
        if marker[3] is None:
            words = peek.text(reference, "alt")
            if not is_explained and marker[4] != "source":
                citations.append(Citation(marker[2][1:-1]))
        else:
            kind, *arguments = marker[3].split("\ue202")
            words = _words(kind, arguments, reference)
            if kind == "url":
                citations += [Citation(words, url) for url in arguments if "://" in url]
            elif not kind.endswith("cite"):
                originals.append([kind, *arguments])
        space = marker[1] if words or text[marker.end() : marker.end() + 1].isalnum() else ""
        pieces += [text[position : marker.start()], space, words]
        position = marker.end()
    text = _STRAY.sub("", "".join([*pieces, text[position:]]).replace("\ue202", " "))
    originals += [["block", block[1]] for block in _BLOCK.finditer(text) if block[1]]
    turn.text = _BLOCK.sub(_unwrapped, text)
    turn.citations = [*(turn.citations or ()), *citations]
    if originals:
        metadata["markers"] = originals


def take_citations(metadata: Fields) -> Iterator[Citation]:
    """The sources that a reply cites. Search hits need not be cited, and stay in the metadata."""
    sources = [
        peek.object(citation, "metadata") for citation in peek.objects(metadata, "citations")
    ]
    for reference in peek.objects(metadata, "content_references"):
        items = peek.objects(reference, "items") + peek.objects(reference, "fallback_items")
        sources += [reference, peek.object(reference, "item"), *items]
        sources += [site for item in items for site in peek.objects(item, "supporting_websites")]
        sources += peek.objects(reference, "sources")
    seen = set()
    for source in sources:
        url = peek.text(source, "url")
        if url or source.get("type") == "file":
            title = peek.text(source, "title") or peek.text(source, "name")
            snippet = take.text(source, "snippet") or take.text(source, "text")
            if (url or title, snippet) not in seen:
                seen.update([(url or title, snippet), (url or title, "")])
                yield Citation(title, url, snippet)


def _paired(markers: list[re.Match[str]], references: list[Fields]) -> list[Fields]:
    """Find each marker's reference: by its text in classic exports, by position in slim ones."""
    references = [entry for entry in references if entry.get("type") not in _WITHOUT_MARKER]
    by_text = {peek.text(entry, "matched_text"): entry for entry in references}
    if not any(by_text):
        shown = [entry for entry in references if entry.get("type") != "hidden"]
        for candidates in (references, shown):
            if len(candidates) == len(markers):
                return candidates
    return [by_text.get(marker[2], {}) for marker in markers]


def _words(kind: str, arguments: list[str], reference: Fields) -> str:
    alternative = peek.text(reference, "alt")
    first = arguments[0] if arguments else ""
    if kind.endswith("cite"):
        return alternative
    if kind == "url":
        return first or alternative
    if kind.endswith("entity"):
        match embedded_json(first):
            case [_, str(name), *_]:
                return name
        return peek.text(reference, "name") or alternative or first
    return alternative or " ".join(filter(None, map(_words_in, arguments)))


def _words_in(argument: str) -> str:
    if argument.startswith(("{", "[")) and (value := embedded_json(argument)) is not None:
        return take.prose({"widget": value})
    return "" if _SOURCE_ID.fullmatch(argument) else argument


def _unwrapped(block: re.Match[str]) -> str:
    headlines = [f"{name.title()}: {words}" for name, words in _HEADLINE.findall(block[1] or "")]
    return "\n\n".join([*headlines, block[2]])
