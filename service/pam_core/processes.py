"""Shares work among forked helper processes, with the same outcome as doing it in this one.

The helpers only save time. Whatever one has not done, for any reason, the main process does itself.
"""

import copyreg
import gc
import io
import os
import pickle
import select
import signal
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, Generic, NoReturn, ParamSpec, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Owner = TypeVar("Owner")
Arguments = ParamSpec("Arguments")

# A smaller batch is not worth sending.
BATCH_BYTES = 1 << 20
# All helpers together hold no more input than this, so memory does not grow with their number.
_MOST_BYTES_SENT = 12 << 20
# What it takes to keep track of an item, however small it is.
_ITEM_BYTES = 256
_PATIENCE_SECONDS = 60
_PROTOCOL = pickle.HIGHEST_PROTOCOL

_Call = tuple[object, str, tuple[Any, ...], dict[str, Any]]
# The result for one item, and the calls that the main process is to make for it.
_Outcome = tuple[Any, list[_Call]]

# Both are filled only in a helper.
_shared_here: dict[int, object] = {}
_calls: list[_Call] = []


def in_main_process(
    method: Callable[Concatenate[Owner, Arguments], None],
) -> Callable[Concatenate[Owner, Arguments], None]:
    """Mark a method by which work counts or warns.

    If a helper calls it on a shared object, the main process makes the call in the item's turn.
    """

    @wraps(method)
    def call(self: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        if id(self) in _shared_here:
            _calls.append((self, method.__name__, args, kwargs))
        else:
            method(self, *args, **kwargs)

    return call


def map_in_order(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    processes: Callable[[], int],
    shared: Iterable[object] = (),
) -> Iterator[Result]:
    """Give what `work` makes of each item. `processes` is asked before each batch.

    Items and results are pickled, but any of the `shared` objects in them keeps its identity.
    `work` sees everything as it was at the fork. It may read files. What it changes is lost,
    unless it does so through a method that is marked `in_main_process`.
    """
    with closing(_Pool(work, shared)) as pool:
        for batch in _batches(items, size_of):
            # A helper starts no helpers of its own.
            wanted = 1 if _shared_here else processes()
            if wanted > 1 and pool.is_worth_sending(batch):
                yield from pool.send(batch, wanted)
            else:
                yield from pool.results()
                yield from map(work, _draining(batch.items))
        yield from pool.results()
        if batch.error:  # An earlier item may raise too, and its error comes first.
            raise batch.error


@contextmanager
def in_background(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start the work in a helper, and give a function that waits for its result."""
    with closing(_Pool[None, Result](lambda _: work(), ())) as pool:
        pool.start(_Batch(deque([None])))
        yield lambda: next(pool.results())


@dataclass(eq=False)
class _Batch(Generic[Item]):
    items: deque[Item]
    size: int = 0
    # Each is None unless a helper has done that item.
    outcomes: Iterator[_Outcome | None] | None = None
    # The last batch holds what was raised in place of a further item.
    error: Exception | None = None


def _batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[_Batch[Item]]:
    batch = _Batch[Item](deque())
    try:
        for item in items:
            batch.items.append(item)
            batch.size += size_of(item) + _ITEM_BYTES
            if batch.size >= BATCH_BYTES:
                yield batch
                batch = _Batch(deque())
    except Exception as error:
        batch.error = error
    yield batch


def _draining(items: deque[Item]) -> Iterator[Item]:
    while items:
        yield items.popleft()


class _Pool(Generic[Item, Result]):
    """A helper has one batch at a time, so neither side can block the other by writing."""

    def __init__(self, work: Callable[[Item], Result], shared: Iterable[object]) -> None:
        self._work = work
        self._to_share = shared
        self._has_failed = False
        self._pids: dict[socket.socket, int] = {}
        self._busy: dict[socket.socket, _Batch[Item]] = {}
        self._sent: deque[_Batch[Item]] = deque()

    def is_worth_sending(self, batch: _Batch[Item]) -> bool:
        smallest = 1 if self._pids else BATCH_BYTES
        return smallest <= batch.size <= _MOST_BYTES_SENT and not self._has_failed

    def send(self, batch: _Batch[Item], helpers: int) -> Iterator[Result]:
        """Send the batch once there is room for it, and give the results that have come."""
        while sum(sent.size for sent in self._sent) + batch.size > _MOST_BYTES_SENT:
            yield from self._oldest()
        while len(self._busy) >= helpers:
            self._receive()
        self.start(batch)
        while self._sent and self._sent[0] not in self._busy.values():
            yield from self._oldest()

    def start(self, batch: _Batch[Item]) -> None:
        self._sent.append(batch)
        try:
            helper = next(iter(self._pids.keys() - self._busy.keys()), None) or self._fork()
            self._send(helper, batch.items)
            self._busy[helper] = batch
        except (OSError, pickle.PicklingError):
            self._has_failed = True

    def results(self) -> Iterator[Result]:
        while self._sent:
            yield from self._oldest()

    def close(self) -> None:
        for helper in list(self._pids):
            self._stop(helper)

    def _oldest(self) -> Iterator[Result]:
        batch = self._sent.popleft()
        while batch in self._busy.values():
            self._receive()
        for item in _draining(batch.items):
            if (outcome := next(batch.outcomes) if batch.outcomes else None) is None:
                yield self._work(item)
                continue
            for owner, method, args, kwargs in outcome[1]:
                getattr(owner, method)(*args, **kwargs)
            yield outcome[0]

    def _receive(self) -> None:
        """Wait for any helper. If none answers in time, the one that began first is given up."""
        poll = select.poll()
        for helper in self._busy:
            poll.register(helper, select.POLLIN)
        ready = dict(poll.poll(_PATIENCE_SECONDS * 1000))
        helper = min(self._busy, key=lambda each: each.fileno() not in ready)
        batch = self._busy.pop(helper)
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            batch.outcomes = iter(self._load(helper)) if ready else None
        if batch.outcomes is None:
            self._has_failed = True
            self._stop(helper)

    @cached_property
    def _shared(self) -> dict[int, object]:
        # After a fork, an object has the same id in both processes.
        return {id(each): each for each in (self, *self._to_share)}

    @cached_property
    def _shared_types(self) -> set[type]:
        return set(map(type, self._shared.values()))

    def _send(self, end: socket.socket, value: object) -> None:
        shared, data = self._shared, io.BytesIO()

        def reduce(each: object) -> Any:
            return (id, (id(each),)) if id(each) in shared else each.__reduce_ex__(_PROTOCOL)

        # Unlike `persistent_id` and `reducer_override`, the table is asked only for its types.
        pickler = pickle.Pickler(data, _PROTOCOL)
        pickler.dispatch_table = copyreg.dispatch_table | dict.fromkeys(self._shared_types, reduce)
        pickler.dump(value)
        end.sendall(data.getbuffer())

    def _load(self, end: socket.socket) -> Any:
        shared = self._shared

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                found = super().find_class(module, name)
                return shared.__getitem__ if found is id else found

        with end.makefile("rb") as stream:
            return Unpickler(stream).load()

    def _fork(self) -> socket.socket:
        shared, (ours, theirs) = self._shared, socket.socketpair()
        with theirs:
            for end in (ours, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * BATCH_BYTES)
            try:
                pid = os.fork()
            except OSError:
                ours.close()
                raise
            if pid == 0:
                _shared_here.update(shared)
                self._serve(theirs, inherited=[ours, *self._pids])
        ours.settimeout(_PATIENCE_SECONDS)
        self._pids[ours] = pid
        return ours

    def _stop(self, helper: socket.socket) -> None:
        helper.close()
        # A host that ignores SIGCHLD has no children to wait for.
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(pid := self._pids.pop(helper), signal.SIGKILL)
            os.waitpid(pid, 0)

    def _serve(self, parent: socket.socket, inherited: list[socket.socket]) -> NoReturn:
        """Work until the parent closes its end or dies. None of its cleaning up may run here."""
        try:
            gc.freeze()
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            for end in inherited:
                end.close()
            while True:
                self._send(parent, list(map(self._attempt, _draining(self._load(parent)))))
        finally:
            os._exit(0)

    def _attempt(self, item: Item) -> _Outcome | None:
        _calls.clear()
        with suppress(Exception):  # The main process meets it again, in the item's turn.
            return self._work(item), _calls.copy()
        return None
