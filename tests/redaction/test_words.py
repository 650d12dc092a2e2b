import html
import json
import re
import unicodedata
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pam_core.redaction import MARK, Redactor

MARKS = [MARK, "REDACTED", "redacted"]


@pytest.mark.parametrize(
    ("word", "text", "expected"),
    [
        ("Müller", "MULLER, Mu\u0308llers, ｍüｌｌｅｒ, Mül\u200bler", "#, #s, #, #"),
        ("Straße", "STRASSE", "#"),
        ("Yılmaz", "YILMAZ yilmaz", "# #"),
        ("José", "Jose\u0301! Joseph", "#! Joseph"),
        ("O'Brien", "O’Brien O&#39;Brien", "# #"),
        (
            "John Smith",
            "john \n smith john-smith JohnSmith john+smith john_smith.txt",
            "# # # # #.txt",
        ),
        ("John Smith", "John%20Smith John&nbsp;Smith John\\_Smith John%2520Smith", "# # # #"),
        ("John Smith", "<b>John</b> <i>Smith</i>, John<br>Smith", "<b>#</b> <i>#</i>, #<br>#"),
        ("John Smith", "**John** Smith, _John_ Smith", "**#** #, _#_ #"),
        ("Marta", "mar ta, mar-ta, smartass", "mar ta, mar-ta, s#ss"),
        (
            "Ann",
            "planning Anna Ann's ann2 my_ann myAnn annSmith",
            "planning Anna #'s #2 my_# my# #Smith",
        ),
        ("Ann", "pl\xadann\xading x\u200bann 我是Ann呀", "pl\xadann\xading x\u200b# 我是#呀"),
        ("Ann", "a\\nAnn a%20Ann", "a\\n# a%20#"),
        ("Ян", "Ян и январь", "# и январь"),
        ("田中", "田中さん、田 中", "#さん、#"),
        ("ガス", "ｶﾞｽ カス", "# カス"),
        ("민수", "김민수는", "김#는"),
        ("สมชาย", "คุณสมชายครับ", "คุณ#ครับ"),
        ("nancy", "C:\\Users\\nancy", "C:\\Users\\#"),
        ("a(b|c)*d", "a(b|c)*d abd", "# abd"),
        ("C++", "C++ and C and c++17", "# and C and #17"),
        (".NET", ".net, net, ASP.NET", "#, net, ASP#"),
        ("+++", "a +++ b", "a # b"),
        ("Ann", "\ud800 Ann", "\ud800 #"),
    ],
)
def test_spellings(word, text, expected):
    assert Redactor(words=[word]).redact(text) == expected.replace("#", MARK)


def test_words_that_overlap_go_as_one():
    redactor = Redactor(words=["Anna Bell", "Bell Tower"])
    assert redactor.redact("the Anna Bell Tower") == f"the {MARK}"
    assert redactor.counts == {"words": 1}


def test_blank_words_are_nothing_to_look_for():
    assert not Redactor(words=["", " \n", "\u200b"])
    assert Redactor(words=["a"])


def test_json_stays_json():
    text = json.dumps({"a": "x\nancy", "b": ["John <b", "c> Smith"], "c": json.dumps("Zoë")})
    result = json.loads(Redactor(words=["nancy", "John Smith", "Zoë"]).redact(text))
    assert result["a"] == f"x{MARK}"
    assert len(result["b"]) == 2
    assert json.loads(result["c"]) == MARK


def test_a_match_that_the_mark_completes_goes_too():
    assert Redactor(words=["Marta", "Edward"]).redact("Martaward", "redacted") == "redacted"
    assert Redactor(words=["Marta", "Ann"]).redact("martaann") == MARK * 2


def test_an_endless_chain_of_such_matches_takes_the_text():
    text = "Marta" + "ward" * 5000
    assert Redactor(words=["Marta", "Edward"]).redact(text, "redacted") == "redacted"


