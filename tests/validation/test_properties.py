"""Whatever is done to a document, the answer is a report, and both engines give the same one."""

import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pam_core.documents import reading
from pam_core.documents.decoding import walk
from pam_core.report_formats import MEDIA_TYPES, format_report
from pam_core.runtime import Runtime
from pam_core.validation.engines import compile_fast
from pam_core.validation.reference_engine import compile_reference
from tests.support.validation import (
    NOON,
    bundle,
    conversation,
    embeddings,
    encoded,
    store,
    validate,
)

REFERENCE = Runtime(schema_engine="jsonschema")
MEMORY_BLOCKS = {
    "memories/0/confidence": {"initial": 1.0, "decay_model": "none", "last_reinforced": NOON},
    "memories/0/access": {"shared_with": [{"entity": "app", "permissions": ["read"]}]},
    "memories/0/metadata": {"language": "pt-BR", "mine": [1]},
    "memories/2/type": "custom",
    "memories/2/custom_type": "hobby",
    "memories/2/temporal/superseded_by": "m1",
    "conversations_index/0/storage/format": "json",
    "owner/did": "did:web:example.com",
    "export_type": "full",
    "signature": {"algorithm": "Ed25519", "public_key": "1" * 32, "value": "A" * 86}
    | {"signed_at": NOON, "key_id": "#key"},
}
SOUND = {
    "memory-store.json": encoded(store(MEMORY_BLOCKS)),
    "conversations/c1.json": encoded(
        conversation({"messages/1/citations": [{"url": "https://example.com"}], "tags": ["a"]})
    ),
    "embeddings.json": encoded(embeddings()),
}
ODD_VALUES = [
    *(None, True, False, 0, -1, 1.5, 3.0, 2**70, 10**400, [], {}, [None], [[]], {"id": "m1"}),
    *("", "a", "m1", "c1", "e2", "custom", "superseded", "incremental", "1.1", "ES256", NOON),
    *("\ud800", "x\n", "did:a:\r", "\x1b[2J\x00", "k" * 500, ["a", "a"], {"\udc00": 1}),
]
TOKENS = [b'"', b",", b"{", b"]", b"\\", b"\\ud800", b"\xff", b"\x00", b"NaN", b"1e999", b'"id":1,']


@st.composite
def with_values_changed(draw):
    name = draw(st.sampled_from([*SOUND, "memory-store.json"]))
    document = json.loads(SOUND[name])
    for _ in range(draw(st.integers(1, 4))):
        *steps, last = draw(st.sampled_from([path for path, _ in walk(document) if path]))
        container = document
        for step in steps:
            container = container[step]
        value = json.loads(json.dumps(draw(st.sampled_from(ODD_VALUES))))
        action = draw(st.sampled_from(["set", "set", "remove", "add"]))
        if action == "set":
            container[last] = value
        elif action == "remove":
            del container[last]
        elif isinstance(container, list):
            container.append(json.loads(json.dumps(container[last])))
        else:
            container[str(value)] = value
    return name, encoded(document)


@st.composite
def with_bytes_changed(draw, data):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        inserted = draw(st.sampled_from(TOKENS) | st.binary(max_size=3))
        data = data[:start] + inserted + data[start + draw(st.sampled_from([0, 1, 9, 9999])) :]
    return data


def assert_usable(report):
    assert report.valid == (not report.errors)
    for finding in report.errors + report.warnings + report.notes:
        assert finding.message and finding.hint and len(finding.message) < 400
        assert bool(finding.line) == bool(finding.column) == bool(finding.file)
    for report_format in MEDIA_TYPES:
        assert format_report(report, report_format).decode()


@settings(max_examples=150)
@given(with_values_changed())
def test_changed_values_give_one_report_by_either_engine_and_either_way_of_reading(change):
    name, data = change
    upload = bundle({name: data})

    report = validate(upload)

    assert_usable(report)
    assert validate(upload, REFERENCE) == report
    with mock.patch.object(reading, "WHOLE_BYTES", 0):
        assert validate(upload).counts == report.counts


@settings(max_examples=300)
@given(
    st.sampled_from(list(SOUND.values())).flatmap(with_bytes_changed), st.sampled_from([0, 9999])
)
def test_changed_bytes_give_a_report(data, whole_bytes):
    with mock.patch.object(reading, "WHOLE_BYTES", whole_bytes):
        assert_usable(validate(data))


@settings(max_examples=100)
@given(with_bytes_changed(bundle()))
def test_a_damaged_archive_gives_a_report(data):
    assert_usable(validate(data))


def pieced_together(*choices):
    return st.tuples(*map(st.sampled_from, choices)).map("".join)


TIMES = pieced_together(
    ["2024-02-29", "2024-02-29", "2100-02-29", "0000-01-01", "2026-13-01", "٢٠٢٦-01-01", "26-1-1"],
    ["T", "T", "t", " "],
    ["10:00:00", "23:59:60", "22:59:60", "00:29:60", "24:00:00", "10:60:00", "10:00", "+1:00:00"],
    ["", "", ".5", ".", ",5", ".1234567890123"],
    ["Z", "z", "", "-01:00", "+00:30", "-00:00", "+24:00", "+0100", "+01:60", "Z\n"],
)
URIS = pieced_together(
    ["https://", "https://", "urn:", "a+b:/", "1a:", "//", ""],
    ["", "u:p@", "@", "a@b@"],
    ["example.com", "", "[::1]", "[::g]", "[1:2]", "[v1.a]", "[::1.2.3.4]", "é.com", "a b", "%41"],
    ["", "", ":80", ":", ":x", ":99999999"],
    ["", "/a/b", "//", "/%2", "/[1]", "/a|b", "/ü", "/a:@"],
    ["", "?a=/?", "?{", "#a", "#a#b", "\n"],
)


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"format": "date-time"}, TIMES),
        ({"format": "uri"}, URIS),
        (
            {"pattern": "^did:[a-z0-9]+:.+$"},
            st.text("a:\n\r\u2028", max_size=3).map("did:a:{}".format),
        ),
    ],
    ids=["date-time", "uri", "pattern"],
)
def test_engines_agree_on_formats_and_patterns(schema, values):
    fast, reference = compile_fast({"items": schema}), compile_reference({"items": schema})

    @given(st.lists(values, min_size=20, max_size=20))
    def agree(texts):
        assert fast.is_valid(texts) == reference.is_valid(texts)
        assert [texts[v.path[0]] for v in fast.violations(texts)] == [
            texts[v.path[0]] for v in reference.violations(texts)
        ]

    agree()
