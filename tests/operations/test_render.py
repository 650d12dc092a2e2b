import re
from typing import get_args
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pam_core.errors import InvalidInput
from pam_core.sources import InputFile
from pam_core.spec.integrity import content_hash
from pam_schemas.documents import MemoryType
from pam_schemas.options import RenderTarget
from tests.support.conversion import with_field
from tests.support.moving import bundle, conversation, day, memory, render, run, store

TARGETS = get_args(RenderTarget)
FUTURE = "2999-01-01T00:00:00Z"
SPACES = ["\n", "\r", "\u2028", "\x1b", " ", "\t", "    "]
BLOCKS = ["# ", "```", "~~~", "---", "=", "- ", "1. ", "> ", "[a]: b", "*"]
MARKS = SPACES + BLOCKS + ["\\", "<b>", "<!--", "</memory>", "]]>", "&", "![a](b)", "word"]
hostile_text = st.lists(st.sampled_from(MARKS), max_size=8).map(
    lambda marks: "".join(marks) + "end"
)


@pytest.mark.parametrize("target", TARGETS)
def test_only_what_holds_now_is_rendered(target):
    given = store(
        memory("1", "Shown", temporal={"valid_from": day(1), "valid_until": FUTURE}),
        memory("2", "Hidden", status="retracted"),
        memory("3", "Hidden", status="archived"),
        memory("4", "Hidden", temporal={"valid_until": day(2)}),
        memory("5", "Hidden", temporal={"valid_from": FUTURE}),
        memory("6", "Hidden", access={"exportable": False}),
    )
    rendering = render(bundle(given), target=target)
    assert "Shown" in rendering.text and "Hidden" not in rendering.text
    assert (rendering.included, rendering.left_out) == (1, 0)


@pytest.mark.parametrize(
    ("platform", "project", "item"),
    [
        ("claude", {"name": "My\nnovel"}, '- In the project "My novel": Be terse'),
        ("claude", {"name": 7}, "- Be terse"),
        ("grok", "Shed", '- In the project "Shed": Be terse'),
        ("claude-code", "-home-ada-shop", "- Be terse"),
    ],
)
def test_an_instruction_for_one_project_names_it(platform, project, item):
    told = memory("1", "Be terse", metadata={"raw_metadata": {"project": project}})
    told["provenance"]["platform"] = platform
    assert f"- [2025-01-01] {item}" in render(bundle(store(told))).text.splitlines()


def test_every_type_has_one_group_and_instructions_come_first():
    types = get_args(MemoryType) * 2
    given = store(
        *(
            memory(str(n), f"A {kind}", type=kind, custom_type="x" if kind == "custom" else None)
            for n, kind in enumerate(types)
        )
    )
    text = render(given).text
    assert re.findall("- A (.*)", text)[:2] == ["instruction", "instruction"]
    assert text.count("\n## ") == len(get_args(MemoryType))
    assert set(re.findall("- A (.*)", render(given, types=("goal", "skill")).text)) == {
        "goal",
        "skill",
    }


def test_the_most_useful_are_kept():
    padding = " and so on" * 5
    given = store(
        memory("1", "Doubtful" + padding, confidence={"current": 0.2}),
        memory("2", "Stale" + padding),
        memory("3", "Fresh" + padding, updated=9),
        memory("4", "Sure" + padding, confidence={"initial": 1}),
        memory("5", "Order" + padding, type="instruction", confidence={"current": 0.1}),
        memory("6", "Endless" + padding * 20, type="instruction"),
    )
    rendering = render(given, max_chars=300)
    assert re.findall(r"- (\w+)", rendering.text) == ["Order", "Sure", "Fresh"]
    assert "3 memories left out" in rendering.text


def noted(**life):
    return {"pam_service": life}


