"""Text is read the same however it was saved."""

import json
import subprocess
import sys

import pytest

from pam_core.sources.text import exact_text, is_text
from tests.support.chatgpt import chat, message
from tests.support.conversion import convert
from tests.support.moving import memory, repair, store

LISTS = {
    "cp1251": ["Пользователь работает медсестрой.", "Живёт в Москве с двумя кошками."],
    "cp1250": ["Użytkownik mieszka w Łodzi.", "Lubi żółty ser i świeże pieczywo."],
    "cp1252": ["Der Nutzer wohnt in Köln.", "Mag Süßes und zahlt 5 € dafür."],
    "cp1253": ["Ο χρήστης μένει στην Αθήνα.", "Του αρέσει το πράσινο τσάι."],
    "cp932": ["ユーザーは東京に住んでいます。", "表計算ソフトを毎日使います。"],
    "gbk": ["用户住在北京，喜欢喝茶。", "每天早上都去公园跑步。"],
    "utf-16": ["Пользователь работает медсестрой.", "Drinks ☕ daily."],
    "utf-16-le": ["Lives in Zürich.", "Drinks ☕ daily."],
    "utf-8-sig": ["Lives in Zürich.", "Drinks ☕ daily."],
}


@pytest.mark.parametrize("codec", LISTS)
def test_a_list_gives_the_same_memories_in_any_encoding(codec):
    saved = "".join(f"- {line}\r\n" for line in LISTS[codec]).encode(codec)
    result = convert({"list.txt": saved}, text_provider="chatgpt")

    assert sorted(m["content"] for m in result.store["memories"]) == sorted(LISTS[codec])
    assert ("text-repaired" in result.warnings) == (not codec.startswith("utf"))


def pasted(saved):
    return convert({"list.txt": b"- " + saved}, text_provider="chatgpt").store["memories"][0]


def listed(saved):
    return convert({"list.json": b'[{"content": "%b"}]' % saved}).store["memories"][0]


def repaired(saved):
    text = json.dumps(store(memory("m1", "WORDS"))).encode()
    return repair(text.replace(b"WORDS", saved)).store["memories"][0]


def exported(saved):
    text = json.dumps([chat(message("user", "WORDS"))]).encode()
    return {"content": convert({"c.json": text.replace(b"WORDS", saved)}).said_by("user")}


def in_a_table(saved):
    table = b"Conversation,Time,Author,Message\nChat,2026-07-14T10:00:00,Human,%b\n" % saved
    return {"content": convert({"history.csv": table}).said_by("user")}


@pytest.mark.parametrize("read", [pasted, listed, repaired, exported, in_a_table])
@pytest.mark.parametrize(
    ("saved", "meant"),
    [
        (b"Mag S\xfc\xdfes aus K\xf6ln", "Mag Süßes aus Köln"),
        (" ".join(LISTS["cp1251"]).encode("cp1251"), " ".join(LISTS["cp1251"])),
    ],
)
def test_text_saved_by_windows_is_read_alike_wherever_it_stands(read, saved, meant):
    assert read(saved)["content"] == meant


@pytest.mark.parametrize("codec", ["cp1251", "cp932"])
def test_a_json_list_is_read_in_one_encoding(codec):
    contents = [*LISTS[codec], LISTS[codec][0][:2], "Uses Linux."]
    saved = json.dumps([{"content": each} for each in contents], ensure_ascii=False)

    assert list(convert({"list.json": saved.encode(codec)}).memories) == contents


def test_a_long_table_is_read_in_the_encoding_of_its_later_rows():
    said = " ".join(LISTS["cp1251"] * 200)
    rows = [f"Chat,2026-07-14T10:00:00,Human,{text}\n" for text in ("x" * (1 << 18), said)]
    table = "Conversation,Time,Author,Message\n" + "".join(rows)

    assert said in convert({"history.csv": table.encode("cp1251")}).said_by("user")


@pytest.mark.parametrize("codec", LISTS)
def test_text_is_written_back_as_it_was_encoded(codec):
    saved = "\n".join(["Notes", *LISTS[codec]]).encode(codec)
    text = exact_text(saved)

    assert text.content.splitlines()[1:] == LISTS[codec]
    assert text.encode(text.content) == saved


@pytest.mark.parametrize(
    "data",
    [b"%PDF-1.7 words", b"{\\rtf1 words}", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\0\0\0 ftypisom"],
)
def test_other_formats_are_not_text(data):
    assert not is_text(data)
    assert exact_text(data) is None


def test_a_terminal_log_is_text():
    assert is_text(b"\x1b[31mfailed\x1b[0m\n" * 10)


def test_unicode_does_not_load_the_detector(tmp_path):
    (tmp_path / "a.txt").write_text("- " + "Живёт в Москве. " * 200, encoding="utf-8")
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    script = (
        "import sys; from pam_core import api; "
        "api.convert('a.txt', 'a.png', out='out.zip', text_provider='chatgpt'); "
        "sys.exit('chardet' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == 0
