"""What a query finds."""

import pytest

from pam_core import api
from pam_core.errors import InvalidOption
from tests.support.calls import EXPORT
from tests.support.moving import as_input, bundle, conversation, memory, message, store

TEXTS = [
    "Crème brûlée à Zürich",
    "ΚΑΛΗΜΈΡΑ κόσμε, Straße, Łódź",
    "東京でラーメンを食べた",
    "ฉันชอบกินข้าวผัด",
    "서울에서 만나요",
    "मुझे चाय पसंद है",
    "the night train to Porto",
    "train all night",
    "NOT near OR far: a* (b) col:umn ^up",
    "ＦＵＬＬ width 🎉 don’t",
    "Cafe\u0301 decomposed",
]
CHATS = bundle(
    store(memory("m", "Takes the night train", summary="Travel")),
    conversation("c", [message(str(n), text) for n, text in enumerate(TEXTS)], title="Notes"),
    conversation(
        "d", [message("r", "Hi", role="system"), message("q", "Hm")], title="Tax and Porto"
    ),
)


def chats(*texts, **fields):
    """A bundle with a chat for each text."""
    made = (conversation(str(n), [message("1", text, **fields)]) for n, text in enumerate(texts))
    return bundle(store(), *made)


def ids(result):
    return [hit.memory_id or hit.conversation_id for hit in result.hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]


def search(query, given=CHATS, **options):
    return api.search(as_input(given), query=query, **options)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("CREME zurich", {"0"}),
        ("creme porto", set()),
        ("καλημερα strasse lodz", {"1"}),
        ("ラーメン 東京", {"2"}),
        ("ﾗｰﾒﾝ", {"2"}),
        ("京東", set()),
        ("ข้าว", {"3"}),
        ("서울", {"4"}),
        ("चाय", {"5"}),
        ("चय", set()),
        ("night train", {"m", "6", "7"}),
        ('"night train"', {"m", "6"}),
        ("„night train“", {"m", "6"}),
        ('"night train', {"m", "6", "7"}),
        ("NOT OR NEAR", {"8"}),
        ("tra*", set()),
        ("trains", set()),
        ("2025", set()),
        ("col:umn (a) ^up -far", {"8"}),
        ("full 🎉 don't", {"9"}),
        ("café", {"10"}),
        ("travel", {"m"}),
        ("tax", {"q"}),
        ('* " \0 ;', set()),
    ],
)
def test_match_all_finds_every_word_in_its_exact_form(query, found):
    result = search(query, match="all")

    assert {hit.memory_id or hit.message_id for hit in result.hits} == found
    assert result.total == len(found)


def test_a_title_is_no_hit_of_its_own_where_a_message_is_one():
    given = bundle(
        store(), conversation("c", [message("1", "a"), message("2", "Tea")], title="Tea")
    )

    assert [hit.message_id for hit in search("tea", given).hits] == ["2"]


def test_the_best_come_first_and_can_be_paged():
    texts = ["tea " + "and more " * 50, "tea tea tea", "tea, please, if you would", *"abcdefg"]
    given = bundle(store(), conversation("c", [message(str(n), t) for n, t in enumerate(texts)]))
    pages = [search("tea", given, limit=2, offset=offset) for offset in (0, 2)]

    assert [[hit.message_id for hit in page.hits] for page in pages] == [["1", "2"], ["0"]]
    assert [page.total for page in pages] == [3, 3]


@pytest.mark.parametrize("filler", ["word ", "größer ﬁ\n", "東京。"])
def test_the_snippet_is_one_short_line_from_where_the_words_meet(filler):
    text = f"night {filler * 900} the <b>Night</b> träin {filler * 900}"
    (hit,) = search("night train", bundle(store(), conversation("c", [message("1", text)]))).hits

    assert "the <b>Night</b> träin" in hit.snippet
    assert len(hit.snippet) < 250 and "\n" not in hit.snippet


def test_an_export_is_converted_first():
    result = search("canoe", EXPORT)

    assert result.hits and result.conversion.importers[0].provider == "claude"


def test_a_tool_s_output_is_searched():
    called = message("t", "Looking.", tool_calls=[{"name": "weather", "output": "Hail in Oslo"}])
    (hit,) = search("hail", bundle(store(), conversation("c", [called]))).hits

    assert (hit.message_id, hit.snippet) == ("t", "Looking. Hail in Oslo")


