"""Whose records these are. A PAM store has one owner, and a team's export has many."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pam_core.editing.account_ids import without_accounts
from pam_core.errors import OwnerAmbiguous
from pam_core.importer_kit import Export
from pam_core.importer_kit.fields import peek, take
from pam_core.importer_kit.log import ConversionLog
from pam_core.importer_kit.warnings import ACCOUNT_UNKNOWN, ACCOUNTS_MIXED
from pam_core.operations.convert.selection import Assignment
from pam_core.reporting.rules import encodable
from pam_core.sources import Source
from pam_core.spec.ids import derived_id
from pam_schemas.options import ConvertOptions

Value = TypeVar("Value")
# Each record of a team's list of users, after its ids.
_Users = Iterator[tuple[list[str], dict[str, Any]]]

_ADDRESS_KEYS = ("email_address", "email")
_NAME_KEYS = ("full_name", *_ADDRESS_KEYS)
_ID_KEYS = ("uuid", "id")


class Accounts:
    def __init__(self, options: ConvertOptions) -> None:
        self._strips_ids = options.strip_ids
        self._owner_id = options.owner_id
        # Several, for an upload that mixes the team exports of several providers.
        self._given = list(map(str.strip, options.account.split(","))) if options.account else []
        self._chosen = set(self._given)
        self._ids_by_address: defaultdict[str, set[str]] = defaultdict(set)
        # By platform: all who are named, and how many records each owns.
        self._known: defaultdict[str, set[str]] = defaultdict(set)
        self._owners: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._teams: set[str] = set()
        self._all: set[str] = set()

    def narrowed_to(self, account: str) -> "Accounts":
        """Make one that admits only this account, and still strips everyone's ids."""
        one = Accounts(ConvertOptions(strip_ids=self._strips_ids))
        one._chosen, one._all = {account}, self._all
        return one

    def choose_by_address(self, assignment: Assignment, source: Source) -> None:
        """An e-mail address in `account` stands for its person in the export's list of users."""
        addresses = {chosen.casefold() for chosen in self._chosen if "@" in chosen}
        for ids, user in _listed_users([assignment], source) if addresses else ():
            known_by = {peek.text(user, key).strip().casefold() for key in _ADDRESS_KEYS}
            for address in addresses & known_by:
                self._ids_by_address[address].update(ids)
                self._chosen.update(ids)

    def name(self, assignment: Assignment, account: str) -> None:
        """Note an id, which need not own anything."""
        self._known[assignment.platform].add(account)
        self._all.add(account)

    def admits(self, assignment: Assignment, account: str | None) -> bool:
        """Count a record of this account, and tell whether it belongs in the bundle."""
        if account is None:
            # In a team's export, a record without an owner may be anyone's.
            is_team = len(self._known[assignment.platform]) > 1 or _lacks_its_users(assignment)
            return not (self._chosen and assignment.importer.holds_teams and is_team)
        self.name(assignment, account)
        owners = self._owners[assignment.platform]
        owners[account] += 1
        if not assignment.importer.holds_teams:
            return True
        self._teams.add(assignment.platform)
        # With no choice made, the job will fail; reading on only finds the accounts to offer.
        return account in self._chosen if self._chosen else len(owners) == 1

    def may_admit(self, assignment: Assignment, account: str | None) -> bool:
        """Tell, without recording anything, whether `admits` could take the account."""
        return not (account and self._chosen and assignment.importer.holds_teams) or (
            account in self._chosen
        )

    def require_one_owner(self, assignments: Sequence[Assignment], source: Source) -> None:
        teams = [self._owners[platform] for platform in sorted(self._teams)]
        if self._chosen and teams and all(self._chosen.isdisjoint(team) for team in teams):
            problem, everyone = "No record belongs to that account", sum(teams, Counter[str]())
            raise _ambiguous(problem, everyone, names_in(assignments, source))
        for team in teams:
            if len(team) > 1 and not self._chosen:
                problem = f"The export holds the data of {len(team):,} people"
                raise _ambiguous(problem, team, names_in(assignments, source))
            for ids in self._ids_by_address.values():  # a leaver's address may go to a newcomer
                if len(holders := Counter({id: team[id] for id in team if id in ids})) > 1:
                    problem = f"That address belongs to {len(holders):,} accounts"
                    raise _ambiguous(problem, holders, names_in(assignments, source))
            for account in sorted(self._chosen.intersection(team)):
                source.runtime.on_account(account)

    def warn_if_several(self, assignments: Sequence[Assignment], log: ConversionLog) -> None:
        # A team's list of users also names people of whom nothing was taken.
        of_teams = {each.platform for each in assignments if each.importer.holds_teams}
        for platform, accounts in sorted(self.by_platform().items()):
            if platform in of_teams:
                accounts &= self._chosen.intersection(self._owners[platform])
            if len(accounts) > 1:
                message = f"The bundle holds the data of {len(accounts):,} {platform} accounts."
                log.warn(None, ACCOUNTS_MIXED, message)

    def unmatched(self) -> set[int]:
        """The positions, from 1, of the values of `account` that name nobody here."""
        return {
            position
            for position, value in enumerate(self._given, 1)
            if value and value not in self._all and value.casefold() not in self._ids_by_address
        }

    def account_id(self, platform: str, account: str | None) -> str | None:
        """The id to write beside a record."""
        return None if self._strips_ids else account or self._sole_account(platform)

    def owner_id(self, content_key: str) -> str:
        if self._owner_id:
            return self._owner_id
        account = next(filter(None, map(self._sole_account, sorted(self._known))), None)
        if account and not self._strips_ids:
            return account
        return derived_id("owner", account or content_key)

    @property
    def to_strip(self) -> frozenset[str] | None:
        return frozenset(self._all) if self._strips_ids else None

    def stripped(self, value: Value) -> Value:
        """A path or provider metadata, without account ids if the options say so."""
        return without_accounts(value, self._all) if self._strips_ids else value

    def by_platform(self) -> dict[str, set[str]]:
        """The accounts that the records belong to, as far as the export tells."""
        return {platform: self._accounts_on(platform) for platform in list(self._known)}

    def _accounts_on(self, platform: str) -> set[str]:
        accounts = set(self._owners[platform] or self._known[platform])
        return accounts & self._chosen or accounts

    def _sole_account(self, platform: str) -> str | None:
        accounts = self._accounts_on(platform)
        return next(iter(accounts)) if len(accounts) == 1 else None


