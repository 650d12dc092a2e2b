"""Microsoft Copilot: CSV files from the privacy dashboard, and pages from Microsoft Graph."""

from collections.abc import Iterator

from pam_core.importer_kit import Chat, Export, FileKind, Importer
from pam_core.importers.copilot import activity, graph
from pam_schemas.catalogue import Generation

CUT_REPLIES = Generation(
    "copilot-importer/2025.05", "Activity history CSV with replies cut at 100 characters", "files"
)
APPS = Generation(
    "copilot-importer/2026.02", "CSV files of Copilot Chat, Microsoft 365 and Windows", "reports"
)
GRAPH = Generation("copilot-importer/2026.05", "Interaction pages of Microsoft Graph", "reports")
WHOLE_REPLIES = Generation(
    "copilot-importer/2026.07", "Activity history CSV with whole replies", "files"
)

CUT_HISTORY = FileKind(activity.has_cut_replies, CUT_REPLIES)
HISTORY = FileKind(activity.HISTORY.matches, WHOLE_REPLIES)
CHAT_ACTIVITY = FileKind(activity.CHAT_ACTIVITY.matches, APPS)
WINDOWS_APPS = FileKind(activity.WINDOWS_APPS.matches, APPS)
INCOMPLETE = FileKind(lambda sample: bool(activity.missing_column(sample)))
PAGE = FileKind(graph.is_page, GRAPH)


def read(export: Export) -> Iterator[Chat]:
    for member in export.files(CUT_HISTORY, HISTORY):
        yield from activity.read_history(export, member)
    for member in export.files(CHAT_ACTIVITY):
        yield from activity.read_chat_activity(export, member)
    for member in export.files(WINDOWS_APPS):
        yield from activity.read_windows_apps(export, member)
    for member in export.files(INCOMPLETE):
        activity.refuse_incomplete(export, member)
    yield from graph.read_pages(export, export.files(PAGE))


IMPORTER = Importer(
    provider="copilot",
    name="Microsoft Copilot",
    how_to_export=(
        "Sign in at account.microsoft.com/privacy, open Copilot, and export your activity "
        "history. Send the CSV files together. For a work or school account, ask your "
        "administrator for the JSON pages of Microsoft Graph's getAllEnterpriseInteractions."
    ),
    keeps="Every prompt and reply, with its time, its chat's title and the sources it cites.",
    lacks=(
        "Memories, uploaded files and generated pictures. Exports made in 2025 cut each reply "
        "after 100 characters, and Windows apps export prompts only. The main file does not "
        "name its time zone, so its times are taken as UTC."
    ),
    generations=[CUT_REPLIES, APPS, GRAPH, WHOLE_REPLIES],
    kinds=(CUT_HISTORY, HISTORY, CHAT_ACTIVITY, WINDOWS_APPS, INCOMPLETE, PAGE),
    read=read,
    holds_teams=True,
)