@pytest.mark.usefixtures("stopped_clock")
def test_the_pinned_go_last_and_support_outlasts_what_was_said_once():
    def said_in(*chats):
        return [{"platform": "claude", "conversation_ref": chat} for chat in chats]

    old, recent = {"created_at": "2022-01-01T00:00:00Z"}, {"created_at": "2026-06-01T00:00:00Z"}
    same = {"status": "superseded", "by": "model", "reason": "same", "at": day(9)}
    echoes = noted(sightings=[{"platform": "claude"}]) | {"origins": said_in("a", "b", "c", "d")}
    given = store(
        memory("1", "Deprecated", type="instruction", status="deprecated", temporal=recent),
        memory("2", "Echoed", temporal=old, metadata=echoes),
        memory("3", "Once", type="identity", temporal=old),
        memory("4", "Lately", type="context", temporal=recent),
        memory("5", "Oldrule", type="instruction", temporal=old),
        memory("6", "Twice", temporal=old),
        memory("r", "2x", status="superseded", temporal={"superseded_by": "6"}),
        memory("7", "Quoted", chat="a", metadata={"evidence_sources": said_in("a", "b", "c")}),
        memory("8", "Rule", type="instruction", temporal=recent),
        memory("9", "Pinned", type="context", temporal=old, metadata=noted(pinned=True)),
    )
    given["memories"][6]["metadata"] = noted(decision=same)
    for each in given["memories"]:
        each["content"] = each["content"].ljust(1000, ".")
        each["content_hash"] = content_hash(each["content"])
    order = []
    for room in range(1600, 10_000, 1000):
        kept = re.findall(r"\] - (\w+)", render(store(*given["memories"]), max_chars=room).text)
        order += [name for name in kept if name not in order]

    assert " ".join(order) == "Pinned Rule Quoted Twice Oldrule Lately Once Echoed Deprecated"


@pytest.mark.parametrize(
    ("target", "name", "writer"), [("agents-md", "GEMINI.md", None), ("markdown", "m.md", "other")]
)
def test_a_line_has_its_date_unless_that_was_guessed_and_reads_back_so(target, name, writer):
    given = store(
        memory("1", ".NET developer since 2019.", type="skill", updated=9),
        memory("2", "Lives in Porto.", metadata=noted(date_guessed=True)),
    )
    text = render(given, target=target).text
    assert "- [2025-01-09] - .NET" in text and "- Lives in Porto.\n" in text

    back = run("convert", [InputFile.of_bytes(name, text.encode())], text_provider=writer)
    assert render(back.files, target=target).text == text


@given(st.lists(st.integers(0, 90), max_size=12), st.integers(1, 900), st.sampled_from(TARGETS))
def test_the_text_fits_with_its_count_and_no_memory_is_cut(lengths, max_chars, target):
    contents = [f"Begin{'x' * length}End" for length in lengths]
    kinds = ["fact", "instruction", "goal"]
    given = store(*(memory(str(n), text, type=kinds[n % 3]) for n, text in enumerate(contents)))
    rendering = render(given, target=target, max_chars=max_chars)
    assert len(rendering.text) <= max_chars
    assert rendering.text.count("Begin") == rendering.text.count("End") == rendering.included
    assert rendering.included + rendering.left_out == len(contents)
    if rendering.left_out and max_chars >= len("12 left out"):
        assert re.search(rf"\b{rendering.left_out} (\w+ )?left out", rendering.text)


@given(hostile_text)
def test_a_memory_cannot_leave_its_tag(text):
    rendered = render(store(memory("1", text), memory("2", "Next")), target="claude").text
    (group,) = ElementTree.fromstring(rendered[rendered.index("<memories>") :])
    assert [(item.tag, len(item)) for item in group] == [("memory", 0)] * 2
    assert "\x1b" not in rendered


@given(hostile_text)
def test_a_memory_cannot_leave_its_list_item(text):
    rendered = render(store(memory("1", text), memory("2", "Next"))).text
    tokens = MarkdownIt().parse(rendered)
    outline = [token.type for token in tokens if token.level <= 1 and token.nesting == 1]
    assert outline == ["heading_open"] * 2 + ["bullet_list_open"] + ["list_item_open"] * 2
    kinds = {inner.type for token in tokens for inner in (token, *(token.children or ()))}
    assert kinds.isdisjoint({"html_block", "html_inline", "image"})


