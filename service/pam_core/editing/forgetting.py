"""Finds the memories that ChatGPT was asked to forget. A request names them in its own words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from pam_core.bundles.bundle import Bundle
from pam_core.documents.spooled import SpooledList
from pam_core.editing.life import life_of, note, tag_of
from pam_core.model import Json, is_bio
from pam_core.spec.instants import as_datetime

# The scope of ChatGPT's saved memories.
SAVED = "saved memories"
# A request in Japanese or Korean ends with its verb.
_VERB_LAST = r"(?:忘れて(?:ください)?|잊어 ?(?:주세요|줘))\W{0,3}$"
# The start of a request. Where a verb could also state a habit, it needs its "that".
_FORGET = re.compile(
    r"(?:please )?(?:forget\b(?!-)|(?:remove|delete) (?=(?:the )?memory(?: that| about|:))"
    r"|(?:the )?user (?:has )?(?:asked|requested)(?: me)? to forget\b"
    r"|(?:the )?user wants (?:me )?to forget that\b"
    r"|(?:olvidar?|esque[çc](?:a|er)|oublie[rz]?) que\b|dimentica che\b|vergeet dat\b"
    r"|(?:vergiss|zapomnij|забудь)\b(?![\w ]{0,12} (?:nicht|nie|niemals|keinen|не)\b)"
    rf"|请?忘[记掉](?=用户|关于)|(?=.{{1,300}}{_VERB_LAST}))",
    re.IGNORECASE,
)
_ALL_ABOUT = re.compile(
    r"\W*(?:everything|anything|(?:all|any)(?: the)? (?:information|details|memories))"
    r" (?:about|regarding|related to) (.+)",
    re.IGNORECASE,
)
_LEAD = re.compile(
    r"\W*(?:the (?:fact|information) |(?:the )?memory[: ])?(?:about )?", re.IGNORECASE
)
_MOVES_VERB = re.compile(r"\b(?:dass|vergeet dat) ", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=\w\w)[.;]\s+(?=[A-Z])|\n")
_ANOTHER_FACT = re.compile(
    r"[,;\n、，；]|\.\s|。.|\b(?:and|but|or|because|while|when|except|unless"
    r"|[yeiи]|et|und|en|oraz|pero|mas?|mais|aber|maar|ale|но|그리고)\b"
)
_WORD = re.compile(r"\w+[+#]*")
# Those languages join to other words what is filler: the subject, "is", and "the fact that".
_JOINED_FILLER = re.compile(
    r"ユーザー[はが]|사용자[는가]|(?:です|である|だ)?(?:(?:という)?こと[をは]|(?=。|$))"
    rf"|는 (?:것|사실)[을은]|{_VERB_LAST}"
)
_FILLER = re.compile(
    "the|an?|that|user|s|they|their|he|his|she|her|is|are|has|have|in|at"
    "|el|o|usu[aá]ri[oa]|l|utilisateur|utente|dass|der|de|(?:be)?nutzer(?:in)?|ist|hat|gebruiker"
    "|że|użytkownik|что|пользователь"
)
_MOST_COMPARED = 1000


class Request(NamedTuple):
    text: str
    at: datetime
    account: str


def telling_words(text: str) -> tuple[str, ...]:
    """Leave out what differs between "Likes tea." and "that they like tea"."""
    words = _WORD.findall(_JOINED_FILLER.sub("", text.casefold()))
    return tuple(word.removesuffix("s") for word in words if not _FILLER.fullmatch(word))


def parted(write: str) -> tuple[str, str]:
    """Part a call to `bio` into its fact and its request to forget. Either may be empty."""
    if _FORGET.match(write.lstrip()):
        return "", write
    # Further on, the verb alone may begin a title or an instruction.
    later = (end.end() for end in _SENTENCE_END.finditer(write))
    start = next((at for at in later if write.startswith("Forget that ", at)), len(write))
    return write[:start], write[start:]


def requests_in(bundle: Bundle) -> Iterator[Request]:
    """Read them from the chats, which an older export may hold for a newer one's memories."""

    def read(path: str) -> list[Request]:
        conversation = bundle.conversation(path)
        account = tag_of(conversation.provider.account_id)
        return [
            Request(text, as_datetime(message.created_at), account)
            for message in conversation.messages
            for call in message.tool_calls
            if is_bio(call.name)
            if isinstance(call.input, str) and (text := parted(call.input)[1])
        ]

    outlines = [each for each in bundle.outlines().items() if each[1].calls_bio]
    paths = [path for path, outline in outlines if outline.head["provider"]["name"] == "chatgpt"]
    for requests in bundle.map(read, "merging", paths):
        yield from requests


def note_forgotten(memories: SpooledList, requests: Iterable[Request]) -> None:
    """`requests` are read only if there is a saved memory. `settle` retracts what is noted here."""
    indexes = [i for i, data in enumerate(memories.encoded) if SAVED.encode() in data]
    requests = list(requests) if indexes else []
    saved = {index: memories[index] for index in indexes} if requests else {}
    words = {index: telling_words(memory["content"]) for index, memory in saved.items()}
    by_word: defaultdict[str, list[int]] = defaultdict(list)
    for index in saved:
        for word in set(words[index]):
            by_word[word].append(index)
    for request in requests:
        for text in _named_by(request.text):
            named = telling_words(about[1] if (about := _ALL_ABOUT.match(text)) else text)
            # German and Dutch move the verb to the end after "that".
            verb_first = named[-1:] + named[:-1] if _MOVES_VERB.search(request.text) else named
            rarest = min((by_word[word] for word in named), key=len, default=[])[:_MOST_COMPARED]
            known = [i for i in rarest if _could_be_meant(saved[i], request)]
            if about:
                found = [i for i in known if set(named) <= set(words[i])]
            elif not (found := [i for i in known if words[i] in (named, verb_first)]):
                # It may leave out details. But a second fact in the memory may still be true.
                longer = [i for i in known if words[i][: len(named)] == named]
                is_clear = len({words[i] for i in longer}) == 1
                found = [i for i in longer if not _ANOTHER_FACT.search(saved[i]["content"].strip())]
                found = found if is_clear else []
            for index in found if "redacted" not in named else ():
                forget(saved[index], request.at)
                memories[index] = saved[index]


def forget(memory: Json, at: datetime) -> None:
    note(memory, forgotten=max(at, life_of(memory).forgotten or at))


def _named_by(request: str) -> Iterator[str]:
    """A later sentence may say what is true now, unless it asks to forget too."""
    sentences = _SENTENCE_END.split(request)
    for text in dict.fromkeys(map(str.lstrip, [request, *sentences])):
        if asked := _FORGET.match(text):
            yield _LEAD.sub("", text[asked.end() :], count=1)


def _could_be_meant(memory: Json, request: Request) -> bool:
    accounts = {each.account for each in life_of(memory).sightings if each.scope == SAVED}
    is_own = request.account in accounts or "" in accounts or (accounts and not request.account)
    return bool(is_own) and as_datetime(memory["temporal"]["created_at"]) <= request.at
