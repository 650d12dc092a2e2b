"""Search: one query, for the command line and the Python API."""

import msgspec

from pam_core.browsing.listing import Listing
from pam_core.browsing.search import Search
from pam_core.operations import Task
from pam_schemas.contents import SearchResult
from pam_schemas.options import SearchOptions, SearchRequest


def run(task: Task[SearchOptions]) -> SearchResult:
    request = msgspec.convert(task.options, SearchRequest, from_attributes=True)
    return Search(Listing(task.bundle)).search(request)