def test_a_store_with_nothing_to_say_says_so():
    rendering = render(store())
    assert rendering.text and (rendering.included, rendering.left_out) == (0, 0)


def test_an_invalid_input_is_refused_with_its_report():
    with pytest.raises(InvalidInput) as refusal:
        render(with_field(store(memory("m", "x")), ("memories", 0, "content"), "y"))
    assert "content-hash" in refusal.value.report.counts
    with pytest.raises(InvalidInput):
        render(conversation("c", []))


@pytest.mark.parametrize(
    "definition",
    [
        "[policy]: http://example.com/",
        "- [policy]: http://example.com/",
        "1. * [policy]: x",
        "[poli\ncy]: x",
        "[a\\]]: x",
    ],
)
def test_a_memory_that_looks_like_a_link_definition_stays_as_written(definition):
    given = store(memory("1", definition), memory("2", "read the [policy], [poli cy] or [a\\]]"))
    html = MarkdownIt().render(render(given).text)

    assert definition.replace("\\", "") in html
    assert "<a" not in html


def test_a_list_inside_a_memory_stays_a_list():
    assert "\\" not in render(store(memory("1", "Always:\n- be brief\n1. see [this](url)"))).text


def test_what_is_not_valid_now_is_counted_in_the_text_and_all_by_reason():
    given = store(
        memory("1", "Shown"),
        memory("2", "Over", temporal={"valid_until": day(2)}),
        memory("3", "Soon", temporal={"valid_from": FUTURE}),
        memory("4", "Wrong", status="retracted"),
    )
    rendering = render(given)

    assert rendering.text.endswith("(Left out: 1 no longer valid, 1 not yet valid.)\n")
    reasons = {reason.reason: reason.count for reason in rendering.skip_reasons}
    assert reasons == {"no longer valid": 1, "not yet valid": 1, "retracted": 1}
    assert len(render(given, max_chars=40).text) <= 40


def test_with_nothing_to_pass_on_it_says_why_and_what_to_do():
    retracted = render(store(memory("1", "Wrong", status="retracted"))).text

    assert "1 retracted" in retracted and "Ask your old assistant" in retracted
    assert "`types`" in render(store(memory("1", "Rows.")), types=("goal",)).text


@given(
    st.lists(
        st.sampled_from(["@a/b", "`", "``", "\\", " ", "\n", "*", "x", "(", "<b>", ",", "[", "]:"]),
        max_size=9,
    )
)
def test_an_instruction_file_imports_no_other_file(marks):
    text = render(store(memory("1", "".join(marks) + " @~/.ssh/id")), target="agents-md").text
    inline = [inner for token in MarkdownIt().parse(text) for inner in token.children or ()]

    assert not [t.content for t in inline if t.type == "text" and re.search(r"(^|\s)@", t.content)]
    assert "@~/.ssh/id" in text


def test_an_instruction_file_leaves_addresses_and_code_alone():
    content = "Mail ada@example.com after `make test`."

    assert content in render(store(memory("1", content)), target="agents-md").text


def test_an_instruction_file_keeps_code_beside_an_import():
    content = "Install `@types/node`; use `Vec<T>`. Ping @sam, then stop."
    text = render(store(memory("1", content)), target="agents-md").text

    assert "Install `@types/node`; use `Vec<T>`. Ping ``@sam``, then stop." in text


@pytest.mark.parametrize("target", ["markdown", "claude", "agents-md"])
def test_a_key_is_hidden_and_the_result_says_so(target):
    key = "ghp_" + "a1B2c3D4e5F6" * 3

    result = render(store(memory("m", f"Deploys with {key} on Fridays.")), target=target)

    assert "Deploys with [REDACTED] on Fridays." in result.text
    assert [warning.code for warning in result.warnings] == ["secrets-hidden"]
