"""Opens an audit bundle. docs/audit.md describes the format."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from markets.domain.moments import zone_named
from markets.domain.signing import MANIFEST_CONTEXT, is_signed
from markets.files.assembling.assembly import assemble
from markets.files.bundle import lawfulness
from markets.files.bundle.format import (
    FORMAT,
    MANIFEST,
    SETTINGS,
    SIGNATURE,
    TOURNAMENT,
    VERSION,
    Mismatch,
    well_formed,
)
from markets.files.dataset import Dataset, QuestionRow
from markets.files.decoding.delimited import read_exact
from markets.files.decoding.sources import DamagedZip, Source
from markets.files.errors import InputError
from markets.files.options import ReadOptions
from markets.files.table import Table


class Bundle:
    """An opened audit bundle, whose hashes and signature have been checked.

    The caller must check whose key signed it.
    """

    def __init__(self, name: str, members: dict[str, bytes]) -> None:
        self.name, self.members = name, members
        if MANIFEST not in members:
            raise InputError(f"{name}: this is not an audit bundle: it has no {MANIFEST}.")
        with well_formed(name):
            self.manifest = json.loads(members[MANIFEST])
            self.version: int = self.manifest["version"]
            if self.manifest["format"] != FORMAT or self.version not in range(1, VERSION + 1):
                raise InputError(f"{name}: its format is not {FORMAT} 1 to {VERSION}. A newer Brierboard may read it.")
            self.public_key: str = self.manifest["public_key"]
            for member in sorted({*members, *self.manifest["files"]} - {MANIFEST, SIGNATURE}):
                found = hashlib.sha256(members[member]).hexdigest() if member in members else None
                if found != self.manifest["files"].get(member):
                    raise Mismatch(f"{name}: {member} does not match its hash in the manifest.")
            if not is_signed(
                self.public_key, MANIFEST_CONTEXT + members[MANIFEST], members[SIGNATURE].decode().strip()
            ):
                raise Mismatch(f"{name}: the manifest's signature is not valid.")
            self.tournament: dict[str, Any] = json.loads(members[TOURNAMENT])
            self.created_at = lawfulness.read_moment(self.manifest["created_at"])

    @classmethod
    def of(cls, source: Source) -> "Bundle":
        """Open a zip, or the folder that it was unzipped to."""
        try:
            files = (
                {name: each.data for name, each in source.members.items()} if source.is_container else source.unpack()
            )
        except DamagedZip as damage:
            raise Mismatch(*damage.lines) if source.is_zip else damage from None
        return cls(source.name, files)

    def dataset(self, now: datetime) -> Dataset:
        """Read the bundle as a dataset, refusing anything dated later than `now`."""
        with well_formed(self.name):
            asked = read_exact("questions.csv", self.members["questions.csv"])
            options = ReadOptions(
                zone_named(self.tournament["timezone"]), probabilities="fraction", decimal="point", now=now
            )
            dataset = assemble(self._forecast_table, asked, options, {}, exact=True)
            questions = [self._add_history(row, now) for row in dataset.questions]
            people = lawfulness.read_forecasters(self.tournament, self.public_key)
            lawfulness.read_memberships(self.tournament, now)
            lawfulness.check_boards_listed(self.tournament["boards"])
            for name in SETTINGS:
                lawfulness.stored_text(str(self.tournament[name]))
            places = {person.name: place for place, person in enumerate(people)}
            renumbered = np.array([places[person.name] for person in dataset.forecasters], dtype=np.int64)
            log = replace(dataset.log, forecaster=renumbered[dataset.log.forecaster])
            notes = [f"Read {self.name} as an audit bundle, whose hashes and signature agree.", *dataset.notes]
            origin = f"{self.public_key}/{lawfulness.stored_text(self.tournament['slug'], 80)}"
            length = lawfulness.read_length(self.tournament, questions, now)
            return Dataset(questions, people, log, {}, notes, self.tournament, origin, length, self.created_at)

    def witnessed(self) -> np.ndarray | None:
        """Return whether the instance timed each forecast itself, or None for format 1."""
        if self.version == 1:
            return None
        self._forecast_table.require("imported")
        return (self._forecast_table.frame["imported"] == "no").to_numpy()

    @cached_property
    def _forecast_table(self) -> Table:
        return read_exact("forecasts.csv", self.members["forecasts.csv"])

    def _add_history(self, row: QuestionRow, now: datetime) -> QuestionRow:
        amendments = map(lawfulness.read_amendment, self.tournament["amendments"].get(row.terms.key, ()))
        resolutions = map(lawfulness.read_resolution, self.tournament["resolutions"].get(row.terms.key, ()))
        row = replace(row, amendments=tuple(amendments), resolutions=tuple(resolutions))
        if self.version < 3 and any(each.title for each in row.amendments):
            raise Mismatch(f"The title of '{row.terms.key}' is mended, in a format that has no record of changes.")
        lawfulness.check_history(row, now)
        return row
