"""Keeps running totals in Redis of what each account, and everyone, has stored.

A charge is set and released in the transaction that changes or removes its record.
"""

from typing import Any, cast

from redis import Redis

from pam_service.jobs.connection import reaching_redis

_EVERYONE = "pam:stored:all"
# Each key is a hash of sizes by id, with their sum under "total". The first is the account's.
# Release 0.1.0 gave that one a time to live, which PERSIST takes away.
_SCRIPT = """
local id, size, most = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
for number, key in ipairs(KEYS) do
  local function size_of(field) return tonumber(redis.call('HGET', key, field) or 0) end
  local growth = size - size_of(id)
  if number == 1 and most > 0 and growth > 0 and size_of('total') + growth > most then return 0 end
  if size > 0 then redis.call('HSET', key, id, ARGV[2]) else redis.call('HDEL', key, id) end
  local total = redis.call('HINCRBY', key, 'total', string.format('%d', growth))
  redis.call(total > 0 and 'PERSIST' or 'DEL', key)
end
return 1
"""


def charge(redis: Redis, account: str, id: str, size: int, most: int = 0) -> Any:
    """Set what a job or upload counts for, unless that would raise the total above `most`.

    The reply is whether it was set. An empty thing counts for a byte, so that a full account gets
    nothing more. `redis` may be a transaction.
    """
    return redis.eval(_SCRIPT, 2, f"pam:stored:{account}", _EVERYONE, id, max(size, 1), most)


def release(redis: Redis, account: str, id: str) -> None:
    redis.eval(_SCRIPT, 2, f"pam:stored:{account}", _EVERYONE, id, 0, 0)


@reaching_redis()
def stored_by_everyone(redis: Redis) -> int:
    return int(cast(bytes | None, redis.hget(_EVERYONE, "total")) or 0)