WORDS = ["red", "act", "redacted", "edward", "ed re", "Ann", "Marta", "John Smith", "田中", "d]"]
PIECES = [
    *WORDS,
    *MARKS,
    *" -_.+*\n\\%&<>\"'@[]\u0301\u200b",
    *["ward", "ANN", "%20", "&amp;", "\\n", "<b>", "</b>", "John", "Smith", "a@b.co", "password="],
    *["415-555-0132", "4111111111111111", "+1", "x9", "://u:", '["', '"]'],
]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.sets(st.sampled_from(WORDS)),
    st.sampled_from(MARKS),
)
def test_redacting_twice_changes_nothing(text, words, mark):
    redactor = Redactor(["emails", "phones", "cards", "secrets"], words)
    result = redactor.redact(text, mark)
    assert redactor.finds(text) == (result is not text)
    assert not redactor.finds(result)
    assert all(redactor.redact(result, other) is result for other in MARKS)


SPELLINGS = [
    str,
    str.upper,
    quote,
    html.escape,
    lambda word: unicodedata.normalize("NFD", word),
    lambda word: json.dumps(word)[1:-1],
    lambda word: "".join(f"&#{ord(character)};" for character in word),
    lambda word: "\u200d".join(word),
    lambda word: word.replace(" ", "_"),
    lambda word: word.replace(" ", "</b> <b>"),
]


@settings(max_examples=300)
@given(
    st.lists(st.text("bfgknzéüßж田'", min_size=1, max_size=7), min_size=1, max_size=3).map(
        " ".join
    ),
    st.lists(st.tuples(st.sampled_from(SPELLINGS), st.sampled_from(["(1) ", "; ", "\n2\n"]))),
    st.booleans(),
)
def test_no_word_is_left(word, places, as_json):
    text = "".join(spell(word) + filler for spell, filler in places)
    redactor = Redactor(words=[word])
    result = json.loads(redactor.redact(json.dumps(text))) if as_json else redactor.redact(text)
    rest = re.sub(r"</?(b|\[REDACTED])>|\[REDACTED]|\s", "", result)
    assert rest == "".join("".join(filler.split()) for _, filler in places)


def test_each_word_has_its_count():
    redactor = Redactor(["emails"], ["Ann", "", "ann", "Ann Lee", "Bob", "+++", "\u200b"])
    redactor.uncounted().redact("Bob")
    redactor.redact("Ann Lee, %41nn and Ann &amp; ann@example.com +++")
    assert redactor.word_counts == [4, 0, 4, 1, 0, 1, 0]
    assert redactor.counts == {"words": 4, "emails": 1}


@pytest.mark.parametrize("word", ["1 Mill Rd, Ely", "1 Mill Rd\nEly", "1 Mill Rd Ely"])
@pytest.mark.parametrize("text", ["1 Mill Rd, Ely", "1 Mill Rd\r\nEly", "1 Mill Rd,\n  Ely"])
def test_an_address_goes_on_one_line_or_several(word, text):
    assert Redactor(words=[word]).redact(f"To {text}, UK") == f"To {MARK}, UK"


def test_a_name_spares_a_list():
    assert not Redactor(words=["Mary Ann", "田中"]).finds("Mary, Ann and 田、中")


def test_long_phrases_that_begin_alike_are_told_apart():
    start = "The user likes to walk the dog"
    endings = ["", " at dawn", " at dawn in Ely", " at dusk", " by the river" * 500, " by train"]
    redactor = Redactor(words=[start + ending for ending in endings])
    assert redactor.redact(f"é {start} at dawn in Ghent".upper()) == f"É {MARK} IN GHENT"
    assert redactor.word_counts == [1, 1, 0, 0, 0, 0]
    assert redactor.redact(f"{'ß ' * 300}{start}{endings[4]}!") == f"{'ß ' * 300}{MARK}!"
    assert not redactor.finds(start[:-1])
