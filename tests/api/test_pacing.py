"""Work that stays on the event loop is shared among callers."""

import asyncio
import time

from pam_service.jobs.turns import Pacing


def test_another_caller_comes_between_two_costly_pieces_of_work():
    pacing, order = Pacing(), []

    def work(caller):
        time.sleep(0.005)
        order.append(caller)

    async def all_at_once():
        await asyncio.gather(*(pacing.run(name, lambda name=name: work(name)) for name in "aaab"))

    asyncio.run(all_at_once())
    assert order == list("abaa")
