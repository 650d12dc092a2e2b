import tomllib

import pytest

from pam_core.errors import PamError
from pam_core.importers.claude import BLOCKS
from tests.support.conversion import CASES, as_inputs, case_files, convert, unzipped
from tests.support.operations import result_of, written_by

ANSWERS = tomllib.loads((CASES.parent / "pasted-answers.toml").read_text(encoding="utf-8"))
SAVED = {
    "by Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "as UTF-16": lambda text: text.encode("utf-16"),
    "with carriage returns": lambda text: text.replace("\n", "\r"),
    "with spaces at line ends": lambda text: text.replace("\n", "  \n"),
    "between empty lines": lambda text: f"\n\n{text}\n\n",
}


def memories_in(answer):
    return convert({"answer.txt": answer}, text_provider="claude").store["memories"]


@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_gives_its_memories(name):
    expected, found = ANSWERS[name]["memories"], memories_in(ANSWERS[name]["answer"])

    assert [(m["type"], m["content"]) for m in found] == [(row[0], row[-1]) for row in expected]
    for memory, (_, *day, _) in zip(found, expected, strict=True):
        assert day in ([], [memory["temporal"]["created_at"][:10]])


@pytest.mark.parametrize("way", SAVED)
def test_an_answer_gives_the_same_memories_however_it_is_saved(way):
    for name, case in ANSWERS.items():
        found = memories_in(SAVED[way](case["answer"]))

        assert [m["content"] for m in found] == [row[-1] for row in case["memories"]], name


@pytest.mark.parametrize(
    "entry",
    [
        "You want me to be brief.",
        'Never end with "would you like more?"',
        "Feel free to use slang.",
        "Keep our conversations short.",
        "I have trouble with my memory.",
        "No dairy",
    ],
)
def test_an_entry_with_the_words_of_a_remark_is_kept_at_either_end(entry):
    for lines in ([entry, "Rows."], ["Rows.", entry]):
        assert [memory["content"] for memory in memories_in("\n".join(lines))] == lines


@pytest.mark.parametrize("options", [{}, {"provider": "claude"}, {"text_provider": "claude"}])
@pytest.mark.parametrize("name", ["export.zip", "memories.txt", "inside/error.txt"])
@pytest.mark.parametrize("text", ["Access denied. This link has expired.", "403 Forbidden\n"])
def test_a_failed_download_is_no_memory(text, name, options):
    with pytest.raises(PamError, match="download failed"):
        convert({name: text}, **options)


@pytest.mark.parametrize(
    "files",
    [
        {"export.zip": "Please sign in first."},
        {"chats.json": [{"title": "Tea", "turns": ["Name a tea."]}]},
        {"renamed.txt": {"threads": [{"messages": ["Name a tea."]}]}},
    ],
)
def test_an_export_that_cannot_be_read_is_not_taken_for_an_answer(files):
    with pytest.raises(PamError) as refusal:
        convert(files, provider="claude")

    assert refusal.value.code == "export-unrecognised"


def test_a_long_lead_in_is_not_repeated_for_each_item():
    text = "Avoids " + "very " * 200 + "sour things:\n- Lime\n- Sorrel"

    assert [memory["content"] for memory in memories_in(text)] == [text]


@pytest.mark.parametrize(
    ("options", "platforms"),
    [
        ({}, {"chatgpt", "claude"}),
        ({"provider": "claude"}, {"claude"}),
        ({"importer": BLOCKS.version}, {"claude"}),
    ],
)
def test_text_provider_names_the_writer_of_the_text_alone(options, platforms):
    files = case_files("memory-text-beside-two-exports")

    result = convert(files, text_provider="gemini", **options)

    assert {chat["provider"]["name"] for chat in result.conversations} == platforms
    assert result.memories["Keeps bees."]["provenance"]["platform"] == "gemini"


def test_text_may_come_from_an_assistant_that_has_no_importer():
    result = convert({"memories.txt": "- Rows."}, text_provider="other")
    assert result.memories["Rows."]["provenance"]["platform"] == "other"


def test_text_provider_must_be_a_known_provider():
    with pytest.raises(PamError, match="`text_provider` does not know"):
        convert({"memories.txt": "- Rows."}, text_provider="chat-gpt")


@pytest.mark.parametrize(
    ("date", "day"),
    [
        ("2025-03-04", "2025-03-04"),
        ("2025-03-XX", "2025-03-01"),
        ("2025", "2025-01-01"),
        ("March 4th, 2025", "2025-03-04"),
        ("4 mars 2025", "2025-03-04"),
        ("Mai 2025", "2025-05-01"),
        ("3/14/2025", "2025-03-14"),
        ("3/4/2025", "2025-01-01"),
    ],
)
def test_an_entrys_date_is_read(date, day):
    result = convert({"memories.txt": f"[{date}] - Keeps bees."}, provider="chatgpt")

    assert result.memories["Keeps bees."]["temporal"]["created_at"].startswith(day)
    assert ("time-guessed" in result.warnings) == (date == "3/4/2025")


