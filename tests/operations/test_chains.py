"""Whatever is done in whatever order, nothing that was kept is lost and nothing private returns."""

import json
import re
import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from pam_core.errors import InvalidOption
from pam_core.sources import InputFile
from pam_schemas.options import Destination
from tests.support import chatgpt
from tests.support.conversion import as_bytes, text_of, unzipped, zipped
from tests.support.mcp import Server
from tests.support.moving import STORE, as_input, run
from tests.support.operations import exported

# Every memory and message has a word of its own, by which it is followed through the steps.
FACTS = {
    "memoa": "Has a cat named Miso, memoa.",
    "memob": "Has a cat named Luna, memob.",
    "memoc": "Writes memoc from ada@example.org in Ghent.",
    "memod": "Живёт в Ghent с Miso, memod.",
    "memoe": "喜欢在周末爬山 memoe",
}
WORDS = ("Miso", "Luna", "Ghent")
ADDRESS = "ada@example.org"
CHATS = 4
MARKER = re.compile(r"\b(?:memo[a-z]|said\d[a-z]|infer\d)\b")


def export(chats, facts):
    """Each chat lists the memories and repeats one. In chat 0, the person says one too."""
    listed = "\n\n".join(f"{n}. [2025-01-0{n}]. {FACTS[own]}" for n, own in enumerate(facts, 1))
    context = {"content_type": "model_editable_context", "model_set_context": listed}
    conversations = [
        chatgpt.chat(
            chatgpt.message("assistant", content=context),
            chatgpt.message("user", f"Please plan trip number {n} with me, said{n}a."),
            chatgpt.message("assistant", FACTS[facts[n % len(facts)]], recipient="bio"),
            chatgpt.message("user", f"{FACTS['memoa'] * (n == 0)} Mail {ADDRESS}, said{n}b."),
            chatgpt.message("assistant", f"I recall:\n- **{FACTS[facts[0]]}**\n\nLuna, said{n}c."),
            id=f"chat-{n}",
            title=f"Trip {n} from Ghent",
        )
        for n in range(chats)
    ]
    files = {"conversations.json": conversations, "user.json": {"id": "user-ada-1"}}
    return InputFile.of_bytes(f"export-{chats}.zip", zipped(files))


@dataclass(frozen=True)
class Archive:
    """What a bundle should hold, and what it must not."""

    files: dict = field(default_factory=dict)
    memories: frozenset = frozenset()
    chats: frozenset = frozenset()
    dropped_memories: frozenset = frozenset()
    dropped_chats: frozenset = frozenset()
    private: frozenset = frozenset()
    # Whether a report has named the chat in which the person says a dropped memory.
    was_told: bool = False

    def joined(self, other):
        names = ("memories", "chats", "dropped_memories", "dropped_chats", "private")
        return Archive(**{name: getattr(self, name) | getattr(other, name) for name in names})

    @property
    def words(self):
        return sorted(self.private - {ADDRESS})

    @property
    def kept_chats(self):
        return self.chats - self.dropped_chats


EXPORTS = st.builds(
    lambda chats, facts: Archive(export(chats, facts), frozenset(facts), frozenset(range(chats))),
    st.integers(1, CHATS),
    st.lists(st.sampled_from(sorted(FACTS)), min_size=1, unique=True),
)


def sent(archive, name="mine"):
    return archive.files if isinstance(archive.files, InputFile) else as_input(archive.files, name)


def ids_in(archive):
    store = json.loads(archive.files[STORE])
    memories = {MARKER.search(m["content"])[0]: m["id"] for m in store["memories"]}
    chats = {int(entry["title"].split()[1]): entry["id"] for entry in store["conversations_index"]}
    return memories, chats


def assert_private(archive, files):
    everything = "\n".join([*files, *(data.decode() for data in files.values())])
    gone = {*archive.dropped_memories, *archive.private}
    gone |= {f"said{n}{part}" for n in archive.dropped_chats for part in "abc"}
    if 0 in archive.kept_chats and "memoa" in gone:
        assert archive.was_told
        gone.remove("memoa")
    assert [text for text in sorted(gone) if text.lower() in everything.lower()] == []


