import pytest

from pam_core.importer_kit.content import file_at
from pam_core.importer_kit.fields import pruned, take
from pam_core.importer_kit.order import oldest_first


def test_words_are_taken_under_any_name_and_ids_stay():
    kept = {"id": "a-1", "url": "https://a.example/", "at": "2026-01-02 03:04:05"}
    block = {**kept, "body": "Two words", "cards": [{"caption": "苔", "text": "Moss"}]}

    assert take.prose(block, under_any_name=True) == "Two words\n\n苔\n\nMoss"
    assert pruned(block) == kept


def test_known_content_gives_only_what_is_named_as_text():
    block = {"site_name": "Tea House", "content": [{"text": "Found"}]}

    assert take.prose(block) == "Found"
    assert pruned(block) == {"site_name": "Tea House"}


@pytest.mark.parametrize("digits", ["+/8=", "-_8=", "+/8", "+/\n8="])
def test_a_data_url_is_read_in_each_spelling_of_base64(digits):
    file = file_at(f"data:text/plain;charset=utf-8;base64,{digits}")

    assert (file.data, file.mime_type) == (b"\xfb\xff", "text/plain")


@pytest.mark.parametrize("url", ["", "/api/files/1", "data:image/png;base64,é", "file:///a"])
def test_what_is_neither_data_nor_a_web_link_is_no_file(url):
    assert file_at(url) is None


def test_a_record_without_a_time_stays_behind_the_one_before_it():
    records = [{"n": 2, "at": 20}, {"n": 3}, {"n": 0, "at": 10}, {"n": 1, "at": 10}]

    assert [record["n"] for record in oldest_first(records, "at")] == [0, 1, 2, 3]
