"""Keeps an issuer's keys up to date, without letting callers decide how often it is asked."""

import asyncio
from contextlib import suppress
from typing import Self

import structlog

from pam_service.api.oidc.discovery import IssuerFault, Published, discover

# However many tokens name unknown keys, fetches begin at least this far apart.
_PAUSE_SECONDS = 1.0
log = structlog.get_logger()


class KeyCache:
    """Enter it for the life of the application. While the issuer is away, the last keys stay."""

    def __init__(self, issuer_url: str, refresh_seconds: int) -> None:
        self.published = Published(issuer_url, [])
        self.fault: str | None = None  # of the last fetch
        self._issuer_url = issuer_url
        self._refresh_seconds = refresh_seconds
        self._wanted = asyncio.Event()
        self._next_fetch_ended = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._fetching = asyncio.create_task(self._keep_fetching())
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self._fetching.cancel()

    async def look_for_new_keys(self) -> None:
        """Waits for a fetch that begins after this call, so no published key is ever missed."""
        self._wanted.set()
        await self._next_fetch_ended.wait()

    async def _keep_fetching(self) -> None:
        while True:
            self._wanted.clear()
            ended, self._next_fetch_ended = self._next_fetch_ended, asyncio.Event()
            await self._fetch()
            ended.set()
            await asyncio.sleep(_PAUSE_SECONDS)
            with suppress(TimeoutError):  # no token tells that a key has been withdrawn
                async with asyncio.timeout(self._refresh_seconds - _PAUSE_SECONDS):
                    await self._wanted.wait()

    async def _fetch(self) -> None:
        before = self.fault
        try:
            self.published = await discover(self._issuer_url)
            self.fault = None if self.published.keys else "it publishes no usable signing key"
        except IssuerFault as error:
            self.fault = str(error)
        except Exception as error:  # the regular refresh must outlive it
            self.fault = type(error).__name__
        if self.fault and self.fault != before:
            log.warning("issuer unavailable", cause=self.fault)
        elif before and not self.fault:
            log.info("issuer is back")