@pytest.mark.parametrize("entry", ["May 1990: Was born.", "1.2.30 - Uses this version."])
def test_what_cannot_be_the_entrys_date_stays_in_it(entry):
    assert list(convert({"memories.txt": entry}, provider="chatgpt").memories) == [entry]


@pytest.mark.parametrize(
    "heading", ["## Preferences", "**Preferences**", "Preferences:", "PREFERENCES", "Preferences"]
)
@pytest.mark.parametrize("lead", ["", "- ", "1. ", "[unknown] - ", "* [2025-03-04]: "])
@pytest.mark.parametrize("wrapping", ["{}", "Here is all I have:\n\n```\n{}\n```\n\nThat's all."])
def test_every_way_of_writing_a_list_gives_the_same_memories(heading, lead, wrapping):
    text = wrapping.format(f"{heading}\n{lead}Likes tea.\n{lead}Hates: queues - and rain.")

    memories = convert({"memories.txt": text}, provider="claude").memories

    assert {content: memory["type"] for content, memory in memories.items()} == {
        "Likes tea.": "preference",
        "Hates: queues - and rain.": "preference",
    }


def test_a_wrapped_paragraph_is_one_memory():
    text = "Keeps bees on a roof\nand sells the honey.\n\nLives by the sea."

    memories = convert({"memories.txt": text}, provider="gemini").memories

    assert list(memories) == ["Keeps bees on a roof\nand sells the honey.", "Lives by the sea."]


@pytest.mark.parametrize(
    "text",
    [
        "## Projects\n| Date | Memory |\n|:--|--|\n| 2025-03-04 | Bees. |\n| unknown | Honey. |",
        "> **Projects**\n>\n> - Bees.\n> - Honey.",
        "Here you are.\n````plain-text\n# Projects\n[] - Bees.\n[?] - Honey.\n````\nDone.",
        "1. **Projects**\n   - Bees.\n   - Honey.",
    ],
)
def test_markdown_around_the_entries_is_no_part_of_them(text):
    memories = convert({"memories.txt": text}, provider="claude").memories

    assert {content: memory["type"] for content, memory in memories.items()} == {
        "Bees.": "project",
        "Honey.": "project",
    }


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("**Likes green tea**\n**Has two projects**", ["Likes green tea", "Has two projects"]),
        ("Interests:\n- History\n- Family\n\n**Goals and plans**", ["History", "Family"]),
    ],
)
def test_an_entry_with_a_headings_words_is_kept(text, entries):
    assert list(convert({"memories.txt": text}, provider="claude").memories) == entries


@pytest.mark.parametrize("name", ["answer.txt", "zipped/My memories.md"])
def test_text_beside_an_export_is_read_or_warned_of(name):
    files = {**case_files("claude-branches"), name: "- Keeps bees."}

    assert "Keeps bees." in convert(files, provider="claude").memories
    assert "upload-unread" in convert(files).warnings


def test_the_operations_that_take_exports_take_text_provider():
    inputs, options = (
        as_inputs(case_files("memory-text-beside-two-exports")),
        {"text_provider": "gemini"},
    )

    merged = unzipped(written_by("merge", inputs, **options)[1])

    assert b"Keeps bees." in merged["memory-store.json"]
    assert sum(name.startswith("conversations/") for name in merged) == 2
    exported = unzipped(written_by("export", inputs, to="mcp-memory", **options)[1])
    assert b"Keeps bees." in exported["memory.jsonl"]
    assert "Keeps bees." in result_of("render", inputs, **options).text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", "# Staging\nDB_PASSWORD=hidden"),
        (".env.local", "hidden"),
        ("config.toml", '[server]\nkey = "hidden"'),
        ("compose.yaml", "db:\n  password: hidden"),
        ("notes.txt", "export TOKEN=hidden\nexport HOST=a"),
        ("notes.txt", '[server]\nkey = "hidden"'),
    ],
)
def test_a_programs_settings_are_no_memories(name, text):
    result = convert({name: text, "memories.txt": "city = Leeds"}, text_provider="claude")

    assert list(result.memories) == ["city = Leeds"]
    (warning,) = (each for each in result.report.warnings if each.file == name)
    assert "settings or keys" in warning.message


def test_a_key_among_the_entries_is_warned_of():
    answer = "- Rows.\n- Uses the key ghp_" + "a1B2c3" * 6

    assert "secret-found" in convert({"a.txt": answer}, text_provider="claude").warnings


@pytest.mark.parametrize(
    "opening",
    [
        "Sure! Here's a summary of your details:",
        "These are the things I have noted so far:",
        "Based on your previous messages, I have the following information:",
        "Folgendes habe ich über dich gespeichert:",
        "Estas son las cosas que sé sobre ti:",
        "# Things ChatGPT knows about me",
    ],
)
def test_an_opening_sentence_is_no_part_of_the_entries(opening):
    assert [m["content"] for m in memories_in(f"{opening}\n- Rows\n- Knits")] == ["Rows", "Knits"]
