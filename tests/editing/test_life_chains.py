"""In whatever order exports arrive and edits are made, the right memories are current."""

from dataclasses import dataclass, field

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from pam_schemas.edits import Edit
from tests.support.moving import as_input, run
from tests.support.remembering import chat_in, current, listing, of_chatgpt, of_claude

FACTS = ("Rows.", "Sings.", "Bakes.", "Knits.")
SOURCES = [(provider, month) for provider in ("chatgpt", "claude") for month in (1, 2, 3, 4)]


@dataclass(frozen=True)
class Archive:
    files: dict
    sources: frozenset
    # By content: the number of the last edit, and whether that made it current or pinned it.
    decided: dict = field(default_factory=dict)


class Life(RuleBasedStateMachine):
    @initialize(
        held=st.fixed_dictionaries(
            dict.fromkeys(SOURCES, st.lists(st.sampled_from(FACTS), min_size=1, unique=True))
        ),
        source=st.sampled_from(SOURCES),
    )
    def convert(self, held, source):
        self.held, self.earlier = held, []
        first = self.export(source)
        self.accept(run("convert", [as_input(first.files)]), first.sources, {})

    def export(self, source):
        (provider, month), facts = source, self.held[source]
        files = of_claude(month, *facts)
        if provider == "chatgpt":
            files = of_chatgpt(chat_in(month, listing(*facts)))
        return Archive(files, frozenset([source]))

    def accept(self, result, sources, decided):
        newest = dict(sorted(sources)).items()
        held = {fact for source in newest for fact in self.held[source]}
        by_hand = {content for content, (_, is_current) in decided.items() if is_current}
        assert result.report.errors + result.report.warnings == [] or result.warnings == {
            "time-guessed"
        }
        assert current(result) == held - decided.keys() | by_hand
        assert result.memories.keys() >= {fact for source in sources for fact in self.held[source]}
        self.result, self.archive = result, Archive(result.files, sources, decided)
        self.earlier.append(self.archive)

    @rule(data=st.data())
    def merge(self, data):
        mine = self.archive
        other = data.draw(st.sampled_from(SOURCES).map(self.export) | st.sampled_from(self.earlier))
        inputs = data.draw(st.permutations([as_input(mine.files, "a"), as_input(other.files, "b")]))
        decided = dict(sorted([*mine.decided.items(), *other.decided.items()]))
        self.accept(run("merge", inputs, owner_id="ada"), mine.sources | other.sources, decided)
        again = [as_input(self.archive.files, "a"), as_input(other.files, "b")]
        assert run("merge", again, owner_id="ada").memories == self.result.memories

    @rule(data=st.data(), action=st.sampled_from(["retract", "restore", "pin", "reword"]))
    def edit(self, data, action):
        result, number = self.result, len(self.earlier)
        content = data.draw(st.sampled_from(sorted(result.memories)))
        own, changes = result.memories[content]["id"][:8], {content: (number, action != "retract")}
        if action in ("retract", "restore"):
            edit = Edit(id=own, status="retracted" if action == "retract" else "active")
        elif content not in current(result):
            return
        elif action == "pin":
            edit = Edit(id=own, pinned=True)
        else:
            edit = Edit(id=own, content=f"Wording {number}.")
            changes = {content: (number, False), edit.content: (number, True)}
        after = run("edit", [as_input(result.files)], edits=[edit])
        self.accept(after, self.archive.sources, self.archive.decided | changes)


TestLife = Life.TestCase
TestLife.settings = settings(
    max_examples=25,
    stateful_step_count=10,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
