"""Code blocks, each closed, and in no language that a viewer would run."""

import re

_LANGUAGE = re.compile(r"([\w#+-]++)[\w#+.:/-]*+(?: |$)")
# Obsidian or a common plug-in runs these, shows them as Markdown or HTML, or fetches for them.
_RUN = re.compile(
    r"(?:dataview|datacore|meta-bind|js-engine|templater|plantuml|puml|kroki|vega|excalidraw"
    r"|run-|ad-|col-|link-|html-|embed-).*"
    r"|query|base|tasks|todoist|button|tracker|chart|chartsview|leaflet|mapview|map|dot|d2|tikz"
    r"|embed|cardlink|iframe|gate|custom-frames|gist|rss|timeline|markmap|col|columns|tabs|jsx:.*"
    r"|media|video|audio-player|youtube|gallery|img-gallery|jupyter|req|wavedrom|handlebars",
    re.IGNORECASE,
)
# A diagram can hold pictures, HTML and styles. One that has none of their signs is drawn.
_MAY_LOAD = re.compile(r"//|\\|<(?!br ?/?>)[a-z]|url|im(?:g|age|port)|[@%]\{|[&#]\w+;", re.I)


def code_block(fence: str, info: str, lines: list[str]) -> list[str]:
    """Put the lines between fences that none of them can close."""
    mark = fence[0]
    for line in lines:
        if fence in line and (rest := line.lstrip(" \t")).startswith(fence):
            fence = mark * (len(rest) - len(rest.lstrip(mark)) + 1)
    if info and not is_shown(info, "\n".join(lines)):
        info = f"text {info}"
    # With a bar, the line could be the head of a table.
    return [fence + info.replace("|", "&#124;"), *lines, fence]


def is_shown(info: str, code: str) -> bool:
    if not (language := _LANGUAGE.match(info)):
        return False
    if language[1].lower() == "mermaid":
        return not _MAY_LOAD.search(code)
    return not (_RUN.fullmatch(language[1]) or _RUN.fullmatch(language[0]))
