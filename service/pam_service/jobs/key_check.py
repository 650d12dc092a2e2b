"""Keeps a process with the wrong encryption key from storing files or taking jobs."""

from redis import Redis

from pam_service.jobs.connection import reaching_redis, texts
from pam_service.jobs.errors import UnknownKey, UnreadableStoredFile, WrongKey
from pam_service.jobs.queue import QUEUE_NAMES
from pam_service.jobs.record_store import JOB_EXPIRY, UPLOAD_EXPIRY, stage_key
from pam_service.jobs.storage import Storage

# The id of the key that the running processes write with. It lapses when they have all stopped.
_KEY_IN_USE = "pam:key-in-use"
_LISTS = (JOB_EXPIRY, UPLOAD_EXPIRY, *(stage_key(queue, "queued") for queue in QUEUE_NAMES))


@reaching_redis()
def require_key(redis: Redis, storage: Storage, lease_seconds: int) -> None:
    """A process needs the key of the others or, if it is the first, that of the newest files."""
    in_use = redis.get(_KEY_IN_USE)
    if not (in_use in storage.keyring if in_use else _opens_newest_files(redis, storage)):
        raise WrongKey
    redis.set(_KEY_IN_USE, storage.keyring.current_id, ex=lease_seconds)


def _opens_newest_files(redis: Redis, storage: Storage) -> bool:
    lacks_a_key = False
    for id in (id for key in _LISTS for id in texts(redis.zrange(key, -10, -1))):
        for file in storage.listing(id).get(id, [])[:1]:
            try:
                storage.open(id, file).close()
                return True
            except UnreadableStoredFile as error:  # a file may also be half-written or gone
                lacks_a_key |= isinstance(error, UnknownKey)
    return not lacks_a_key
