"""The MCP server's tools, called in process."""

import json

from pam_core.inference.answers import Proposal
from pam_core.runtime import DEFAULT_RUNTIME
from pam_schemas.options import InputOptions, SearchRequest
from pam_service.mcp.session import Session


class Server:
    """A server that has started. A refusal is raised as the `PamError` that it is."""

    def __init__(self, *sources, save=None, **options):
        self.session = Session(sources, InputOptions(**options), DEFAULT_RUNTIME, save)
        self.told = []
        self.session.load(self.told.append)
        self.session.indexed.result()

    def call(self, tool, *arguments):
        with self.session.history() as history:
            return getattr(history, tool)(*arguments)

    def memories(self):
        """Each memory's quotes, by its content."""
        return {
            m["content"]: m["evidence"] for m in self.call("memories", (), 100, None)["memories"]
        }

    def chats(self):
        return sorted(chat["id"] for chat in self.call("conversations", 100, None)["conversations"])

    def search(self, query, offset=0):
        request = SearchRequest(query=query, by="chat", offset=offset)
        return self.call("search", self.session.indexed.result(), request)

    def pages(self, own):
        while own:
            yield (page := self.call("fetch", own))
            own = page["metadata"]["next"]

    def remember(self, content, quote, replaces=(), said_now=False):
        proposal = Proposal("fact", content, quote, tuple(replaces))
        with self.session.history() as history:
            return self.session.remember(history, proposal, said_now)

    def forget(self, own):
        with self.session.history():
            return self.session.forget(own)

    def everything(self, *queries):
        """All that the tools give, as one text."""
        memories, chats = (
            self.call("memories", (), 100, None),
            self.call("conversations", 100, None),
        )
        listed = memories["memories"] + chats["conversations"]
        pages = [page for each in listed for page in self.pages(each["id"])]
        answers = [memories, chats, pages, self.call("digest", 1), *map(self.search, queries)]
        return json.dumps(answers, ensure_ascii=False)
