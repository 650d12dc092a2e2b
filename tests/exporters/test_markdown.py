"""The folder of notes: its names, links, properties and folds."""

import posixpath
import re
import unicodedata
from urllib.parse import unquote

import pytest
import yaml
from markdown_it import MarkdownIt

from pam_core.exporters.markdown.names import Names
from tests.support.conversion import CONVERTED, EXPECTED, as_inputs, case_files, unzipped
from tests.support.moving import as_input, bundle, conversation, memory, message, relation, store
from tests.support.operations import exported

PARSER = MarkdownIt("commonmark").enable("table")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
TITLES = [
    *["CON", "nul.txt", "index", "log", ".hidden", "dots... ", "../../up", "", " ", None, "123"],
    *['a<b>:"/\\|?*', "#x ^y %%z%% [[w]]", "line\nbreak\x00\x85\u2028\u202e", "yes: [no", "---"],
    *["Café", "Cafe\u0301", "CAFÉ", "ı", "I", "茶" * 300, "🍵" * 300, "한" * 300, "Tea", "Tea (2)"],
    *["tea", "<img src=x> ![a](http://r.example) `b` &amp; (", "\\"],
]


def notes_of(*chats, memories=(), relations=(), files=None):
    given = bundle(store(*memories, relations=list(relations)), *chats, files=files)
    report, data = exported([as_input(given)], "markdown")
    assert_sound(result := unzipped(data))
    return report.export, result


def properties(note):
    return yaml.safe_load(note.decode().split("---\n", 2)[1])


def body(note):
    return note.decode().split("\n---\n\n", 1)[1]


def only_chat(files):
    (note,) = (data for path, data in files.items() if path.startswith("chats/"))
    return body(note)


def tokens(note):
    """With the front matter, as a viewer that knows none reads it."""
    return [each for top in PARSER.parse(note.decode()) for each in (top, *(top.children or ()))]


def links(files, path):
    addresses = (t.attrs.get("href") or t.attrs.get("src") for t in tokens(files[path]))
    return [
        posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(address)))
        for address in addresses
        if address and not address.startswith(("http", "data:", "mailto:"))
    ]


def assert_sound(files):
    """Names are safe and distinct, notes are typed and load nothing, and all files are linked."""
    assert len({unicodedata.normalize("NFD", p.upper()) for p in files}) == len(files)
    linked = {"index.md"}
    for path, data in files.items():
        assert len(path) < 120
        for name in path.split("/"):
            assert len(unicodedata.normalize("NFD", name).encode()) <= 255
            assert not re.search(r'[<>:"\\|?*#^%\[\]\x00-\x1f]|^[. ]|[. ]$', name)
            assert not re.match(r"(?i)(con|nul|aux|prn|com\d|lpt\d)(\.|$)", name)
        if path.endswith(".md"):
            assert path == "index.md" or properties(data)["type"] in ("Conversation", "Memory")
            for token in tokens(data):
                assert not token.type.startswith("html")
                assert not token.attrs.get("src", "").startswith(("http", "//"))
            linked.update(links(files, path))
    assert linked == set(files)


@pytest.mark.parametrize("name", CONVERTED)
def test_every_export_gives_sound_notes_with_all_its_messages_and_files(name):
    inputs = as_inputs(case_files(name))

    report, data = exported(inputs, "markdown", **EXPECTED[name].get("params", {}))

    assert_sound(unzipped(data))
    blank = 12 if name == "claude-blank-chats" else 0
    assert (report.export.skipped["messages"], report.export.skipped["attachments"]) == (blank, 0)


def test_any_title_gives_a_file_of_its_own_and_stays_the_title():
    chats = [conversation(f"c{n}", [message("u", "Hi")], title=t) for n, t in enumerate(TITLES)]

    _, files = notes_of(*chats)

    found = [properties(note) for path, note in files.items() if path != "index.md"]
    assert {each["x-pam-id"]: each["title"] for each in found} == {
        f"c{n}": title if title and title.strip() else "Hi" for n, title in enumerate(TITLES)
    }


