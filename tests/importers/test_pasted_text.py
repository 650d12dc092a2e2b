import pytest

from tests.support.conversion import case_files, convert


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
    assert "file-skipped" in convert(files).warnings
