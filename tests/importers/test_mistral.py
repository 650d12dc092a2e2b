import pytest

from tests.support.conversion import case_files, convert, zipped
from tests.support.transcripts import times_written, tool_calls, transcript


def message(number, role, content, chunks=None, **fields):
    time = f"2026-01-05T09:00:0{number}.000Z"
    body = {"id": f"m{number}", "chatId": "c1", "role": role, "createdAt": time}
    return body | {"content": content, "contentChunks": chunks, **fields}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def test_messages_are_sorted_by_time_and_written_once():
    result = convert(case_files("mistral-le-chat"))

    assert transcript(result) == [
        ("user", "Make this cake less sweet"),
        ("assistant", "Halve the sugar and keep the eggs."),
    ]
    assert times_written(result, "Halve") == 1
    assert tool_calls(result) == [{"name": "web_search", "input": {"query": "sponge"}}]
    assert result.files[result.messages[0]["attachments"][0]["ref"]].startswith(b"200 g")


@pytest.mark.parametrize(
    ("content", "expected"),
    [("One two", "One two"), ("", "One two"), (None, "One two"), ("Else", "One two\n\nElse")],
)
def test_content_and_chunks_make_one_text(content, expected):
    chunks = [text("One "), {"type": "reference", "referenceIds": [1]}, text("two")]
    result = convert({"chat-c1.json": [message(1, "assistant", content, chunks)]})

    assert transcript(result) == [("assistant", expected)]


def test_every_kind_of_chunk_and_canvas_keeps_its_text():
    chunks = [
        text("Weigh it", _context={"type": "reasoning"}),
        {"type": "tool_call", "name": "scale", "publicResult": {"grams": 3}},
        text("Three grams"),
        {"type": "image_url", "imageUrl": "https://pictures.example/a.jpg"},
        {"type": "custom_element", "text": "A timer"},
        {"type": "hologram", "content": "A cake"},
    ]
    canvas = [{"title": "Recipe", "content": "# Sponge"}]
    reply = message(1, "assistant", "Three grams", chunks, canvas=canvas, reactionComment="Good")
    result = convert({"chat-c1.json": [reply]})

    assert transcript(result) == [
        ("thought", "Weigh it"),
        ("tool", '{"grams": 3}'),
        ("assistant", "Three grams\nA timer\nA cake\n# Sponge"),
    ]
    assert result.messages[-1]["attachments"][0]["ref"] == "https://pictures.example/a.jpg"
    assert all(map(result.holds, ["Recipe", "Good"]))
    assert [warning.code for warning in result.report.warnings] == ["content-unknown"]


def test_versions_of_a_message_are_siblings():
    again = message(3, "assistant", "Second", id="m2", version=1)
    result = convert({"c": [message(1, "user", "Ask"), message(2, "assistant", "First"), again]})

    assert [m.get("parent_id") for m in result.messages] == [None, "m1", "m1"]


def test_uploads_are_carried_unopened_and_an_empty_chat_is_kept():
    listed = [{"type": "text", "name": "a.zip"}, {"type": "text", "name": "gone.txt"}]
    upload = zipped({"chat-c9.json": [message(1, "user", "Not mine", chatId="c9")]})
    files = {
        "chat-c1.json": [message(1, "user", "Look", files=listed)],
        "chat-c1-files/a.zip": upload,
        "chat-c1-files/unlisted.txt": b"stray",
        "chat-c2.json": [],
    }
    result = convert(files)

    assert {chat["provider"]["conversation_id"] for chat in result.conversations} == {"c1", "c2"}
    assert set(result.attachments.values()) == {upload, b"stray"}
    assert result.warnings == {"attachment-missing"}


def test_a_renamed_file_is_the_same():
    messages = [message(1, "user", "Ask")]

    assert convert({"cake": messages}).essence() == convert({"chat-c1.json": messages}).essence()