def test_equal_names_are_numbered():
    names = Names()

    claimed = [names.claim(wish, ".md") for wish in ["a (2)", *["A"] * 20_000]]

    assert claimed[:3] == ["a (2).md", "A.md", "A (3).md"]
    assert claimed[-1] == "A (20001).md"


def test_the_index_goes_by_year_and_platform_in_utc():
    def chat(title, platform, time):
        return conversation(title, [], platform, title=title, temporal={"created_at": time})

    _, files = notes_of(
        chat("Old", "claude", "2025-01-01T00:30:00+01:00"),
        chat("Mid", "claude", "2025-02-01T00:00:00Z"),
        chat("New", "chatgpt", "2025-03-01T00:00:00Z"),
        memories=[memory("m", "Rows.")],
    )

    assert properties(files["index.md"]) == {"okf_version": "0.2"}
    assert [line for line in body(files["index.md"]).splitlines() if line] == [
        "# Chats",
        "## 2025",
        "### ChatGPT",
        "* [New](chats/2025/2025-03-01%20New.md) - 2025-03-01",
        "### Claude",
        "* [Mid](chats/2025/2025-02-01%20Mid.md) - 2025-02-01",
        "## 2024",
        "### Claude",
        "* [Old](chats/2024/2024-12-31%20Old.md) - 2024-12-31",
        "# Memories",
        "## Facts",
        "* [Rows.](memories/2025-01-01%20Rows.md) - 2025-01-01",
    ]


def test_the_active_branch_is_the_text_and_the_rest_is_folded():
    call = {"name": "lookup", "input": {"q": "tea", "code": "a\nb"}}
    sources = [{"title": "Teas", "url": "https://example.org/t", "snippet": "Malty"}, {}]
    messages = [
        message("u", "Name a tea."),
        message("old", "```\nSencha.", "u", "assistant"),
        message("think", "Hmm", "u", "assistant", 2, is_thought=True, model="m-1"),
        message("call", "", "think", "assistant", 2, tool_calls=[call]),
        message("found", "<b>\rAssam", "call", "tool", 2),
        message("new", "Assam.", "found", "assistant", 2, citations=sources),
    ]

    account, files = notes_of(conversation("c", messages, system_instruction="Be brief."))

    assert only_chat(files).split("\n\n") == [
        "# Name a tea.",
        "> [!info]- System instruction\n>\n> Be brief.",
        "## User",
        "*2025-01-01 00:00 UTC*",
        "Name a tea.",
        "> [!note]- Other branch 1 (1 message)\n>\n> **Assistant** · *2025-01-01 00:00 UTC*\n>\n"
        "> ```\n> Sencha.\n> ```",
        "## Assistant",
        "*2025-01-02 00:00 UTC · m-1*",
        "> [!abstract]- Reasoning\n>\n> Hmm",
        '> [!example]- Tool call: lookup\n>\n> ```json\n> {\n>   "q": "tea"\n> }\n> ```\n>\n'
        "> code:\n>\n> ```\n> a\n> b\n> ```",
        "> [!example]- Tool output\n>\n> ```\n> <b>\n> Assam\n> ```",
        "Assam.",
        "**Sources**",
        "1. [Teas](https://example.org/t) — Malty\n",
    ]
    assert (account.written["citations"], account.skipped["citations"]) == (1, 1)


def test_branches_of_branches_stand_side_by_side():
    messages = [message("0", "Text 0.")]
    for n in range(1, 1050):
        messages += [message(f"{n}{end}", f"Text {n}{end}.", str(n - 1)) for end in ("x", "")]
    messages.append(message("active", "Text last.", "0", at=2))

    _, files = notes_of(conversation("c", messages, title="Deep"))

    note = only_chat(files)
    assert len(set(re.findall(r"Text \w+\.", note))) == note.count("Text ") == len(messages)
    assert "> >" not in note
    assert "Other branch 3, after message 1 of branch 2 (2 messages)" in note


