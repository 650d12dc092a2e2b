"""A merge says what is new."""

from pam_core.report_formats import format_json, format_report
from tests.support import chatgpt
from tests.support.moving import as_input, run
from tests.support.remembering import chat_in, listing, of_chatgpt

OSLO, PORTO, BEES = "Lives in Oslo.", "Lives in Porto.", "Keeps bees."
JANUARY = of_chatgpt(chat_in(1, listing(OSLO, BEES), title="Moving"))
FEBRUARY = of_chatgpt(
    chat_in(1, listing(OSLO, BEES), chatgpt.message("user", "And then?"), title="Moving"),
    chat_in(2, listing(PORTO, BEES), title="Tiles"),
)


def update(files, export, name="merge", **options):
    return run(name, [as_input(export, "new"), as_input(files, "mine")], **options)


def test_the_report_lists_ids_and_the_text_begins_with_words():
    result = update(run("convert", [as_input(JANUARY)]).files, FEBRUARY)
    chats = {chat["title"]: chat["id"] for chat in result.conversations}
    account, text = result.report.merge, format_report(result.report, "text").decode()

    assert account.added == [chats["Tiles"], result.memories[PORTO]["id"]]
    assert account.continued == [chats["Moving"]]
    assert account.retired == [result.memories[OSLO]["id"]]
    assert text.splitlines()[1:5] == [
        "1 continued chat: “Moving”",
        "1 new chat: “Tiles”",
        f"1 new memory: “{PORTO}”",
        f"1 retired memory: “{OSLO}”",
    ]
    assert b"Oslo" not in format_json(result.report)


def test_a_second_run_or_an_older_export_brings_nothing():
    mine = update(run("convert", [as_input(JANUARY)]).files, FEBRUARY).files
    for export in (FEBRUARY, JANUARY):
        report = update(mine, export).report

        assert report.merge.added + report.merge.continued + report.merge.retired == []
        assert b"Nothing is new." in format_report(report, "text")


def test_a_fact_that_returns_is_named():
    mine = run("convert", [as_input(FEBRUARY)])
    account = update(mine.files, of_chatgpt(chat_in(3, listing(OSLO, PORTO, BEES)))).report.merge

    assert account.restored == [mine.memories[OSLO]["id"]]


def test_an_operation_that_merges_first_tells_too_and_quotes_nothing():
    mine = run("convert", [as_input(JANUARY)]).files
    report = update(mine, FEBRUARY, "filter", redact_words=["Porto"]).report

    assert (len(report.merge.added), len(report.merge.retired)) == (2, 1)
    assert b"Porto" not in format_report(report, "text")
