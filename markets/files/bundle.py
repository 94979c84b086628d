"""Opens an audit bundle. docs/audit.md describes the format."""

import hashlib
import json
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from markets.files.assembly import assemble
from markets.files.bundle_format import (
    AMENDMENT_FIELDS,
    FORMAT,
    MANIFEST,
    RESOLUTION_FIELDS,
    SIGNATURE,
    TOURNAMENT,
    VERSION,
    Mismatch,
    well_formed,
)
from markets.files.dataset import Dataset, Forecaster
from markets.files.delimited import read_exact
from markets.files.options import ReadOptions
from markets.files.problems import InputError
from markets.files.sources import DamagedZip, Source
from markets.signing import MANIFEST_CONTEXT, is_signed


class Bundle:
    """Opening one checks its hashes, and that the key it names signed them. Whose key that is, is for the caller."""

    def __init__(self, name: str, members: dict[str, bytes]) -> None:
        self.name, self.members = name, members
        if MANIFEST not in members:
            raise InputError(f"{name}: this is not an audit bundle: it has no {MANIFEST}.")
        with well_formed(name):
            self.manifest = json.loads(members[MANIFEST])
            if (self.manifest["format"], self.manifest["version"]) != (FORMAT, VERSION):
                raise InputError(f"{name}: its format is not {FORMAT} {VERSION}. A newer Brierboard may read it.")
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

    @classmethod
    def of(cls, source: Source) -> "Bundle":
        try:
            return cls(source.name, source.unpack())
        except DamagedZip as damage:
            raise Mismatch(*damage.lines) if source.is_zip else damage from None

    def dataset(self) -> Dataset:
        with well_formed(self.name):
            stated, asked = (read_exact(name, self.members[name]) for name in ("forecasts.csv", "questions.csv"))
            dataset = assemble(stated, asked, ReadOptions(probabilities="fraction", decimal="point"), {}, exact=True)
            questions = [
                replace(
                    row,
                    amendments=self._history("amendments", row.terms.key, AMENDMENT_FIELDS),
                    resolutions=self._history("resolutions", row.terms.key, RESOLUTION_FIELDS),
                )
                for row in dataset.questions
            ]
            for row in questions:
                last = row.resolutions[-1] if row.resolutions else {"outcome": "", "known_at": None}
                if (last["outcome"], last["known_at"]) != (row.outcome, row.known_at):
                    raise Mismatch(f"{self.name}: the outcome of '{row.terms.key}' is not the last in its history.")
            people = [
                Forecaster(
                    each["name"],
                    each["kind"],
                    each["disqualification"],
                    each["unranked"],
                    f"{self.public_key}/{each['id']}",
                )
                for each in self.tournament["forecasters"]
            ]
            places = {person.name: place for place, person in enumerate(people)}
            renumbered = np.array([places[person.name] for person in dataset.forecasters], dtype=np.int64)
            log = replace(dataset.log, forecaster=renumbered[dataset.log.forecaster])
            notes = [f"Read {self.name} as an audit bundle, whose hashes and signature agree.", *dataset.notes]
            return Dataset(questions, people, log, {}, notes, self.tournament)

    def _history(self, log: str, key: str, fields: tuple[str, ...]) -> tuple[dict[str, Any], ...]:
        return tuple(
            {
                name: datetime.fromisoformat(row[name]) if name.endswith("_at") and row[name] else row[name]
                for name in fields
            }
            for row in self.tournament[log].get(key, ())
        )
