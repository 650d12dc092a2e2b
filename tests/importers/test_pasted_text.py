import pytest

from tests.support.conversion import convert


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