def test_every_file_is_carried_and_none_is_a_note_or_a_page():
    attached = [
        {"type": "image", "ref": "attachments/1.dat", "name": "my [cat] (1)"},
        {"type": "file", "ref": "attachments/2.md", "name": "index.md"},
        {"type": "image", "ref": "deep/er/3.SVG"},
        {"type": "image", "ref": "https://r.example/a.png"},
        {"type": "file", "name": "gone.pdf"},
    ]
    others = ["attachments/2.md", "deep/er/3.SVG", "x/con.txt", "x/a.html", "y/A.html", "x/log"]
    given = {"attachments/1.dat": PNG} | {path: path.encode() for path in others}
    chat = conversation("c", [message("u", "![a](attachments/1.dat)", attachments=attached)])

    account, files = notes_of(chat, files=given)

    carried = {path: data for path, data in files.items() if path.startswith("attachments/")}
    assert sorted(carried.values()) == sorted(given.values())
    assert sorted(map(posixpath.basename, carried)) == [
        *["1.png", "3.svg.txt", "A (2).html.txt", "_con.txt", "a.html.txt", "index.md.txt"],
        "log.bin",
    ]
    assert only_chat(files).split("\n\n")[3:] == [
        "![a](../../attachments/1.png)",
        "![my \\[cat\\] (1)](../../attachments/1.png)",
        "File: [index.md](../../attachments/index.md.txt)",
        "Image: [3.SVG](../../attachments/3.svg.txt)",
        "Image: [a.png](https://r.example/a.png)",
        "File: gone.pdf *(not in the export)*\n",
    ]
    assert (account.written["attachments"], account.skipped["attached files"]) == (7, 1)


@pytest.mark.parametrize("suffix", [".sh", ".py", ".PYW", ".scpt", ".AppImage", ".docm", ".xyz"])
def test_a_file_of_a_kind_that_is_not_known_to_be_harmless_cannot_be_run(suffix):
    given = {f"attachments/a{suffix}": b"1", "attachments/b.dat": b"2", "attachments/c.pdf": b"3"}
    attached = [{"type": "file", "ref": "attachments/b.dat", "name": f"b{suffix}"}]

    _, files = notes_of(conversation("c", [message("u", "Hi", attachments=attached)]), files=given)

    assert {posixpath.basename(path) for path in files if path.startswith("attachments/")} == {
        *[f"a{suffix.lower()}.txt", f"b{suffix.lower()}.txt", "c.pdf"]
    }


def test_a_chat_whose_messages_are_all_empty_gets_no_note():
    blank = [message("u", "", attachments=[{"type": "file"}]), message("a", " ", "u", "assistant")]

    account, files = notes_of(conversation("c", blank), memories=[memory("m", "Rows.", chat="c")])

    assert sorted(files) == ["index.md", "memories/2025-01-01 Rows.md"]
    assert (account.skipped["conversations"], account.skipped["messages"]) == (1, 2)


def test_memories_are_linked_with_their_chat_and_with_each_other():
    memories = [
        memory("a", "Likes <b>tea", chat="c", summary="Tea", tags=["2024", "drink"]),
        memory("b", "Rows.", confidence={"current": 1e-05}),
        memory("hidden", "Secret", chat="c", status="retracted"),
    ]
    relations = [relation("r", "a", "b", "supports"), relation("s", "a", "hidden")]

    account, files = notes_of(
        conversation("c", [], title="Chat"), memories=memories, relations=relations
    )

    chat = "chats/2025/2025-01-01 Chat.md"
    tea, rows = "memories/2025-01-01 Tea.md", "memories/2025-01-01 Rows.md"
    assert [links(files, path) for path in (chat, tea, rows)] == [[tea], [chat, rows], [tea]]
    assert "Supported by" in body(files[rows])
    assert properties(files[tea])["tags"] == ["_2024", "drink"]
    assert properties(files[rows])["x-pam-confidence"] == 1e-05
    assert (account.written["relations"], account.skipped["relations"]) == (1, 1)