def warn_of_unknown_accounts(of_exports: Sequence[Accounts], log: ConversionLog) -> None:
    """Name each value by its position, since it may be an e-mail address."""
    unmatched = [accounts.unmatched() for accounts in of_exports]
    for position in sorted(set.intersection(*unmatched)) if unmatched else ():
        message = f"Value {position} of `account` names nobody in the upload."
        log.warn(None, ACCOUNT_UNKNOWN, message)


def _lacks_its_users(assignment: Assignment) -> bool:
    """Without the list of users, nothing tells in time whether the export is a team's."""
    lists = [kind for kind in assignment.importer.kinds if kind.companion]
    return bool(lists) and not any(kind in lists for kind in assignment.claims.values())


def _listed_users(assignments: Sequence[Assignment], source: Source) -> _Users:
    for assignment in (each for each in assignments if each.importer.holds_teams):
        # With a log of its own, since the importer reads these files too.
        export = Export(source, assignment.claims, ConversionLog())
        for member in (member for member, kind in assignment.claims.items() if kind.companion):
            for user in export.records(member):
                yield list(filter(None, (take.id(user, key) for key in _ID_KEYS))), user


def names_in(assignments: Sequence[Assignment], source: Source) -> dict[str, str]:
    """Give each account's name and address, from a team's list of users."""
    return {
        account: encodable(name)
        for ids, user in _listed_users(assignments, source)
        for account in ids
        if (name := ", ".join(filter(None, (peek.text(user, k)[:200] for k in _NAME_KEYS))))
    }


def _ambiguous(problem: str, team: Counter[str], names: dict[str, str]) -> OwnerAmbiguous:
    names = {account: name for account, name in names.items() if account in team}
    listed = ", ".join(
        f"{account[:100]!r} ({count:,} records)"
        for account, count in team.most_common(OwnerAmbiguous.MOST_NAMED)
    )
    if (more := len(team) - OwnerAmbiguous.MOST_NAMED) > 0:
        listed += f" and {more:,} more"
    message = f"{problem}. Pick one with `account`: {listed}."
    return OwnerAmbiguous(message, dict(team), account_names=names or None)
