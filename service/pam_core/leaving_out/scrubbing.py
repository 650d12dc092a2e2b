"""Takes redacted words and dropped texts out of every string of a PAM document."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from pam_core.bundles.fingerprints import TextFinder
from pam_core.documents.spooled import SpooledList
from pam_core.editing.evidence import origins_in, sources_of
from pam_core.editing.items import text
from pam_core.editing.life import LIFE, Life, as_json, life_of
from pam_core.leaving_out.inline_files import inline_file, may_hold_inline_file
from pam_core.model import Json
from pam_core.redaction import MARK, Redactor
from pam_core.spec.instants import TIME_FIELDS
from pam_core.spec.urls import encode_url

# For ids, tags, URLs and paths, which have no room for brackets or capitals.
PLAIN_MARK = "redacted"

# The schema fixes their form, and nobody's words stand in them.
_FIXED = TIME_FIELDS | {
    *("schema", "schema_version", "type", "status", "role", "platform", "export_type"),
    *("content_hash", "source_checksum", "integrity", "confidence", "vector"),
    *("exported_by", "extractor", "importer", "extraction_method", "visibility", "permissions"),
    *("algorithm", "public_key", "value"),
}
_IDS = {
    *("id", "from", "to", "superseded_by", "memory_id", "embedding_ref", "derived_memories"),
    *("conversation_ref", "message_ref", "parent_id", "children_ids"),
}
_URLS = {"url", "spec_uri", "type_registry"}
_FREE_FORM = {"raw_metadata", "input"}
_PARAMETER = re.compile(r"(?<==)[^;,]+")
_LONGEST_PLAIN_NUMBER = 999_999
_MOST_CLEAN_STRINGS = 100_000
_LONGEST_CLEAN_STRING = 64


class Scrubber:
    """It is false if it has nothing to look for.

    An id that holds a match gets a new one, and every reference follows. A dropped text stays in
    the person's own messages and in the memories that they kept.
    """

    def __init__(
        self,
        redactor: Redactor,
        dropped_texts: TextFinder,
        follow_ref: Callable[[str], str | None],
        more_texts: TextFinder | None = None,
    ) -> None:
        """`follow_ref` gives what a reference to a file of the bundle becomes."""
        self.redactor = redactor
        self.dropped_texts = dropped_texts
        self.ids: dict[str, str] = {}
        # What a conversation's title becomes, wherever the conversation repeats it.
        self.titles: dict[str, str] = {}
        self._finders = list(filter(None, (dropped_texts, more_texts)))
        self._follow_ref = follow_ref
        self._taken: set[str] = set()
        # Keys and short values come again in every message.
        self._clean: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self.redactor or self._finders)

    def twin(self, more_texts: TextFinder | None = None) -> "Scrubber":
        """Make one for a single file, with its own ids and counts."""
        return Scrubber(self.redactor.uncounted(), self.dropped_texts, self._follow_ref, more_texts)

    def may_change(self, data: bytes) -> bool:
        """Scan an object's JSON, which is far quicker than going through its strings."""
        return bool(self) and (
            may_hold_inline_file(data)
            or any(finder.may_match(data) for finder in self._finders)
            or (bool(self.redactor) and self.redactor.may_match(data))
        )

    def reserve(self, ids: Iterable[str]) -> None:
        """Only an id that an earlier redaction made can be in the way of a new one."""
        self._taken.update(own for own in ids if PLAIN_MARK in own)

    def id(self, own: str) -> str:
        if own not in self.ids and (wish := self.text(own, PLAIN_MARK)) is not own:
            new = wish
            while new in self._taken:
                new = f"{wish}-{len(self._taken) + len(new)}"
            self._taken.add(new)
            self.ids[own] = new
        return self.ids.get(own, own)

    def text(self, value: str, mark: str = MARK) -> str:
        if value in self._clean:
            return value
        if mark == MARK and value in self.titles:
            return self.titles[value]
        # A text may have been dropped before or after a redaction changed it.
        scrubbed = self._without_dropped(value, mark)
        if (redacted := self.redactor.redact(scrubbed, mark)) is not scrubbed:
            scrubbed = self._without_dropped(redacted, mark)
        if scrubbed is value and len(value) <= _LONGEST_CLEAN_STRING:
            if len(self._clean) >= _MOST_CLEAN_STRINGS:
                self._clean.clear()
            self._clean.add(value)
        return scrubbed

    def title(self, title: str, prompt: str) -> str:
        """A title may have been cut from the first prompt through the middle of a match."""
        return self._without_dropped(self.redactor.redact_cut(self._without_dropped(title), prompt))

    def _without_dropped(self, value: str, mark: str = MARK) -> str:
        for finder in self._finders:
            value = finder.replace(value, mark)
        return value

    def _content(self, content: Json, *, is_own: bool) -> Json:
        """A match may be split over two parts of a message."""
        remove = (lambda value: value) if is_own else self._without_dropped
        parts = content.get("parts", [])
        texts = self.redactor.redact_parts([remove(p["text"]) for p in parts if p.get("text")])
        new_texts = map(remove, texts)
        new_parts = [
            self.block(part | {"text": None}) | {"text": part.get("text") and next(new_texts)}
            for part in parts
        ]
        new = {
            "text": content.get("text") and remove(self.redactor.redact(remove(content["text"]))),
            "parts": [
                {key: new[key] for key in old} for old, new in zip(parts, new_parts, strict=True)
            ],
        }
        return {key: new.get(key, value) for key, value in content.items()}

    def block(self, fields: Json) -> Json:
        """Give a scrubbed copy of a document, or of any object in it."""
        copy = {
            key: value if key in _FIXED or not value else self._field(key, value, fields)
            for key, value in fields.items()
        }
        has_new_ref = copy.get("size_bytes") and copy.get("ref") != fields.get("ref")
        if has_new_ref and (file := inline_file(copy["ref"])):
            copy["size_bytes"] = file.size
        return copy

    def _inline_file(self, value: str) -> str | None:
        """Scrub a `data:` URL, or give None. Only text changes, as a false hit spoils the rest."""
        if (file := inline_file(value)) is None:
            return None
        body = value.removeprefix(file.header)
        if file.text and (content := self.text(file.text.content)) is not file.text.content:
            body = file.encode(content)
        # Only a parameter, such as a name, can hold somebody's words.
        return _PARAMETER.sub(lambda found: self.text(found[0], PLAIN_MARK), file.header) + body

    def _field(self, key: str, value: Any, holder: Json) -> Any:
        if key in _FREE_FORM:
            return self._free(value)
        if key in _IDS:
            return [*map(self.id, value)] if isinstance(value, list) else self.id(value)
        if (key in _URLS or key == "ref") and (url := self._inline_file(value)):
            return url
        if key in _URLS:
            url = self.text(value, PLAIN_MARK)
            return value if url is value else encode_url(url)
        match key, value:
            case "tags", list():
                tags = [self.text(tag, PLAIN_MARK) for tag in value]
                return value if tags == value else list(dict.fromkeys(tags))
            case "ref", str():
                return self._follow_ref(value) or self.text(value, PLAIN_MARK)
            case ("metadata" | "provider" | "owner", dict()) | ("content", _):
                return self._special_block(key, value, holder)
            case _, dict():
                return self.block(value)
            case _, SpooledList():
                return SpooledList.of(map(self.block, value), value.encoded.scratch)
            case _, list():
                return [self.block(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def _special_block(self, key: str, value: Any, holder: Json) -> Any:
        if key == "content" and isinstance(value, str):
            return self.redactor.redact(value)
        if key == "content":
            return self._content(value, is_own=holder["role"] == "user")
        if key == "provider":
            return self.block(value | {"name": None}) | {"name": value["name"]}
        if key == "owner":
            owner = value | {"id": self.text(value["id"])}
            return owner | ({"did": None} if self.redactor.finds(text(value, "did")) else {})
        for place in origins_in(holder)[1:] + sources_of(holder):
            for field in ("conversation_ref", "message_ref"):
                if own := text(place, field):
                    place[field] = self.id(own)
        kept = {key: value[key] for key in ("language", "evidence") if text(value, key)}
        if (life := life_of(holder)) != Life():  # Only a scope can hold somebody's words.
            sightings = [replace(each, scope=self.text(each.scope)) for each in life.sightings]
            kept[LIFE] = as_json(replace(life, sightings=tuple(sightings)))
        metadata: Json = self._free({k: None if k in kept else v for k, v in value.items()})
        if "evidence" in kept:
            kept["evidence"] = self.redactor.redact(kept["evidence"])
        return metadata | kept

    def _free(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.ids.get(value) or self._inline_file(value) or self.text(value)
        if isinstance(value, list):
            return [self._free(item) for item in value]
        if isinstance(value, dict):
            return self._free_object(value)
        if isinstance(value, int) and abs(value) > _LONGEST_PLAIN_NUMBER:
            digits = str(value)
            return value if (redacted := self.text(digits)) is digits else redacted
        return value

    def _free_object(self, fields: Json) -> Json:
        result: Json = {}
        for key, value in fields.items():
            name, item = self.text(key), self._free(value)
            if item and isinstance(item, str | int) and self.redactor.told_by_key(name, item):
                self.redactor.redact(f'"{name}": "{item}"')  # This counts it under its kind.
                item = MARK
            while name is not key and (name in result or name in fields):
                name += f" {len(result)}"
            result[name] = item
        return result
