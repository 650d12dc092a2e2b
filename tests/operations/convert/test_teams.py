"""`each_account` gives every person of a team the bundle that `account` gives, and nothing more."""

import json
import zipfile

import pytest

from pam_core import api
from pam_core.errors import InvalidOption, OwnerAmbiguous
from tests.support import chatgpt
from tests.support.chat_exports import bundle_digests
from tests.support.claude import chat, message, team_export
from tests.support.conversion import zipped


def split(files, folder, **options):
    report = api.convert(zipped(files), out=folder, each_account=True, **options)
    return report, json.loads((folder / "accounts.json").read_text())


def text_of(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode()


@pytest.mark.parametrize("options", [{}, {"strip_ids": True}, {"conversations": False}])
def test_each_bundle_is_the_one_that_its_account_gives(tmp_path, options, stopped_clock):
    files = team_export() | {"users.json": [{"uuid": "ann", "full_name": "Ann"}, {"uuid": "bob"}]}

    report, listed = split(files, tmp_path / "all", **options)

    assert [(row["account"], row["name"]) for row in listed] == [("ann", "Ann"), ("bob", None)]
    assert (report.valid, report.summary.memories) == (True, 4)
    for row, other in zip(listed, ("bob", "ann"), strict=True):
        own, alone = tmp_path / "all" / row["file"], tmp_path / f"{row['account']}.zip"
        api.convert(zipped(files), out=alone, account=row["account"], **options)
        assert bundle_digests(own.read_bytes()) == bundle_digests(alone.read_bytes())
        assert f"Fact of {row['account']}" in text_of(own)
        assert f"of {other}" not in text_of(own)


def test_what_two_people_both_said_and_sent_is_in_both_bundles(tmp_path):
    upload = {"attachments": [{"file_name": "a.txt", "extracted_content": "The plan"}]}
    people = ("ann", "bob")
    files = {
        "conversations.json": [
            chat(message("human", "Hello", **upload), id="same", account=who) for who in people
        ],
        "memories.json": [{"conversations_memory": "Cycles", "account_uuid": w} for w in people],
    }

    _, listed = split(files, tmp_path)

    assert [(row["conversations"], row["memories"]) for row in listed] == [(1, 1), (1, 1)]
    assert all("The plan" in text_of(tmp_path / row["file"]) for row in listed)


def test_a_record_without_an_owner_reaches_nobody(tmp_path):
    files = team_export()
    files["conversations.json"].append(chat(message("human", "Stray"), id="x", account=None))

    report, listed = split(files, tmp_path)

    assert report.counts["record-skipped"] == 1
    assert not any("Stray" in text_of(tmp_path / row["file"]) for row in listed)


def test_a_record_without_an_owner_is_not_picked_when_the_list_of_users_was_not_sent(tmp_path):
    files = team_export() | {"projects/0.json": {"uuid": "0", "prompt_template": "Stray"}}
    del files["users.json"]

    api.convert(zipped(dict(sorted(files.items()))), out=tmp_path / "bob.zip", account="bob")

    assert "Rule of bob" in text_of(tmp_path / "bob.zip")
    assert "Stray" not in text_of(tmp_path / "bob.zip")


def test_each_author_of_a_shared_design_gets_their_own_part(tmp_path):
    rows = []
    for number, who in enumerate(("ann", "bob", "ann")):
        asked = {"content": f"Wish {number} of {who}", "authorAccountUuid": who}
        answer = {"content": f"Reply {number} of {who}"}
        rows += [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
    files = team_export() | {"design_chats/shared.json": {"uuid": "shared", "messages": rows}}

    _, listed = split(files, tmp_path)

    ann, bob = (text_of(tmp_path / row["file"]) for row in listed)
    assert all(f"{said} of ann" in ann for said in ("Wish 0", "Reply 0", "Wish 2", "Reply 2"))
    assert "Wish 1 of bob" in bob and "Reply 1 of bob" in bob
    assert "of bob" not in ann and "of ann" not in bob


def test_an_account_id_cannot_choose_its_file(tmp_path):
    ids = ("../../up", "Alice", "alice", "accounts.json", "a,b")
    chats = [chat(message("human", f"Said by {who}."), id=who, account=who) for who in ids]

    _, listed = split({"conversations.json": chats}, tmp_path)

    assert len({path.name.lower() for path in tmp_path.iterdir()}) == len(ids) + 1
    for row in listed:
        assert text_of(tmp_path / row["file"]).count("Said by") == 1
        assert f"Said by {row['account']}." in text_of(tmp_path / row["file"])


def test_one_persons_export_gives_one_bundle_if_it_names_them(tmp_path):
    files = {"conversations.json": [chatgpt.chat(chatgpt.message("user", "Hello"))]}
    with pytest.raises(OwnerAmbiguous, match="does not say whose"):
        split(files, tmp_path / "a")

    _, listed = split(files | {"user.json": {"id": "user-1", "email": "a@example.com"}}, tmp_path)

    assert [(row["file"], row["conversations"]) for row in listed] == [("user-1.zip", 1)]


@pytest.mark.parametrize(
    ("out", "options"), [("a.zip", {}), ("a.json", {}), ("a", {"account": "ann"})]
)
def test_options_that_name_one_bundle_are_refused(tmp_path, out, options):
    with pytest.raises(InvalidOption, match="each_account"):
        split(team_export(), tmp_path / out, **options)

    assert not list(tmp_path.iterdir())


def test_an_address_that_two_accounts_have_had_picks_neither(tmp_path):
    def convert(*ids):
        users = [{"uuid": id, "email_address": "sam@example.com"} for id in ids]
        files = zipped(team_export() | {"users.json": users})
        api.convert(files, out=tmp_path / "sam.zip", account="Sam@example.com")

    with pytest.raises(OwnerAmbiguous, match="belongs to 2 accounts") as refusal:
        convert("ann", "bob")
    assert set(refusal.value.accounts) == {"ann", "bob"}

    convert("ann", "one-without-records")
    assert "of bob" not in text_of(tmp_path / "sam.zip")
