import pytest

from pam_core.redaction import MARK, Redactor
from tests.support.labelled_texts import KINDS, filled

KEY = filled("sk-ant-api03-‹60›9")
VALUES = ["Ada Lovelace", "ada.l@example.com", "+44 20 7946 0958", "4111 1111 1111 1111", KEY]


def redactor():
    return Redactor(KINDS.values(), ["Ada Lovelace"])


@pytest.mark.parametrize("value", VALUES)
def test_a_value_goes_wherever_two_parts_split_it(value):
    for cut in range(1, len(value)):
        first, _, second = redactor().redact_parts([f"see {value[:cut]}", "", f"{value[cut:]} ok"])
        assert (first.split(), second.split()) == (["see", MARK], [MARK, "ok"]), cut


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["Ada", "Love", "lace!"], ["#", "#", "#!"]),
        (["4111 1111", "1111 1111"], ["#", "#"]),
        (["my password is", "Summer2024!"], ["my password is", "#"]),
        (["write to a@example.com", "Thanks a lot"], ["write to #", "Thanks a lot"]),
        (['{"name": "Ada"}', "Lovelace"], ['{"name": "Ada"}', "Lovelace"]),
    ],
)
def test_parts(parts, expected):
    result = redactor().redact_parts(parts)
    assert result == [text.replace("#", MARK) for text in expected]
    assert all((new is old) == (new == old) for new, old in zip(result, parts, strict=True))
    assert redactor().redact_parts(result) == result


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize("ellipsis", ["", "…", "..."])
def test_the_stump_in_a_title_goes(value, ellipsis):
    whole = f"Ask  a@example.com\nto **send** the letter to {value} today"
    for cut in range(1, len(value) + 1):
        title = f"Ask a@example.com to send the letter to {value[:cut].rstrip()}{ellipsis}"
        result = redactor().redact_cut(title, whole)
        assert result == f"Ask {MARK} to send the letter to {MARK}{ellipsis}"
        assert redactor().redact_cut(result, redactor().redact(whole)) is result


@pytest.mark.parametrize("title", ["", "…", "A letter", "Ada", "Send the letter to…"])
def test_a_title_that_was_not_cut_through_a_match_stays(title):
    assert redactor().redact_cut(title, "Send the letter to Ada Lovelace") is title