# Each is a query, a text in one history of many languages, and the words of it that are found.
FORMS = [
    ("cats", "My cat is ill and I do not know why.", "cat"),
    ("Where did I buy a bicycle?", "I bought two bicycles in the spring.", "bought bicycles"),
    ("try", "She tries hard.", "tries"),
    ("informação", "Não tenho mais informações sobre isso.", "informações"),
    ("Quando viajei com os cães?", "Vou viajar com o meu cão.", "viajar cão"),
    ("canción", "Me gustan las canciones de ayer.", "canciones"),
    ("cheval manger", "Les chevaux ont mangé dans le pré.", "chevaux mangé"),
    ("Haus", "Die Häuser sind nicht billig.", "Häuser"),
    ("biciclette", "Ho una bicicletta che non va.", "bicicletta"),
    ("boek", "Ik heb de boeken niet.", "boeken"),
    ("красивый дом", "Я живу в красивом доме.", "красивом доме"),
    ("hundar", "Jag och hunden är här.", "hunden"),
    ("talo", "Minä olen talossa.", "talossa"),
    ("kitap", "Bu kitapları çok seviyorum.", "kitapları"),
    ("我的猫叫什么名字？", "我给猫起的名字是团子。", "猫 名字"),
    ("ラーメンはどこで食べましたか", "東京でラーメンを食べた", "ラーメン 食べ"),
    ("서울에서", "서울은 춥다", "서울"),
    ("ข้าวผัดอร่อยไหม", "ฉันชอบกินข้าวผัด", "ข้าวผัด"),
    ("restuarant", "A quiet restaurant.", "restaurant"),
    ("hovercr", "The hovercraft is full.", "hovercraft"),
    ("cafe", "🎉 Cafe\u0301 ﬁne", "Cafe\u0301"),
]


@pytest.mark.parametrize(("query", "text", "words"), FORMS)
def test_words_are_found_and_marked_in_their_other_forms(query, text, words):
    hit = search(query, chats(*(text for _, text, _ in FORMS))).hits[0]

    assert (hit.snippet, marked(hit)) == (text, words.split())


def test_a_word_that_occurs_is_not_guessed_at_nor_stemmed_as_another_language_would():
    english = "It is what we have in the {} and all that we had of it."
    given = chats(*map(english.format, ["car", "cart", "cara", "carpet", "cars", "x9y8z7w6"]))

    assert ids(search("car", given)) == ["0", "4"]
    assert search("x9y8z7", given).total == 0


def test_hits_with_all_the_words_come_first_and_a_phrase_must_occur():
    given = chats("Porto, Porto!", "A night train goes to Porto. " + "And so on. " * 99, "train")
    result = search("Is there a train to Porto?", given)

    assert [hit.has_all_words for hit in result.hits] == [True, False, False]
    assert ids(result)[0] == "1"
    assert ids(search('Lisbon Porto "night train"', given)) == ["1"]
    assert ids(search('Porto "night trains"', given)) == []
    assert ids(search("and so on", given)) == ["1"]


def test_words_in_neighbouring_messages_beat_words_that_are_far_apart():
    def chat(own, gap):
        texts = ["kayak", *["filler"] * gap, "rental", *["filler"] * (20 - gap)]
        return conversation(own, [message(str(n), text) for n, text in enumerate(texts)])

    for near, far in ("ab", "ba"):
        given = bundle(store(), chat(near, 0), chat(far, 20))
        assert ids(search("kayak rental", given, by="chat")) == [near, far]


@pytest.mark.parametrize("query", ["tea in March 2024", "chá em março de 2024", "tea 2024-03"])
def test_a_month_in_a_question_favours_its_chats(query):
    def chat(own, time):
        said = message("1", "Eu não tenho tea ou chá", created_at=time)
        return conversation(own, [said], temporal={"created_at": time})

    times = ["2023-03-09T10:00:00Z", "2024-03-31T23:00:00Z", "2024-04-01T00:00:00Z"]
    given = bundle(store(), *(chat(str(n), time) for n, time in enumerate(times)))

    assert ids(search(query, given))[0] == "1"
    assert ids(search("What did we discuss in April 2024?", given)) == ["2"]


def test_what_was_said_and_is_current_ranks_above_the_rest():
    given = bundle(
        store(memory("old", "Zebra", status="retracted"), memory("new", "Once saw a zebra")),
        conversation("tool", [message("1", "zebra zebra", role="tool")]),
        conversation("thought", [message("1", "zebra", role="assistant", is_thought=True)]),
        conversation("said", [message("1", "A zebra. " + "And so on. " * 99)]),
    )
    found = ids(search("zebra", given))

    assert (set(found[:2]), set(found[2:])) == ({"new", "said"}, {"old", "tool", "thought"})


@pytest.mark.parametrize("match", ["best", "all"])
def test_a_line_of_system_text_is_found_once(match):
    given = chats(
        *(f"Today is day {n}.\nThe user is a beekeeper." for n in range(9)), role="system"
    )

    assert search("beekeeper", given, match=match).total == 1


def test_text_attachments_are_searched():
    files = {"attachments/a.txt": "Die Größe".encode("utf-16"), "attachments/b": b"%PDF grosse"}
    attached = ([{"type": "file", "ref": ref}] for ref in files)
    messages = [message(str(n), "See", attachments=each) for n, each in enumerate(attached)]
    (hit,) = search("grösse", bundle(store(), conversation("c", messages), files=files)).hits

    assert (hit.message_id, marked(hit)) == ("0", ["Größe"])


