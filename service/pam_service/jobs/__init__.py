"""Jobs: their records in Redis, their queue and their encrypted files. Handlers use `Jobs`."""

from pam_service.jobs.callers import Caller
from pam_service.jobs.client import Jobs
from pam_service.jobs.errors import ServiceError

__all__ = ["Caller", "Jobs", "ServiceError"]
