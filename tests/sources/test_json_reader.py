import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pam_core.errors import LimitExceeded
from pam_core.limits import Limits
from pam_core.sources.json_reader import JsonReader, JsonSyntaxError, JsonTruncated

TEXT = st.text(st.sampled_from('ab"\\[]{},: \né\U0001f642\ud83d\udc00ud'), max_size=8)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.just("id"), inner, max_size=3)
    ),
    max_leaves=8,
)
RECORDS = st.lists(st.fixed_dictionaries({"id": VALUES}) | VALUES, max_size=8)


def items(reader):
    return (reader.value() for _ in reader.elements())


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, so that every token is cut somewhere."""

    def __init__(self, data, step):
        super().__init__(data)
        self.step = step

    def read(self, size=-1):
        return super().read(self.step)


def reader(data, step=1 << 20, limits=None, **options):
    return JsonReader(Trickle(data, step), limits or Limits(), **options)


@given(RECORDS, st.sampled_from([1, 2, 7, 50, 9999]), st.sampled_from([None, 2]))
def test_items_and_runs_hold_what_a_parser_finds(records, step, indent):
    data = json.dumps(
        {"before": [1], "records": records, "after": [{"id": 1}]}, indent=indent
    ).encode()
    expected = json.loads(data)["records"]

    for method in (items, JsonReader.runs):
        cursor, found = reader(data, step), []
        for key, _ in cursor.fields():
            if key == "records":
                for piece, offset in method(cursor):
                    assert data[offset + 1 :].startswith(piece[1:-1])
                    found += [json.loads(piece)] if method is items else json.loads(piece)
        cursor.end()
        assert found == expected


@given(RECORDS, st.data())
def test_it_accepts_damaged_text_only_if_a_parser_does(records, data):
    text = bytearray(json.dumps(records).encode())
    position = data.draw(st.integers(0, len(text) - 1))
    text[position : position + 1] = data.draw(st.sampled_from([b"", b",", b"]", b'"', b"}", b"x"]))
    try:
        json.loads(text)
    except ValueError:
        with pytest.raises(JsonSyntaxError):
            cursor = reader(bytes(text), data.draw(st.sampled_from([3, 9999])))
            cursor.skip()
            cursor.end()


def test_text_cut_anywhere_is_called_truncated():
    data = b'[{"a": "caf\\u00e9 \\ud83d\\ude42", "b": [true, null, -1.5e3]}, {"a": 1}]'

    for size in range(1, len(data)):
        with pytest.raises(JsonTruncated):
            list(items(reader(data[:size], lenient=True)))


def test_a_lenient_reader_gets_past_a_malformed_record():
    data = b'[{"a": NaN, "b": "]}"}, oops, {"a": "line\nbreak"}, {"a": 2},]'

    pieces = [piece.data for piece in items(reader(data, lenient=True))]

    assert pieces == [b'{"a": NaN, "b": "]}"}', b"oops", b'{"a": "line\nbreak"}', b'{"a": 2}']


def test_half_a_surrogate_pair_does_not_pull_the_rest_into_memory():
    stream = io.BytesIO(b'[{"a": "\\ud83d"}' + b', {"a": 1}' * 1_000_000 + b"]")

    first = next(items(JsonReader(stream, Limits())))

    assert first.data == b'{"a": "\\ud83d"}'
    assert stream.tell() < len(stream.getvalue()) / 4


def test_an_endless_record_is_refused_without_being_read():
    stream = io.BytesIO(b'["' + b"x" * 20_000_000)

    with pytest.raises(LimitExceeded, match="PAM_MAX_RECORD_BYTES"):
        next(items(JsonReader(stream, Limits(max_record_bytes=1000))))
    assert stream.tell() < 3_000_000


def test_depth_is_bounded_exactly():
    limits = Limits(max_json_depth=3)
    limits.require_depth([{"a": [1]}])

    with pytest.raises(LimitExceeded, match="PAM_MAX_JSON_DEPTH"):
        limits.require_depth([{"a": [{}]}])
    with pytest.raises(LimitExceeded, match="PAM_MAX_JSON_DEPTH"):
        reader(b"[" * 100_000).value()
