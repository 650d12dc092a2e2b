import pytest

from tests.support.conversion import case_files, convert
from tests.support.transcripts import PNG, PNG_BASE64, times_written, transcript

INLINE = {"mimeType": "image/png", "data": PNG_BASE64}


def converted(*chunks, **prompt):
    timed = [{"role": "model", "createTime": "2026-01-02T03:04:05Z", **chunk} for chunk in chunks]
    return convert({"Notes v1.2": {"chunkedPrompt": {"chunks": timed, **prompt}}})


def test_the_files_name_is_the_title_and_parts_are_not_repeated():
    result = convert(case_files("ai-studio-no-extension"))

    assert transcript(result) == [
        ("system", "Reply like a field botanist."),
        ("user", "Which moss is this?"),
        ("thought", "Comparing leaf shapes."),
        ("assistant", "Probably a haircap moss."),
    ]
    (chat,) = result.conversations
    assert (chat["title"], chat["model"]) == ("Moss Identification", "gemini-2.5-pro")
    assert times_written(result, "haircap") == 1
    assert list(result.attachments.values()) == [PNG]
    assert result.warnings == {"attachment-missing", "time-guessed"}


def test_chunks_with_the_same_time_and_text_all_stay_in_order():
    result = converted(
        {"role": "user", "text": "Go"}, {"text": "No"}, {"role": "user", "text": "Go"}
    )

    assert transcript(result) == [("user", "Go"), ("assistant", "No"), ("user", "Go")]
    assert result.conversations[0]["title"] == "Notes v1.2"


@pytest.mark.parametrize("whole", [{}, {"text": "Fern"}])
def test_text_that_is_only_in_parts_is_kept(whole):
    parts = [{"text": "Hm", "thought": True}, {"text": "Fe"}, {"text": "rn"}]

    assert transcript(converted({"parts": parts, **whole})) == [
        ("thought", "Hm"),
        ("assistant", "Fern"),
    ]


def test_inline_media_become_files_and_leave_the_conversation():
    result = converted(
        {"inlineImage": INLINE, "parts": [{"inlineData": INLINE}]},
        {"inlineFile": {"mimeType": "text/csv", "data": "YSxi"}},
        pendingInputs=[{"text": "Never sent"}, {"inlineFile": {"data": "ZHJhZnQ"}}],
    )

    assert sorted(result.attachments.values()) == [b"a,b", b"draft", PNG]
    assert [len(message["attachments"]) for message in result.messages] == [1, 1]
    assert not result.holds(PNG_BASE64)
    assert result.holds("Never sent")
    assert transcript(result) == []


def test_drive_files_are_missing_and_videos_are_links():
    result = converted({"driveAudio": {"id": "d1"}}, {"youtubeVideo": {"id": "y1"}})

    assert [message["attachments"] for message in result.messages] == [
        [{"type": "audio", "provider_id": "d1"}],
        [{"type": "video", "provider_id": "y1", "ref": "https://www.youtube.com/watch?v=y1"}],
    ]
    assert result.warnings == {"attachment-missing"}


def test_code_its_output_sources_and_errors_are_kept():
    code = {"executableCode": {"language": "PYTHON", "code": "print(6)"}}
    grounding = {"groundingSources": [{"uri": "https://sums.example/", "title": "Sums"}]}
    result = converted(
        {**code, "parts": [code]},
        {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "6"}},
        {"text": "Six", "grounding": grounding, "branchParent": {"promptId": "prompts/p1"}},
        {"errorMessage": "Quota reached"},
    )

    assert transcript(result) == [("assistant", "print(6)"), ("tool", "6"), ("assistant", "Six")]
    assert result.messages[2]["citations"] == [{"title": "Sums", "url": "https://sums.example/"}]
    assert all(map(result.holds, ["OUTCOME_OK", "prompts/p1", "Quota reached"]))
    assert not result.warnings


def test_an_unknown_chunk_keeps_its_text():
    result = converted({"sketch": {"text": "A leaf"}})

    assert transcript(result) == [("assistant", "A leaf")]
    assert result.warnings == {"content-unknown"}
