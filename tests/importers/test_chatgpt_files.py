"""How ChatGPT's files find their messages."""

import pytest

from tests.support.chatgpt import START, chat, convert_messages, message
from tests.support.conversion import convert, zipped


def picture(pointer):
    return {"content_type": "image_asset_pointer", "asset_pointer": pointer}


def carried(result, said):
    return [(a.get("name"), result.files.get(a.get("ref"))) for a in said.get("attachments", [])]


def library(**fields):
    entry = {"file_id": "file_1", "file_name": "plot.csv", "origination_thread_id": "c1"}
    return {"export/library_files.json": [entry | fields], "export/file_1.dat": b"data"}


@pytest.mark.parametrize(
    ("pointer", "path"),
    [
        ("file-service://file-Ab1", "file-Ab1-my cat.png"),
        ("file-service://file-Ab1", "dalle-generations/file-Ab1-0f3c.webp"),
        ("sediment://file_00ab", "file_00ab-sanitized.png"),
        ("sediment://file_00ab", "user-X/file_00ab-0f3c.png"),
        ("sediment://file_00ab", "c1/audio/file_00ab-0f3c.wav"),
        ("sediment://file_00ab", "file_00ab.dat"),
        ("sediment://9c#file_00ab#p_0.png", "file_00ab.dat"),
    ],
)
def test_a_file_is_found_in_each_naming_scheme(pointer, path):
    files = {f"export/{path}": b"right", "export/file-Ab12.dat": b"x", "export/file_00a.dat": b"y"}
    result = convert_messages(message("user", picture(pointer)), files=files)

    assert [data for _, data in carried(result, result.messages[0])] == [b"right"]
    assert len(result.attachments) == 3


def test_an_upload_that_is_listed_twice_is_one_attachment():
    listed = {
        "attachments": [{"id": "file_1", "name": "cat.png"}, {"id": "file_2", "name": "gone"}]
    }
    said = message("user", picture("sediment://file_1"), metadata=listed)
    result = convert_messages(said, files={"export/file_1.dat": b"cat"})

    assert carried(result, result.messages[0]) == [("cat.png", b"cat"), ("gone", None)]
    assert result.warnings == {"attachment-missing"}


def test_screenshots_plots_and_video_frames_are_attached():
    screen = {"content_type": "computer_output", "screenshot": picture("sediment://file_1")}
    plot = {"aggregate_result": {"messages": [{"image_url": "file-service://file-2"}]}}
    video = {
        "content_type": "real_time_user_audio_video_asset_pointer",
        "frames_asset_pointers": [picture("sediment://file_3")],
    }
    result = convert_messages(
        message("tool", content=screen),
        message("tool", "Plotted", metadata=plot),
        message("user", video),
        files={f"export/{name}.dat": name for name in ("file_1", "file-2", "file_3")},
    )

    found = [carried(result, said)[0][1] for said in result.messages]
    assert found == [b"file_1", b"file-2", b"file_3"]


def test_the_name_map_names_a_file_and_never_places_it():
    names = {"file_1.dat": "../../c1/audio/note.wav"}
    files = {"export/file_1.dat": b"x", "export/conversation_asset_file_names.json": names}
    result = convert_messages(message("user", picture("sediment://file_1")), files=files)

    assert carried(result, result.messages[0]) == [("note.wav", b"x")]
    assert [path.count("/") for path in result.attachments] == [1]


@pytest.mark.parametrize("message_id", ["n0", "not exported"])
def test_a_sandbox_link_is_matched_through_the_library(message_id):
    text = "[Plot](sandbox:/mnt/data/plot.csv) and [more](sandbox:/mnt/data/a%20(1).txt)"
    files = library(origination_message_id=message_id)
    result = convert_messages(message("assistant", text), files=files)

    assert carried(result, result.messages[0]) == [("plot.csv", b"data"), ("a (1).txt", None)]
    assert result.said_by("assistant") == text


def test_a_generated_image_returns_to_where_it_was_asked_for():
    files = library(origination_message_id="m", image_gen_generation_id="g", created_at=START + 5)
    result = convert_messages(message("user", "Draw"), message("user", "Thanks"), files=files)

    (image,) = (said for said in result.messages if said["role"] == "assistant")
    assert image["parent_id"] == "n0"
    assert carried(result, image) == [("plot.csv", b"data")]


def test_files_that_nothing_refers_to_are_carried_and_never_unpacked():
    inner = zipped({"conversations.json": [chat(message("user", "Old"), id="c2")]})
    files = library(origination_thread_id="gone") | {
        "export/file-Z-backup.zip": inner,
        "export/textdocs/essay.json": {"content": "An essay"},
        "export/chat.html": "<html></html>",
    }
    result = convert_messages(message("user", "Hi"), files=files)

    unlinked = {file.name for file in result.report.conversion.unlinked_attachments}
    assert unlinked == {"plot.csv", "file-Z-backup.zip", "essay.json"}
    assert len(result.conversations) == 1


def test_the_privacy_portal_keeps_files_in_a_zip_of_their_own():
    chats = [chat(message("user", picture("sediment://file_1")))]
    folder = "User Online Activity"
    result = convert(
        {
            f"{folder}/Conversations_x-chatgpt-0001.zip": zipped({"conversations.json": chats}),
            f"{folder}/Files_x-files-0001.zip": zipped({"file_1.dat": b"one", "cv.txt": b"two"}),
            "Financial/invoices.csv": "id,amount\n1,20\n",
        }
    )

    assert carried(result, result.messages[0]) == [("file_1.dat", b"one")]
    assert sorted(result.attachments.values()) == [b"one", b"two"]
