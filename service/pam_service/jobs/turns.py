"""Shares places and time among callers, so that none waits behind another's backlog."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

_MOST_WAITING_OF_ONE_CALLER = 64
_MOST_WAITING = 256
_PAUSE_FACTOR = 3
_NEGLIGIBLE_SECONDS = 0.001


class Turns:
    """One caller gets a quarter of the places at most. When all are taken, callers take turns."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._share = max(1, places // 4)
        self._held: Counter[str] = Counter()
        # The caller whose turn is next comes first.
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    def is_crowded_for(self, account: str) -> bool:
        """A full backlog turns away only those who have a request in it already."""
        own = len(self._waiting.get(account, ()))
        return own > 0 and (
            own >= _MOST_WAITING_OF_ONE_CALLER
            or sum(map(len, self._waiting.values())) >= _MOST_WAITING
        )

    @asynccontextmanager
    async def held(self, account: str, seconds: float | None = None) -> AsyncIterator[None]:
        """After `seconds`, the block runs without a place."""
        has_place = await self.take(account, seconds)
        try:
            yield
        finally:
            if has_place:
                self.give_back(account)

    async def take(self, account: str, seconds: float | None = None) -> bool:
        """Wait for a place. Give False if none came free in time."""
        if self._has_place_for(account):
            self._assign(account)
            return True
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(account, deque()).append(turn)
        try:
            await asyncio.wait([turn], timeout=seconds)
        except asyncio.CancelledError:
            if turn.done():
                self.give_back(account)
            raise
        finally:
            if not turn.done():
                self._waiting[account].remove(turn)
                if not self._waiting[account]:
                    del self._waiting[account]
        return turn.done()

    def give_back(self, account: str) -> None:
        self._free += 1
        self._held[account] -= 1
        if not self._held[account]:
            del self._held[account]
        if account in self._waiting:  # it has just had its turn
            self._waiting[account] = self._waiting.pop(account)
        if (following := next(filter(self._has_place_for, self._waiting), None)) is not None:
            line = self._waiting.pop(following)
            line.popleft().set_result(None)
            self._assign(following)
            if line:
                self._waiting[following] = line

    def _has_place_for(self, account: str) -> bool:
        return self._free > 0 and self._held[account] < self._share

    def _assign(self, account: str) -> None:
        self._free -= 1
        self._held[account] += 1


class Pacing:
    """Holds a caller to a quarter of the event loop, for work that cannot leave the API."""

    def __init__(self) -> None:
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def run(self, account: str, work: Callable[[], None]) -> None:
        """The caller's next piece of work waits until others have had their time."""
        async with self._turns.setdefault(account, asyncio.Lock()):
            started = time.perf_counter()
            try:
                work()
            finally:
                if (seconds := time.perf_counter() - started) > _NEGLIGIBLE_SECONDS:
                    await asyncio.sleep(seconds * _PAUSE_FACTOR)
