"""A thread is a list of entries, each a question together with its answer.

A saved thread can hold an answer whole, in sections, and in a workflow.
"""

import re
from collections.abc import Iterator
from itertools import product

from pam_core.importer_kit import Chat, Export, Turn
from pam_core.importer_kit.content import by_model
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_schemas.documents import Citation

_TITLE_KEYS = ("context_title", "thread_title", "title")
_THREAD_ID_KEYS = ("context_uuid", "thread_id", "thread_uuid")
# An extension saves what the site sent, with the account's name and a key to the thread.
_PRIVATE_KEYS = ("author_username", "author_image", "read_write_token")
_SECTION = re.compile(r"ask_text_(\d{1,9})_markdown")
_NOT_WORDING = re.compile(r"\[\d{1,4}\]|\W")


def read_thread(record: Fields, export: Export) -> Iterator[Chat]:
    yield chat_of(record, take.objects(record, "entries"), export)


def read_answers(record: Fields, export: Export) -> Iterator[Chat]:
    """The items are one thread if `metadata` names one, and otherwise each a thread of its own."""
    if "conversations" not in record:
        record = {"conversations": [record]}
    entries = take.objects(record, "conversations")
    about = peek.object(record, "metadata")
    if any(peek.text(about, key) for key in (*_TITLE_KEYS, *_THREAD_ID_KEYS)):
        del record["metadata"]
        yield chat_of(record | about, entries, export)
    else:
        for entry in entries:
            yield chat_of(record | {"context_uuid": peek.text(entry, "uuid")}, [entry], export)


def chat_of(about: Fields, entries: list[Fields], export: Export) -> Chat:
    # The extension has no record for the thread, and repeats its id and title in each entry.
    holders = [about, *entries]
    for holder, key in product(holders, _PRIVATE_KEYS):
        holder.pop(key, None)
    ids = [take.first_text(holder, *_THREAD_ID_KEYS) for holder in holders]
    titles = [take.first_text(holder, *_TITLE_KEYS) for holder in holders]
    chat = Chat(
        id=next(filter(None, ids), None),
        title=next(filter(None, titles), None),
        created=take.time(about, "created_at"),
        updated=take.time(about, "updated_at"),
        raw=pruned(about),
    )
    for entry in entries:
        entry_id = take.id(entry, "entry_uuid") or take.id(entry, "uuid")
        times = ("created_at", "entry_created_datetime", "updated_datetime", "timestamp")
        time = next(filter(None, (take.time(entry, key) for key in times)), None)
        turns = _exchange(entry, export)
        chat.title = chat.title or turns[0].text
        chat.add(*turns, id=entry_id, time=time)
    return chat


def _exchange(entry: Fields, export: Export) -> list[Turn]:
    turns = [Turn("user", take.first_text(entry, "query", "query_str"))]
    if replies := take_answer(entry, export):
        turns += by_model(replies, take.text(entry, "display_model"))
    turns[-1].raw = pruned(entry)
    return turns


def take_answer(entry: Fields, export: Export) -> list[Turn]:
    """Notes on progress, as reasoning, and then the answer. Empty if the entry has neither."""
    wholes, unknown = [take.text(entry, "answer")], []
    notes: list[str] = []
    sections: list[tuple[int, str]] = []
    in_workflow: list[str] = []
    citations, seen = _take_sources(entry, "sources", "web_results"), []
    for block in peek.objects(entry, "blocks"):
        if markdown := peek.object(block, "markdown_block"):
            text = _take_streamed(markdown, "answer")
            if section := _SECTION.fullmatch(peek.text(block, "intended_usage")):
                sections.append((int(section[1]), text))
            else:
                wholes.append(text)
        elif "web_result_block" in block:
            citations += _take_sources(peek.object(block, "web_result_block"), "web_results")
        elif "workflow_block" in block:
            for item in _workflow_items(block):
                payload = peek.object(item, "payload", "text_payload")
                is_answer = "answer" in (item.get("variant"), payload.get("variant"))
                (in_workflow if is_answer else notes).append(_take_streamed(payload, "text"))
                seen += _take_sources(peek.object(item, "payload", "sources_payload"), "sources")
        else:
            kind = next((key for key in block if key.endswith("_block")), "")
            unknown.append(take.unknown(block, kind, export))
    answer = _joined(wholes)
    in_sections = [text for _, text in sorted(set(sections)) if text]
    for other in ("\n\n".join(in_sections), _joined(in_workflow)):
        answer = _fuller(answer, other, entry)
    # Marks such as [1] count through the first list, so those of the workflow come after it.
    cited = {citation.url for citation in citations}
    citations += [citation for citation in seen if citation.url not in cited]
    turns = [Turn("assistant", thought, thought=True) for thought in [_joined(notes)] if thought]
    if (text := _joined([answer, *unknown])) or citations:
        turns.append(Turn("assistant", text, citations=citations))
    return turns


def _fuller(answer: str, other: str, entry: Fields) -> str:
    """Make one text of two forms of an answer. A wording that it lacks is left in `entry`."""
    wording, other_wording = _NOT_WORDING.sub("", answer), _NOT_WORDING.sub("", other)
    if answer and other_wording in wording:
        return answer
    if wording in other_wording:
        return other
    if len(wording) * 2 < len(other_wording):  # It is only a summary.
        return _joined([answer, other])
    entry["other_wording"] = _joined([peek.text(entry, "other_wording"), other])
    return answer


def _workflow_items(block: Fields) -> Iterator[Fields]:
    for step in peek.objects(peek.object(block, "workflow_block"), "steps"):
        yield from peek.objects(step, "items")


def _take_streamed(holder: Fields, key: str) -> str:
    """`chunks` repeats the text, and is all there is of one that was interrupted."""
    streamed = "".join(take.texts(holder, "chunks"))
    return take.text(holder, key) or streamed


def _joined(texts: list[str]) -> str:
    """Several blocks can hold the same text."""
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _take_sources(holder: Fields, *keys: str) -> list[Citation]:
    links = [Citation(url=url) for key in keys for url in take.texts(holder, key)]
    return links + [take.citation(source) for key in keys for source in peek.objects(holder, key)]
