"""The other providers' exports. `count` is the number of conversations, each of ten exchanges."""

import csv
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from benchmarks.inputs.prose import EPOCH, Prose, moment, stamp, write_array

_EXCHANGES = 10
_CARD = (
    '<div class="outer-cell mdl-cell"><div class="mdl-grid"><div class="header-cell mdl-cell">'
    '<p class="mdl-typography--title">Gemini Apps<br></p></div>'
    '<div class="content-cell mdl-cell mdl-typography--body-1">Prompted\xa0{prompt}<br>'
    "{time:%b %d, %Y, %I:%M:%S\u202f%p} UTC<br>{reply}<br></div>"
    '<div class="content-cell mdl-cell mdl-typography--text-right"></div>'
    '<div class="content-cell mdl-cell mdl-typography--caption"><b>Products:</b><br>&emsp;Gemini '
    'Apps<br><b>Details:</b><br>&emsp;{url}: <a href="{url}">{url}</a><br></div></div></div>'
)


def _thread(prose: Prose, n: int) -> Iterator[tuple[str, str | None, str, str, int]]:
    """Id, parent, sender, text and time of each message."""
    parent = None
    for turn in range(2 * _EXCHANGES):
        node = prose.id()
        said = ("assistant", prose.reply()) if turn % 2 else ("human", prose.prompt())
        yield node, parent, *said, n * 3600 + turn
        parent = node


def grok(path: Path, count: int) -> None:
    prose = Prose()

    def conversation(n: int) -> dict[str, Any]:
        responses = [
            {
                "response": {
                    "_id": node,
                    "parent_response_id": parent,
                    "sender": sender,
                    "message": text,
                    "model": "grok-4",
                    "create_time": {"$date": {"$numberLong": str((EPOCH + time) * 1000)}},
                }
            }
            for node, parent, sender, text, time in _thread(prose, n)
        ]
        head = {"id": prose.id(), "title": prose.text(4, 4), "create_time": stamp(n * 3600)}
        return {"conversation": head, "responses": responses}

    tail = ', "projects": [], "tasks": [], "media_posts": []}'
    write_array(path, map(conversation, range(count)), head='{"conversations": ', tail=tail)


def _gemini_exchanges(count: int) -> Iterator[tuple[str, str, str, int]]:
    """Link, prompt, HTML reply and time; newest first, with all chats interleaved."""
    prose = Prose()

    def text(fewest: int, most: int) -> str:
        return escape(prose.text(fewest, most))

    for n in reversed(range(count * _EXCHANGES)):
        items = "".join(f"<li><strong>{text(1, 3)}</strong> {text(5, 20)}</li>" for _ in "abc")
        reply = f"<p>{text(30, 250)}</p><ul>{items}</ul><p>{text(10, 150)}</p>"
        yield f"https://gemini.google.com/app/{n % count:016x}", prose.prompt(), reply, n * 60


def gemini_json(path: Path, count: int) -> None:
    records = (
        {
            "header": "Gemini Apps",
            "title": f"Prompted {prompt}",
            "time": stamp(time),
            "products": ["Gemini Apps"],
            "details": [{"name": url, "url": url}],
            "safeHtmlItem": [{"html": reply}],
        }
        for url, prompt, reply, time in _gemini_exchanges(count)
    )
    write_array(path, records)


def gemini_html(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as out:
        out.write('<html><head><title>My Activity</title></head><body><div class="mdl-grid">')
        for url, prompt, reply, time in _gemini_exchanges(count):
            out.write(_CARD.format(url=url, prompt=escape(prompt), reply=reply, time=moment(time)))
        out.write("</div></body></html>")


def copilot(path: Path, count: int) -> None:
    prose = Prose()
    with path.open("w", encoding="utf-8-sig", newline="") as out:
        table = csv.writer(out)
        table.writerow(["Conversation", "Time", "Author", "Message"])
        for n in range(count):
            title = f"{prose.text(4, 4)} {n}"
            for exchange in reversed(range(_EXCHANGES)):
                time = stamp(n * 3600 + exchange).removesuffix("Z")
                table.writerow([title, time, "AI", prose.reply()])
                table.writerow([title, time, "Human", prose.prompt()])
