"""Chooses a worker's next ticket. Callers take turns, and each caller's tickets stay in order."""

from pam_core.dispatch.operation import QueueName
from pam_service.jobs.connection import reaching_redis
from pam_service.jobs.queue import job_id_in
from pam_service.jobs.record_store import JobRecords


class Rotation:
    """Each worker has its own, so a job waits for one job of each other caller on it at most."""

    def __init__(self, queue: QueueName, records: JobRecords) -> None:
        self._queue = queue
        self._records = records
        # The accounts that had tickets waiting at the last choice, the next one first.
        self._line: list[str | None] = []
        self.last_served: str | None = None

    @reaching_redis()
    def take(self) -> str | None:
        """Removes a ticket from the queue and gives its id; None if the queue is empty."""
        tickets = self._records.tickets
        while first_tickets := self._first_ticket_of_each(tickets.in_queue(self._queue)):
            line = dict.fromkeys([*self._line, *first_tickets])
            waiting = [account for account in line if account in first_tickets]
            # Those who came while the last job ran go before its caller.
            waiting.sort(key=lambda account: account == self.last_served)
            if tickets.take(self._queue, ticket_id := first_tickets[waiting[0]]):
                self._line = waiting[1:]
                return ticket_id
        return None

    def _first_ticket_of_each(self, ticket_ids: list[str]) -> dict[str | None, str]:
        """Tickets whose jobs are gone count as one caller's."""
        records = self._records.get_many(list(map(job_id_in, ticket_ids)))
        accounts = {record.id: record.account for record in records}
        first: dict[str | None, str] = {}
        for ticket_id in ticket_ids:
            first.setdefault(accounts.get(job_id_in(ticket_id)), ticket_id)
        return first
