"""Whose records these are. A PAM store has one owner, and a team's export has many."""

from collections import Counter, defaultdict
from typing import TypeVar

from pam_core.conversion.privacy import without_accounts
from pam_core.conversion.selection import Assignment
from pam_core.errors import OwnerAmbiguous
from pam_core.ids import derived_id
from pam_schemas.options import ConvertOptions

Value = TypeVar("Value")

_MOST_LISTED = 50


class Accounts:
    def __init__(self, options: ConvertOptions) -> None:
        self.strips_ids = options.strip_ids
        self._owner_id = options.owner_id
        # Several, for an upload that mixes the team exports of several providers.
        self._chosen = set(options.account.split(",")) if options.account else set()
        self._named: defaultdict[str, list[str]] = defaultdict(list)
        self._owners: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._teams: set[str] = set()
        self._known: set[str] = set()

    def name(self, assignment: Assignment, account: str) -> None:
        """Note an id from an account file, which need not own anything."""
        self._named[assignment.platform].append(account)
        self._known.add(account)

    def admits(self, assignment: Assignment, account: str | None) -> bool:
        """Whether a record of this account belongs in the bundle."""
        if account is None:
            # In a team's export, a record without an owner may be anyone's.
            people = (
                {*self._owners[assignment.platform], *self._named[assignment.platform]}
                if self._chosen
                else ()
            )
            return not (assignment.importer.holds_teams and len(people) > 1)
        self._known.add(account)
        owners = self._owners[assignment.platform]
        owners[account] += 1
        if not assignment.importer.holds_teams:
            return True
        self._teams.add(assignment.platform)
        # With no choice made, the job will fail; reading on only finds the accounts to offer.
        return account in self._chosen if self._chosen else len(owners) == 1

    def require_one_owner(self) -> None:
        teams = [self._owners[platform] for platform in sorted(self._teams)]
        if self._chosen and teams and all(self._chosen.isdisjoint(team) for team in teams):
            raise _ambiguous("No record belongs to that account", sum(teams, Counter()))
        for team in teams:
            if len(team) > 1 and not self._chosen:
                raise _ambiguous(f"The export holds the data of {len(team):,} people", team)

    def account_id(self, platform: str, account: str | None) -> str | None:
        """The id to write beside a record."""
        return None if self.strips_ids else account or self._sole_account(platform)

    def owner_id(self, content_key: str) -> str:
        if self._owner_id:
            return self._owner_id
        platforms = sorted({*self._owners, *self._named})
        account = next(filter(None, map(self._sole_account, platforms)), None)
        if account and not self.strips_ids:
            return account
        return derived_id("owner", account or content_key)

    def stripped(self, value: Value) -> Value:
        """A path or provider metadata, without account ids if the options say so."""
        return without_accounts(value, self._known) if self.strips_ids else value

    def _sole_account(self, platform: str) -> str | None:
        accounts = {*self._owners[platform]} or {*self._named[platform]}
        accounts = accounts & self._chosen or accounts
        return next(iter(accounts)) if len(accounts) == 1 else None


def _ambiguous(problem: str, team: Counter[str]) -> OwnerAmbiguous:
    listed = ", ".join(
        f"{account[:100]!r} ({count:,} records)"
        for account, count in team.most_common(_MOST_LISTED)
    )
    return OwnerAmbiguous(f"{problem}. Pick one with `account`: {listed}.", dict(team))
