"""Keeps running totals in Redis of what each account, and everyone, has stored.

Each charge has an end, so one that nothing releases does not count for ever.
"""

from datetime import datetime, timedelta
from typing import Any, cast

from redis import Redis

from pam_service.jobs.connection import reaching_redis
from pam_service.jobs.records import now

# How long the charge for a job that has not ended lasts. Its ending renews it.
OPEN_JOB_TIME = timedelta(days=7)
_EVERYONE = "all"

# Two keys are the account's, and two everyone's. The first of each pair is a hash of sizes by id,
# with their sum under "total". The second holds the ids by their end.
_SCRIPT = """
local id, size, ending, most, now = ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4]), ARGV[5]
local fits
for pair = 1, #KEYS, 2 do
  local sizes, ends = KEYS[pair], KEYS[pair + 1]
  local function size_of(field) return tonumber(redis.call('HGET', sizes, field) or 0) end
  local function drop(field)
    redis.call('HINCRBY', sizes, 'total', string.format('%d', -size_of(field)))
    redis.call('HDEL', sizes, field)
    redis.call('ZREM', ends, field)
  end

  for _, ended in ipairs(redis.call('ZRANGEBYSCORE', ends, 0, now)) do drop(ended) end
  local growth = size - size_of(id)
  if pair == 1 then fits = most == 0 or growth <= 0 or size_of('total') + growth <= most end
  if fits then drop(id) end
  if fits and size > 0 then
    redis.call('HSET', sizes, id, ARGV[2])
    redis.call('HINCRBY', sizes, 'total', ARGV[2])
    redis.call('ZADD', ends, ending, id)
  end
  local last = redis.call('ZRANGE', ends, -1, -1, 'WITHSCORES')[2]
  for key = pair, pair + 1 do redis.call('PEXPIREAT', KEYS[key], string.format('%d', last or 0)) end
end
return fits and 1 or 0
"""


def charge(redis: Redis, account: str, id: str, size: int, until: datetime, most: int = 0) -> Any:
    """Set what a job or upload counts for, unless that would raise the total above `most`.

    The reply is whether it was set. An empty thing counts for a byte, so that a full account gets
    nothing more. `redis` may be a transaction.
    """
    return _run(redis, account, id, max(size, 1), until, most)


def release(redis: Redis, account: str, id: str) -> None:
    _run(redis, account, id, 0, now(), 0)


@reaching_redis()
def stored_by_everyone(redis: Redis) -> int:
    return int(cast(bytes | None, redis.hget(f"pam:stored:{_EVERYONE}", "total")) or 0)


def _run(redis: Redis, account: str, id: str, size: int, until: datetime, most: int) -> Any:
    keys = [f"pam:{key}:{of}" for of in (account, _EVERYONE) for key in ("stored", "stored-until")]
    values = id, size, _milliseconds(until), most, _milliseconds(now())
    return redis.eval(_SCRIPT, len(keys), *keys, *map(str, values))


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
