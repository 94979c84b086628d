"""An opened bundle, and the facts about it that the checks share."""

import re
from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np

from markets.domain.history import LONGEST_WAIT, is_in_time, title_corrections_since
from markets.domain.log import NO_TIME, Log
from markets.domain.signing import fingerprint
from markets.domain.times import from_microseconds, to_microseconds
from markets.files.bundle import Bundle, Mismatch, read_memberships, read_moment, well_formed
from markets.files.dataset import Forecaster, QuestionRow
from markets.files.errors import InputError


def check_key(bundle: Bundle, expected: str) -> None:
    """Check that the bundle is signed by the expected key.

    `expected` holds a public key or its fingerprint, alone or as /api/v1/key/ gives them.
    """
    given = re.search(r"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])", expected.lower())
    if not given:
        raise InputError(
            "--key: give the public key or its fingerprint, as /api/v1/key/ shows them, or a file with one."
        )
    if given[0] not in (bundle.public_key, fingerprint(bundle.public_key).removeprefix("SHA256:")):
        raise Mismatch(f"{bundle.name}: it is signed by another key, {fingerprint(bundle.public_key)}.")


def is_pseudonym(name: str, entrant: int) -> bool:
    return bool(re.fullmatch(rf"Forecaster {entrant}( \([0-9]+\))?", name))


