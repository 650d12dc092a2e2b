"""Makes Gemini's activity log, in JSON and in HTML."""

from html import escape

FOLDER = "Takeout/My Activity/Gemini Apps/"
DATE = "Aug 3, 2026, 9:10:00\u202fAM CEST"


def chat_link(chat):
    return f"https://gemini.google.com/app/{chat * 16}"


def record(title, *replies, time="2026-08-03T07:10:00.123Z", chats="a", **fields):
    """`chats` has one letter for each chat that the record belongs to."""
    return {
        "header": "Gemini Apps",
        "title": title,
        "time": time,
        "products": ["Gemini Apps"],
        "details": [{"name": chat_link(chat), "url": chat_link(chat)} for chat in chats],
        "safeHtmlItem": [{"html": f"<p>{reply}</p>\n"} for reply in replies],
    } | fields


def card(title, reply="", *, date=DATE, notes=(), chats="a", product="Gemini Apps", preview=""):
    lines = [escape(title), *notes, date, f"<p>{reply}</p>\n" if reply else ""]
    links = "".join(f'&emsp;<a href="{chat_link(c)}">{chat_link(c)}</a><br>' for c in chats)
    return (
        '<div class="outer-cell mdl-cell"><div class="mdl-grid"><div class="header-cell mdl-cell">'
        f'<p class="mdl-typography--title">{product}<br></p></div>'
        f'<div class="content-cell mdl-typography--body-1">{"<br>".join(lines)}<br></div>'
        f'<div class="content-cell mdl-typography--body-1 mdl-typography--text-right">{preview}'
        '</div><div class="content-cell mdl-typography--caption">'
        f"<b>Products:</b><br>&emsp;{product}<br><b>Details:</b><br>{links}</div></div></div>"
    )


def page(*cards, style=""):
    head = f"<html><head><style>.outer-cell {{}}{style}</style></head>"
    return f'{head}<body><div class="mdl-grid">{"".join(cards)}</div></body></html>'
