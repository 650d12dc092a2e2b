"""What each account has stored, as a running total in Redis, so that a check costs the same
however many jobs there are.

Each charge has an end. So one that nothing releases, as after a crash, does not count for ever.
"""

from datetime import datetime, timedelta
from typing import Any

from redis import Redis

from pam_service.jobs.records import now

# How long the charge for a job that has not ended lasts. Its ending renews it.
OPEN_JOB_TIME = timedelta(days=7)

# The keys are a hash of sizes by id, with their sum under "total", and the ids by their end.
_SCRIPT = """
local sizes, ends = KEYS[1], KEYS[2]
local id, size, ending, most, now = ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4]), ARGV[5]
local function size_of(field) return tonumber(redis.call('HGET', sizes, field) or 0) end
local function drop(field)
  redis.call('HINCRBY', sizes, 'total', string.format('%d', -size_of(field)))
  redis.call('HDEL', sizes, field)
  redis.call('ZREM', ends, field)
end

for _, ended in ipairs(redis.call('ZRANGEBYSCORE', ends, 0, now)) do drop(ended) end
local growth = size - size_of(id)
local fits = most == 0 or growth <= 0 or size_of('total') + growth <= most
if fits then drop(id) end
if fits and size > 0 then
  redis.call('HSET', sizes, id, ARGV[2])
  redis.call('HINCRBY', sizes, 'total', ARGV[2])
  redis.call('ZADD', ends, ending, id)
end
local last = redis.call('ZRANGE', ends, -1, -1, 'WITHSCORES')[2]
for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, string.format('%d', last or 0)) end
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


def _run(redis: Redis, account: str, id: str, size: int, until: datetime, most: int) -> Any:
    keys = f"pam:stored:{account}", f"pam:stored-until:{account}"
    values = id, size, _milliseconds(until), most, _milliseconds(now())
    return redis.eval(_SCRIPT, len(keys), *keys, *map(str, values))


def _milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)