class Chains(RuleBasedStateMachine):
    @initialize(first=EXPORTS)
    def convert(self, first):
        self.folder, self.earlier = Path(tempfile.mkdtemp()), []
        self.accept(run("convert", [sent(first)]), first)

    def teardown(self):
        if hasattr(self, "folder"):
            shutil.rmtree(self.folder)

    def accept(self, result, expected):
        assert result.report.valid
        archive = replace(expected, files=result.files)
        memories, chats = ids_in(archive)
        if account := result.report.filter or result.report.merge:
            named = chats.get(0) in account.conversations_with_dropped_words
            archive = replace(archive, was_told=named)
        assert memories.keys() == archive.memories - archive.dropped_memories
        assert len(memories) == len(result.store["memories"])
        assert chats.keys() == archive.kept_chats
        messages = [m for chat in result.conversations for m in chat["messages"]]
        said = sorted(re.findall(r"said\d[a-z]", " ".join(map(text_of, messages))))
        assert sorted(set(said)) == [f"said{n}{part}" for n in sorted(chats) for part in "abc"]
        for message in (m for m in messages if m["role"] != "user"):
            assert archive.dropped_memories.isdisjoint(MARKER.findall(json.dumps(message)))
        assert_private(archive, result.files)
        self.archive = archive
        self.earlier.append(archive)

    @rule(data=st.data(), words=st.sets(st.sampled_from(WORDS), max_size=2), emails=st.booleans())
    def filter(self, data, words, emails):
        now, (memories, chats) = self.archive, ids_in(self.archive)
        gone = data.draw(st.sets(st.sampled_from([None, *memories]), max_size=2)) - {None}
        dropped, left = (
            data.draw(st.sets(st.sampled_from([None, *chats]), max_size=1)) - {None} for _ in "ab"
        )
        result = run(
            "filter",
            [sent(now)],
            drop=[*map(memories.get, sorted(gone)), *map(chats.get, dropped)],
            keep=[own for n, own in chats.items() if n not in left],
            redact=["emails"] * emails,
            redact_words=sorted(words),
        )
        removed = Archive(
            dropped_memories=frozenset(gone),
            dropped_chats=frozenset(dropped),
            private=frozenset({*words, *[ADDRESS] * emails}),
        )
        self.accept(result, replace(now.joined(removed), chats=now.chats - left))

    @rule(data=st.data())
    def merge(self, data):
        other = data.draw(EXPORTS | st.sampled_from(self.earlier))
        both, inputs = self.archive.joined(other), [sent(self.archive), sent(other, "other")]
        options = {"redact_words": both.words} if both.words else {}
        self.accept(run("merge", data.draw(st.permutations(inputs)), **options), both)

    @rule()
    def repair(self):
        store = json.loads(self.archive.files[STORE])
        del store["integrity"]
        for memory in store["memories"]:
            memory["tags"] = ["Hot Drinks"]
        edited = self.archive.files | {STORE: as_bytes(store)}
        self.accept(run("repair", [as_input(edited)]), self.archive)

    @rule(n=st.integers(0, CHATS - 1))
    def extract(self, n):
        line = {"type": "goal", "content": f"Plans infer{n}.", "quote": f"plan trip number {n}"}
        answer = InputFile.of_bytes("answer.txt", as_bytes(line))
        found = {f"infer{n}"} if n in self.archive.kept_chats else set()
        expected = replace(self.archive, memories=self.archive.memories | found)
        self.accept(run("extract", [sent(self.archive), answer]), expected)

    @rule(to=st.sampled_from(get_args(Destination)), other=st.none() | EXPORTS)
    def export(self, to, other):
        archive = self.archive.joined(other) if other else self.archive
        inputs = [sent(self.archive), *([sent(other)] if other else [])]
        report, data = exported(inputs, to, redact_words=archive.words if other else None)
        is_told = archive.was_told or "dropped-words-remain" in report.counts
        files = unzipped(data) if data.startswith(b"PK") else {"": data}
        assert_private(replace(archive, was_told=is_told), files)
        if to == "pam":
            assert b"user-ada-1" not in b"".join(files.values())
            found = set(MARKER.findall(files[STORE].decode()))
            assert found >= archive.memories - archive.dropped_memories

    @rule(n=st.integers(0, CHATS - 1))
    def save_over_mcp(self, n):
        served, saved = self.folder / "served.zip", self.folder / "saved.zip"
        served.write_bytes(zipped(self.archive.files))
        saved.unlink(missing_ok=True)
        server = Server(served, save=saved)
        try:
            server.remember(f"Plans infer{n}.", f"plan trip number {n}")
        except InvalidOption:
            assert n not in self.archive.kept_chats or f"infer{n}" in self.archive.dropped_memories
        assert_private(self.archive, {"answers": server.everything("Miso cat trip").encode()})
        if saved.exists():
            assert_private(replace(self.archive, chats=frozenset()), unzipped(saved.read_bytes()))
            inputs = [sent(self.archive), InputFile.of_bytes("saved.zip", saved.read_bytes())]
            expected = replace(self.archive, memories=self.archive.memories | {f"infer{n}"})
            self.accept(run("merge", inputs, redact_words=self.archive.words), expected)


TestChains = Chains.TestCase
TestChains.settings = settings(
    max_examples=40,
    stateful_step_count=10,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
