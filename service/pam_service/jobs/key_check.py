"""Keeps a process with the wrong encryption key or storage from storing files or taking jobs."""

from redis import Redis

from pam_service.jobs.connection import reaching_redis, texts
from pam_service.jobs.errors import StorageUnavailable, WrongKey
from pam_service.jobs.queue import QUEUE_NAMES
from pam_service.jobs.record_store import JOB_EXPIRY, UPLOAD_EXPIRY, stage_key
from pam_service.jobs.storage import Storage
from pam_service.jobs.storage.keys import KEY_ID_BYTES

# The id of the key that the running processes write with, followed by where they write. It lapses
# when they have all stopped.
_KEY_IN_USE = "pam:key-in-use"
# Queued jobs come first, since a worker that lacks their key would make them fail.
_LISTS = (*(stage_key(queue, "queued") for queue in QUEUE_NAMES), JOB_EXPIRY, UPLOAD_EXPIRY)


@reaching_redis()
def require_key(redis: Redis, storage: Storage, lease_seconds: int) -> None:
    """A process must agree with the others or, if it is the first, open the newest file."""
    if in_use := redis.get(_KEY_IN_USE):
        if in_use[KEY_ID_BYTES:] != storage.place:
            raise StorageUnavailable("the other processes on this Redis use another")
        if in_use[:KEY_ID_BYTES] not in storage.keyring:
            raise WrongKey
    elif not _opens_newest_file(redis, storage):
        raise WrongKey
    redis.set(_KEY_IN_USE, storage.keyring.current_id + storage.place, ex=lease_seconds)


def _opens_newest_file(redis: Redis, storage: Storage) -> bool:
    for id in (id for key in _LISTS for id in reversed(texts(redis.zrange(key, -10, -1)))):
        if (has_key := storage.has_key_for(id, storage.listing(id).get(id, []))) is not None:
            return has_key
    return True