def test_text_that_parts_repeat_is_shown_once():
    text = {"type": "text", "text": "I grow mint"}
    said = message("1", "") | {"content": text | {"type": "multipart", "parts": [text]}}

    assert (
        search("mint", bundle(store(), conversation("c", [said]))).hits[0].snippet == "I grow mint"
    )


def test_a_title_with_all_the_words_is_one_hit_before_messages_with_some():
    messages = [message("1", "Porto?"), message("2", "Porto!", role="assistant")]
    hits = search(
        "porto trip", bundle(store(), conversation("c", messages, title="Porto trip"))
    ).hits

    assert [(hit.message_id, hit.snippet) for hit in hits] == [("1", "Porto trip"), ("2", "Porto!")]


@pytest.mark.parametrize("match", ["best", "all"])
def test_by_chat_gives_each_chat_once_on_however_many_pages(match):
    def chat(n):
        return conversation(str(n), [message(str(m), "tea " * (m + 1)) for m in range(n % 3 + 1)])

    given = bundle(store(memory("m", "Likes tea")), *map(chat, range(330)))
    pages = [search("tea", given, by="chat", match=match, limit=200, offset=n) for n in (0, 200)]
    hits = pages[0].hits + pages[1].hits

    assert (len(hits), pages[0].total) == (331, 331)
    counts = {hit.memory_id or hit.conversation_id: hit.count for hit in hits}
    assert counts == {"m": 1} | {str(n): n % 3 + 1 for n in range(330)}


def test_dates_and_platforms_narrow_a_search():
    given = bundle(
        store(memory("m", "tea", created=2, platform="gemini")),
        conversation("a", [message("1", "tea", at=1), message("2", "tea", at=3)]),
        conversation("b", [message("1", "tea", at=2)], platform="chatgpt"),
    )

    assert sorted(ids(search("tea", given, since="2025-01-02", until="2025-01-02"))) == ["b", "m"]
    assert [hit.message_id for hit in search("tea", given, since="2025-01-03").hits] == ["2"]
    assert search("tea", given, platforms=["ChatGPT", "gemini"]).total == 2
    with pytest.raises(InvalidOption, match="since"):
        search("tea", given, since="yesterday")


@pytest.mark.parametrize("query", ['* " \0 ;', "\ud800", "NEAR(a OR", "9999-99 0000", "ß" * 1000])
def test_no_query_is_syntax(query):
    assert search(query, bundle(store())).total == search(query, chats("tea")).total == 0


@pytest.mark.parametrize("match", ["best", "all"])
@pytest.mark.parametrize(
    ("query", "found"),
    [("C++", {"0": ["C++"], "4": []}), ("c#?", {"1": ["C#"]}), ("c", {"2": ["C"], "3": ["c"]})],
)
def test_a_language_s_signs_belong_to_its_name(query, found, match):
    given = chats("I write C++, café", "I write C#.", "Vitamin C", "See a.c#top, abc++", "C++17")

    hits = search(query, given, match=match).hits

    assert {hit.conversation_id: marked(hit) for hit in hits} == found


@pytest.mark.parametrize(("query", "text"), [("برمجة", "البرمجة"), ("المدرسة", "مدرسة")])
def test_an_arabic_word_is_found_with_and_without_its_article(query, text):
    (hit,) = search(query, chats(f"أنا في {text} مع أخي")).hits

    assert marked(hit) == [text]


def test_a_chat_is_found_by_the_name_of_its_attachment():
    given = chats("Sum this up", attachments=[{"type": "document", "name": "tenancy-2025.pdf"}])

    assert [marked(hit) for hit in search("tenancy", given).hits] == [["tenancy"]]


def test_a_hit_tells_that_its_memory_is_retired_and_gives_no_guess_as_a_date():
    guessed = {"pam_service": {"date_guessed": True}}
    given = store(memory("a", "Rows"), memory("b", "Rowed", status="archived", metadata=guessed))

    hits = search("row", given).hits

    assert [(hit.is_current, bool(hit.created_at)) for hit in hits] == [
        (True, True),
        (False, False),
    ]


@pytest.mark.parametrize(("query", "found"), [("iphone", ["0"]), ("abc", []), ("543", [])])
def test_a_name_finds_its_numbered_model_but_no_code(query, found):
    assert ids(search(query, chats("My iPhone15", "Commit abc3f2a9", "Port 5432"))) == found


def test_a_memorys_tags_count_less_than_words():
    given = bundle(store(memory("a", "Has asthma", tags=["health"]), memory("b", "Health is good")))

    assert ids(search("health", given)) == ["b", "a"]


@pytest.mark.parametrize(
    "forms",
    ["bake baking", "use using", "opção opções", "fácil fáceis", "viagem viagens", "luz luces"],
)
def test_a_form_finds_the_other_even_where_it_occurs_itself(forms):
    given = chats(*forms.split())

    assert [search(form, given).total for form in forms.split()] == [2, 2]