class OpenedBundle:
    """A bundle's contents, indexed for the checks.

    Opening one checks that an instance could have produced it by the rules. Entrants are the
    instance's own ids.
    """

    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.settings, self.made_at = bundle, bundle.tournament, bundle.created_at
        # The reader's own clock may be behind the instance's.
        now = max(datetime.now(UTC), self.made_at + LONGEST_WAIT)
        self.dataset = bundle.dataset(now)
        with well_formed(bundle.name):
            self.entrants = np.array([person["id"] for person in self.settings["forecasters"]], dtype=np.int64)
            self.people: dict[int, Forecaster] = dict(
                zip(self.entrants.tolist(), self.dataset.forecasters, strict=True)
            )
            # By position, as in the dataset.
            self.memberships = read_memberships(self.settings, now)
            self.questions = {row.terms.key: row for row in self.dataset.questions}
            self.boards: dict[str, dict[str, Any]] = {board["slug"]: board for board in self.settings["boards"]}
            self.sealed = set(self.settings["sealed"])
            self.copied = set(self.settings.get("copied", ()))
            self.witnessed = bundle.witnessed()
            self._check()

    def forecasts_on(self, key: str) -> Log:
        """Return the forecasts on a question, in order of arrival. Their ids index `witnessed`."""
        return self.dataset.log.take(self._rows_by_question.get(key, np.zeros(0, dtype=int)))

    def entrants_forecasts_on(self, key: str) -> Log:
        """Return the forecasts on a question without markets' prices, which freeze nothing."""
        log = self.forecasts_on(key)
        return log.take(~self.is_market[log.forecaster])

    def first_witnessed(self, key: str) -> datetime | None:
        """Return the time of an entrant's first witnessed forecast on a question, which froze it."""
        if self.witnessed is None:
            return None
        log = self.entrants_forecasts_on(key)
        times = log.time[self.witnessed[log.id]]
        return from_microseconds(int(times.min())) if len(times) else None

    def count_imports(self, keys: Collection[str]) -> Counter[int]:
        """Count each entrant's imported forecasts on these questions, without a market's prices."""
        assert self.witnessed is not None
        log = self.dataset.log
        is_asked = np.array([key in keys for key in self.questions], dtype=bool)
        authors = log.forecaster[is_asked[log.question] & ~self.witnessed & ~self.is_market[log.forecaster]]
        entrants, counts = np.unique(self.entrants[authors], return_counts=True)
        return Counter(dict(zip(entrants.tolist(), counts.tolist(), strict=True)))

    @cached_property
    def began_at(self) -> datetime | None:
        """The time of an entrant's first witnessed forecast on any question."""
        return min(filter(None, map(self.first_witnessed, self.questions)), default=None)

    @cached_property
    def unsealings(self) -> dict[str, datetime]:
        """The time at which each weighted question with a forecast closed or was first resolved."""
        found = {}
        for key, row in self.questions.items():
            ends = [row.terms.closes_at, *(resolution.created_at for resolution in row.resolutions)]
            if row.terms.weight > 0 and not self.was_open(key) and len(self.entrants_forecasts_on(key).id):
                found[key] = min(filter(None, ends))
        return found

    def edited_at(self, key: str) -> datetime | None:
        """Return when a question's terms were last set. Format 1 does not say."""
        return read_moment(self.settings["edited"][key]) if self.bundle.version > 1 else None

    def has_sole_name(self, entrant: int) -> bool:
        """Tell whether the instance reserves the entrant's name for them.

        The first release let others take a deleted account's name.
        """
        return any(person["id"] == entrant and person.get("sole_name") for person in self.settings["forecasters"])

    def was_open(self, key: str) -> bool:
        row = self.questions[key]
        return not row.resolutions and is_in_time(self.made_at, row.terms.closes_at, None)

    @cached_property
    def is_market(self) -> np.ndarray:
        return np.array([person.kind == "market" for person in self.dataset.forecasters], dtype=bool)

    @cached_property
    def _rows_by_question(self) -> dict[str, np.ndarray]:
        question = self.dataset.log.question
        order = np.argsort(question, kind="stable")
        edges = np.searchsorted(question[order], np.arange(1, len(self.questions)))
        return dict(zip(self.questions, np.split(order, edges), strict=False))

    def _check(self) -> None:
        if self.witnessed is not None and (self.dataset.log.time[self.witnessed] == NO_TIME).any():
            raise Mismatch("A forecast has no time, and yet is not marked as imported.")
        if self.memberships:
            self._check_late_joiners_are_marked()
        for key, row in self.questions.items():
            if key in self.sealed and not self.was_open(key):
                raise Mismatch(f"The forecasts on '{key}' are held back, although it has closed.")
            if row.amendments and (frozen_at := self.first_witnessed(key)):
                check_amendments_since(frozen_at, row)
            if row.resolutions and key not in self.copied:
                self._check_none_witnessed_after(key, row.resolutions[0].created_at + LONGEST_WAIT)

    def _check_late_joiners_are_marked(self) -> None:
        """Check that whoever joined a team after a question was unsealed is marked as late.

        The roster is private, so anyone who joined before then may have been listed in time.
        """
        unsealings = [moment for key, moment in self.unsealings.items() if self.first_witnessed(key)]
        for position, membership in self.memberships.items():
            if not membership.is_late and unsealings and membership.joined_at > min(unsealings) + LONGEST_WAIT:
                name = self.dataset.forecasters[position].name
                raise Mismatch(f"'{name}' joined a team after a question had closed, and yet counts from the start.")

    def _check_none_witnessed_after(self, key: str, moment: datetime) -> None:
        if self.witnessed is not None:
            log = self.forecasts_on(key)
            if (self.witnessed[log.id] & (log.time > to_microseconds(moment))).any():
                raise Mismatch(f"'{key}' took a forecast after it had been resolved, and so unsealed.")


def check_amendments_since(frozen_at: datetime, row: QuestionRow) -> None:
    """Check that a frozen deadline and title changed only through an unbroken chain of amendments."""
    mends = title_corrections_since(frozen_at, row.amendments)
    later_titles = [*(each.earlier_title for each in mends[1:]), row.terms.title]
    if any(mend.title != title for mend, title in zip(mends, later_titles, strict=False)):
        raise Mismatch(f"The title of '{row.terms.key}' is not what its amendments made it.")
    extensions = [each for each in row.extensions if each.made_at > frozen_at]
    later_deadlines = [*(each.earlier_closes_at for each in extensions[1:]), row.terms.closes_at]
    for extension, next_deadline in zip(extensions, later_deadlines, strict=False):
        if extension.closes_at != next_deadline:
            raise Mismatch(f"The deadline of '{row.terms.key}' is not where its extensions put it.")
        if row.resolutions and extension.made_at > row.resolutions[0].created_at:
            raise Mismatch(f"'{row.terms.key}' was extended after it had been resolved.")
