"""Open WebUI: an array of chats, each with its tree of messages in `chat.history.messages`.

Older files lack the `chat` wrapper. An administrator's export holds everyone's chats.
"""

from collections.abc import Iterator

from pam_core.importer_kit import Chat, Export, FileKind, Importer, Record, Turn
from pam_core.importer_kit.fields import Fields, peek, pruned, take
from pam_core.importer_kit.importer import with_fields
from pam_core.importer_kit.secrets import without_credentials
from pam_core.importers.open_webui.messages import drop_profiles, take_file, versions_of
from pam_schemas.catalogue import Generation

BARE = Generation("open-webui-importer/2024.01", "Chats without the `chat` wrapper", "reports")
WRAPPED = Generation("open-webui-importer/2026.05", "Chats with tags and folders", "files")

# Sharing a chat stores a copy of it, under this prefix and the chat's id in place of an owner.
_SHARED_COPY = "shared-"


# A picture inside the flat list can push the history beyond the sample.
_SIGNS = ("history.messages", "history.currentId", "messages.childrenIds")
WRAPPED_CHATS = FileKind(with_fields(*(f"chat.{sign}" for sign in _SIGNS)), WRAPPED)
BARE_CHATS = FileKind(with_fields(*_SIGNS), BARE)


def _chat(record: Fields, export: Export) -> Iterator[Record]:
    if peek.text(record, "user_id").startswith(_SHARED_COPY):
        export.skip("conversations", "it is the shared copy of another conversation")
        return
    drop_profiles(record)
    body = peek.object(record, "chat") or record
    ids = [take.id(record, "id"), take.id(body, "id")]
    titles = [take.text(record, "title"), take.text(body, "title")]
    chat = Chat(
        id=ids[0] or ids[1],
        title=titles[0] or titles[1],
        created=take.time(record, "created_at") or take.time(body, "timestamp"),
        updated=take.time(record, "updated_at"),
        system_instruction=take.text(peek.object(body, "params"), "system")
        or take.text(body, "system"),
        archived=take.flag(record, "archived"),
        tags=_tags(record, body),
        account=take.id(record, "user_id"),
    )
    _add_messages(chat, body, export)
    # The chat lists its messages' files again, and others that were given to it as a whole.
    attached = {file.provider_id for turn in chat.turns() for file in turn.files or ()}
    files = [file for file in map(take_file, peek.objects(body, "files")) if file.data]
    chat.raw = pruned(without_credentials(record))
    yield chat
    for file in files:
        if not file.provider_id or file.provider_id not in attached:
            file.account = chat.account
            yield file


def _tags(record: Fields, body: Fields) -> list[str]:
    """Their spelling stays in raw metadata, since PAM's tags are lower-case ASCII."""
    plain = take.texts(dict(peek.object(record, "meta")), "tags") + take.texts(dict(body), "tags")
    return plain + [peek.text(tag, "name") for tag in peek.objects(body, "tags")]


def _add_messages(chat: Chat, body: Fields, export: Export) -> None:
    root = None
    if chat.system_instruction:
        root = chat.add(Turn("system", chat.system_instruction), time=chat.created)
    previous = root
    for message_id, message in _messages(body):
        is_linked = "parentId" in message
        parent = (take.id(message, "parentId") or root) if is_linked else previous
        message.pop("childrenIds", None)
        time = take.time(message, "timestamp")
        *others, turns = versions_of(message, export)
        for other in others:
            other[-1].raw = {"other_version_of": message_id} if message_id else None
            chat.add(*other, parent=parent, time=time)
        previous = chat.add(*turns, id=message_id, parent=parent, time=time)


def _messages(body: Fields) -> Iterator[tuple[str | None, Fields]]:
    """The tree, and whatever is only in `messages`, the flat list that repeats one branch."""
    history = peek.object(body, "history")
    mapping = peek.object(history, "messages")
    tree = {key: message for key in list(mapping) if (message := take.object(mapping, key))}
    texts = {peek.text(message, "content") for message in tree.values()}
    for key, message in tree.items():
        take.id(message, "id")
        yield key, message
    listed = set()
    for message in take.objects(history, "messages") + take.objects(body, "messages"):
        message_id = take.id(message, "id")
        if message_id is None:
            if peek.text(message, "content") not in texts:
                yield None, message
        elif message_id not in tree and message_id not in listed:
            listed.add(message_id)
            yield message_id, message


IMPORTER = Importer(
    provider="open-webui",
    name="Open WebUI",
    how_to_export=(
        "Open Settings, then Data Controls (Chats in older versions), choose Export Chats, "
        "and send the JSON file. If an administrator exported everyone's chats, pick one "
        "person with `account`."
    ),
    keeps=(
        "Conversations with every branch and every model's reply, edited replies in each "
        "wording, reasoning, tool calls and the files they gave, sources, tags, embedded "
        "pictures and the text read from uploaded documents."
    ),
    lacks="Memories, folder names, and files that stay on the server.",
    generations=[BARE, WRAPPED],
    kinds=(WRAPPED_CHATS, BARE_CHATS),
    read=lambda export: export.each(export.files(WRAPPED_CHATS, BARE_CHATS), _chat),
    holds_teams=True,
)
