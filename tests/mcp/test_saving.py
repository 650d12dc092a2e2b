"""The file of `--save`, over restarts with other inputs."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pam_core import api
from pam_core.errors import InvalidInput, InvalidOption, RedactionWordsNeeded
from tests.support.conversion import unzipped, zipped
from tests.support.mcp import Server
from tests.support.moving import STORE, bundle, conversation, memory, message, store

RELEASED = Path(__file__).parent / "stored" / "saved-by-0.1.0.zip"
EXPORT = Path(__file__).parents[2] / "examples" / "chatgpt-export.json"
BEES = "Keeps bees.", "my two beehives"
CAT = "Has a cat named Miso.", "will not eat her food"


@pytest.fixture
def given(tmp_path):
    """The input from which release 0.1.0 saved its file."""
    files = bundle(
        store(memory("tea", "Likes tea.")),
        conversation("bees", [message("1", "How do I winter my two beehives?")], title="Bees"),
        conversation("cat", [message("1", "My cat Miso will not eat her food.")], title="Cat"),
    )
    (path := tmp_path / "given.zip").write_bytes(zipped(files))
    return path


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "new" / "saved.zip"


def filtered(source, **options):
    api.filter(source, out=(out := source.with_name(f"f{source.name}")), **options)
    return out


def memories_in(path):
    return {m["content"]: m for m in json.loads(unzipped(path.read_bytes())[STORE])["memories"]}


def test_the_file_is_private_valid_and_without_chats_and_merges_with_its_links(saved, tmp_path):
    Server(EXPORT, save=saved).remember("Has a balcony.", "My balcony faces north")

    report = api.validate(saved)
    assert (report.errors + report.warnings, report.summary.conversations) == ([], 0)
    assert list(unzipped(saved.read_bytes())) == [STORE]
    assert (saved.stat().st_mode & 0o777, saved.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert api.merge(saved, EXPORT, out=(merged := tmp_path / "merged.zip")).valid
    (before,) = memories_in(saved).values()
    assert memories_in(merged)["Has a balcony."]["provenance"] == before["provenance"]
    assert before["provenance"]["conversation_ref"] in Server(merged).chats()
    assert Server(EXPORT, save=saved).memories()["Has a balcony."] == "My balcony faces north"


@pytest.mark.parametrize("choice", [{"drop": ["bees"]}, {"keep": ["cat"]}])
def test_a_chat_that_a_filter_removed_is_neither_served_nor_quoted(given, saved, choice):
    first = Server(given, save=saved)
    for fact in (BEES, ("Has animals.", BEES[1]), ("Has animals.", "My cat Miso")):
        first.remember(*fact)
    server = Server(filtered(given, **choice), save=saved)

    assert server.chats() == ["cat"]
    assert server.memories() == {"Likes tea.": None, BEES[0]: None, "Has animals.": "My cat Miso"}
    assert "beehives" not in server.everything("beehives", "bees")

    assert not server.remember("Has animals.", CAT[1])["is_new"]
    assert (
        Server(given, save=saved).memories()["Has animals."] == f"{BEES[1]}\nMy cat Miso\n{CAT[1]}"
    )
    assert memories_in(saved)["Has animals."]["provenance"]["conversation_ref"] == "bees"


@pytest.mark.parametrize("from_file", [False, True])
def test_a_dropped_memory_is_neither_served_nor_saved_again(given, saved, tmp_path, from_file):
    own = Server(given, save=saved).remember(*BEES)["memory"]["id"]
    api.filter(saved, *[given] * (not from_file), out=saved if from_file else given, drop=[own])
    server = Server(given, save=saved)

    assert list(server.memories()) == ["Likes tea."]
    with pytest.raises(InvalidOption, match="withdrawn"):
        server.remember(*BEES)


def test_redacted_words_stay_away_and_a_restart_with_the_same_input_works(given, saved):
    Server(given, save=saved).remember(*CAT)
    redacted = filtered(given, redact_words=["Miso"])
    server = Server(redacted, save=saved)

    assert "Miso" not in server.everything("cat")
    assert "--redact-words" in server.session.notice
    server.remember(*BEES)
    assert Server(redacted, save=saved).memories() == {"Likes tea.": None, BEES[0]: BEES[1]}
    further = filtered(redacted, redact_words=["winter", "bees"])
    assert list(Server(further, save=saved).memories()) == ["Likes tea."]
    assert memories_in(saved).keys() == {CAT[0], BEES[0]}


def test_the_words_or_the_kinds_are_redacted_in_saved_memories_that_are_served(given, saved):
    first = Server(given, save=saved)
    first.remember(*CAT)
    first.remember("Sells honey at bees@example.org.", BEES[1])
    by_kind = Server(filtered(given, redact=["emails"]), save=saved)
    by_word = Server(filtered(given, redact_words=["Miso"]), save=saved, redact_words=("Miso",))

    assert {CAT[0], "Sells honey at [REDACTED]."} < by_kind.memories().keys()
    assert by_word.memories()["Has a cat named [REDACTED]."] == CAT[1]
    assert "Miso" not in by_word.everything("cat") and by_word.session.notice is None


def test_what_a_filter_removed_from_the_saved_file_stays_out_of_the_inputs(given, tmp_path):
    saved = Path(shutil.copy(RELEASED, tmp_path))
    api.filter(saved, out=saved, drop=["bees", "tea"])
    server = Server(given, save=saved)
    assert (server.chats(), list(server.memories())) == (["cat"], ["Keeps bees."])

    api.filter(saved, out=saved, redact_words=["Miso"])
    with pytest.raises(RedactionWordsNeeded):
        Server(given, save=saved)
    assert "Miso" not in Server(given, save=saved, redact_words=("Miso",)).everything("cat")


def test_the_chats_of_a_released_file_are_kept_but_not_served(given, tmp_path):
    saved = Path(shutil.copy(RELEASED, tmp_path))
    files = bundle(store(), conversation("new", [message("1", "I have moved to Ghent")]))
    given.write_bytes(zipped(files))
    server = Server(given, save=saved)

    assert (server.chats(), list(server.memories())) == (["new"], ["Likes tea.", "Keeps bees."])
    assert "beehives" not in server.everything("beehives", "bees")
    server.remember("Lives in Ghent.", "moved to Ghent")

    report, before, after = (
        api.validate(saved),
        *(unzipped(p.read_bytes()) for p in (RELEASED, saved)),
    )
    assert report.errors + report.warnings == []
    assert after == before | {STORE: after[STORE]}
    assert memories_in(saved).items() > memories_in(RELEASED).items()


def test_what_is_not_exportable_stays_in_the_file_and_is_not_served(given, tmp_path):
    private = memory("tea", "Has diabetes.", access={"exportable": False})
    (saved := tmp_path / "saved.zip").write_bytes(zipped(bundle(store(private))))
    server = Server(given, save=saved)
    server.remember(*BEES)

    assert "diabetes" not in server.everything("diabetes")
    assert memories_in(saved)["Has diabetes."] == private


def test_what_is_replaced_returns_or_is_forgotten_lasts_through_a_restart_and_a_merge(
    given, saved, tmp_path
):
    def served_everywhere():
        api.merge(given, saved, out=(merged := tmp_path / "merged.zip"))
        first, *others = (server, Server(given, save=saved), Server(merged))
        assert all(list(other.memories()) == list(first.memories()) for other in others)
        return list(first.memories())

    server = Server(given, save=saved)
    bees = server.remember(*BEES)["memory"]
    coffee = server.remember("Likes coffee.", "Coffee now", ["tea"], said_now=True)
    assert (coffee["retired"], coffee["memory"]["unverified"]) == (["tea"], True)
    assert (bees["date"], "unverified" in bees) == ("2025-01-01", False)
    assert served_everywhere() == ["Likes coffee.", BEES[0]]
    assert [found["text"] for found in server.search("likes")["results"]] == ["Likes coffee."]
    assert "Likes coffee." in (digest := server.call("digest", 1)["text"]) and "tea" not in digest

    server.remember("Likes tea.", "back to tea", [coffee["memory"]["id"]], said_now=True)
    assert served_everywhere() == ["Likes tea.", BEES[0]]

    for own in ("tea", bees["id"][:6]):
        server.forget(own)
    assert served_everywhere() == []
    with pytest.raises(InvalidOption, match="withdrawn"):
        server.remember(*BEES)


def test_what_the_person_pinned_comes_first_and_no_tool_retires_it(given, saved):
    pinned = memory("pin", "Has asthma.", metadata={"pam_service": {"pinned": True}})
    guessed = memory("old", "Rows.", created=20, metadata={"pam_service": {"date_guessed": True}})
    given.write_bytes(zipped(bundle(store(guessed, pinned, memory("new", "Runs.", created=9)))))
    server = Server(given, save=saved)

    with pytest.raises(InvalidOption, match="by hand"):
        server.forget("pin")
    with pytest.raises(InvalidOption, match="by hand"):
        server.remember("Is healthy.", "I am healthy", ["pin"], said_now=True)
    listed = server.call("memories", (), 100, None)["memories"]
    assert [(m["id"], m["date"], m["pinned"]) for m in listed] == [
        ("pin", "2025-01-01", True),
        ("new", "2025-01-09", False),
        ("old", None, False),
    ]
    assert not saved.exists()


def test_servers_that_save_at_once_lose_nothing(given, saved):
    servers = [Server(given, save=saved) for _ in range(3)]
    facts = ["Honey", "Wax", "Swarm", "Queen", "Drone", "Frame", "Smoker", "Veil", "Pollen"]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda n: servers[n % 3].remember(facts[n], BEES[1]), range(9)))

    assert memories_in(saved).keys() == set(facts)
    assert all(server.search("smoker")["total"] == 1 for server in servers)


def test_a_bundle_can_be_its_own_saved_file(given):
    server = Server(given, save=given)
    server.remember(*BEES)

    for each in (server, Server(given, save=given)):
        assert each.memories() == {"Likes tea.": None, BEES[0]: BEES[1]}
        assert each.search("winter")["total"] == 1


@pytest.mark.parametrize(
    "content",
    [
        zipped({"photo.jpg": b"\xff\xd8"}),
        zipped({"conversations.json": EXPORT.read_bytes()}),
        zipped({f"mine/{STORE}": store(), "photo.jpg": b"\xff\xd8"}),
        zipped({STORE: b"{ broken"}),
        b"Notes",
    ],
    ids=["photos", "export", "more than a bundle", "broken", "text"],
)
def test_a_file_that_is_not_pam_is_refused(given, tmp_path, content):
    (other := tmp_path / "other.zip").write_bytes(content)

    with pytest.raises((InvalidOption, InvalidInput)):
        Server(given, save=other)
    assert other.read_bytes() == content


def test_a_file_inside_a_served_folder_is_refused(given):
    with pytest.raises(InvalidOption, match="outside"):
        Server(given.parent, save=given.parent / "saved.zip")
