"""Compares a dataset with the tournament that it is for, and refuses one that would rewrite it.

Nothing here writes, so a comparison needs no lock.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from django.db.models import Min

from accounts.models import User
from brierboard.importing.forecasts import SLOT, Appended, forecasts_to_append, last_per_slot, log_to_rows
from brierboard.importing.names import ELSEWHERE, IN_A_COPY, Matches, Threshold, likely_pairs, questions_by_name
from brierboard.importing.people import Directory
from markets.domain.errors import Conflict, Refused
from markets.domain.later_options import only_marks_later_options
from markets.domain.log import Ints, Log
from markets.domain.times import to_microseconds
from markets.files.dataset import Dataset, Forecaster
from markets.models import Forecast, Participant, Question, Tournament
from markets.storage.bulk import read_log

# Only this many new and missing names are compared: the last ones, since sheets grow at the end.
MOST_COMPARED = 500

INSTEAD = "Leave those rows out, or import the file as a new tournament."


@dataclass(frozen=True)
class Names:
    """How a file's names, of questions or of people, compare with the stored ones.

    `matched` and `likely` map a name in the file to a stored one. `reworded` gives the file's
    wording of each frozen question that has kept its key.
    """

    new: list[str]
    missing: list[str]
    matched: dict[str, str]
    likely: dict[str, str]
    reworded: dict[str, str]


class Comparison:
    """A dataset's questions, people and forecasts, matched to those of a tournament.

    Ids are the database's. The id of a new question or person is -1 minus its position in the
    dataset.
    """

    def __init__(
        self,
        tournament: Tournament | None,
        dataset: Dataset,
        matches: Matches,
        importer: User | None = None,
        link_accounts: bool = False,
    ) -> None:
        self.tournament, self.dataset, self.matches, self.importer = tournament, dataset, matches, importer
        self.stored_questions = list(tournament.questions.all()) if tournament else []
        # Found before anything is written, since a rehearsal's outcomes would unseal the questions.
        self.sealed = _sealed_question_ids(importer, self.stored_questions)
        by_name = questions_by_name(self.stored_questions, matches)
        self.questions = [by_name.get(row.terms.key) for row in dataset.questions]
        self.directory = Directory(tournament, matches, importer, link_accounts)
        self.people = [self.directory.find_writable_participant(person) for person in dataset.forecasters]
        _check_one_for_one([row.terms.key for row in dataset.questions], self.questions)
        _check_one_for_one([person.name for person in dataset.forecasters], self.people)
        self.question_ids, self.person_ids = _ids(self.questions), _ids(self.people)

    @cached_property
    def appended(self) -> Appended:
        """The forecasts to store. One team's replaced submission must not hold up the rest of a hub."""
        wanted = self._wanted
        if self.dataset.origin or not self.dataset.versions:
            return wanted
        resolved = [question.pk for question in self.stored_questions if question.first_resolved_at]
        is_kept = ~(wanted.replaces & np.isin(wanted.log.question, resolved))
        return Appended(wanted.log.take(is_kept), wanted.replaces[is_kept])

    @property
    def skipped_replacements(self) -> int:
        return len(self._wanted.log) - len(self.appended.log)

    @cached_property
    def _wanted(self) -> Appended:
        return forecasts_to_append(self._given, self._blank_slots(), self._stored, bool(self.dataset.origin))

    @property
    def apparently_new(self) -> pl.DataFrame:
        """The slots that get a new row, as far as the importer may know.

        On a sealed question all of the file's slots count. Otherwise, a refusal would confirm a
        guess at a sealed forecast.
        """
        appended, given = log_to_rows(self.appended.log), log_to_rows(self._given)
        is_sealed = pl.col("question").is_in(list(self.sealed))
        return pl.concat([appended.filter(~is_sealed), given.filter(is_sealed)]).select(SLOT)

    @cached_property
    def question_names(self) -> Names:
        rows = dict(zip(self.question_ids.tolist(), self.dataset.questions, strict=True))
        stored = {question.pk: question for question in self.stored_questions if question.published}
        new = {pk: row.terms.key for pk, row in rows.items() if pk < 0}
        missing = {pk: question for pk, question in stored.items() if pk not in rows}
        matched = {row.terms.key: stored[pk].key for pk, row in rows.items() if pk in stored}
        reworded = {
            row.terms.key: row.terms.title
            for pk, row in rows.items()
            if pk in stored and stored[pk].is_frozen and not self.dataset.origin
            if row.terms.title not in (stored[pk].title, *stored[pk].imported_as)
        }

        def could_be(one: int, other: int) -> bool:
            terms, question = rows[one].terms, missing[other]
            return terms.type == question.type and terms.closes_at in (None, question.closes_at)

        likely = {key: matched[key] for key in reworded if key not in self.matches.questions}
        if (undecided := self._undecided(new, self.matches.questions)) and missing:
            candidates = {pk: [missing[pk].key, missing[pk].title] for pk in list(missing)[-MOST_COMPARED:]}
            earlier = read_log([pk for pk in candidates if missing[pk].has_imported_forecasts])
            cells = self._cells(earlier, "question", "forecaster")
            pairs = likely_pairs(undecided, candidates, cells, _threshold(len(matched), len(missing)), could_be)
            likely |= {new[one]: missing[other].key for one, other in pairs.items()}
        # A key keeps a typo that was mended in the title, so using the title is no rename.
        titles = {question.key: question.title for question in stored.values()}
        renamed = {name: key for name, key in matched.items() if name not in (key, titles[key])}
        return Names(list(new.values()), [each.key for each in missing.values()], renamed, likely, reworded)

    @cached_property
    def people_names(self) -> Names:
        names = dict(zip(self.person_ids.tolist(), (person.name for person in self.dataset.forecasters), strict=True))
        new = {pk: name for pk, name in names.items() if pk < 0}
        missing = {
            participant.pk: participant.name for participant in self.directory.imported if participant.pk not in names
        }
        likely = {}
        if (undecided := self._undecided(new, self.matches.people)) and missing:
            candidates = {pk: [missing[pk].removesuffix(" (imported)")] for pk in list(missing)[-MOST_COMPARED:]}
            cells = self._cells(self._stored, "forecaster", "question")
            pairs = likely_pairs(undecided, candidates, cells, _threshold(len(names) - len(new), len(missing)))
            likely = {new[one]: missing[other] for one, other in pairs.items()}
        renamed = {
            person.name: participant.name
            for person, participant in zip(self.dataset.forecasters, self.people, strict=True)
            if participant and self.directory.is_other_name(person, participant)
        }
        # A file of questions or outcomes is about nobody, so nobody is missing from it.
        return Names(list(new.values()), list(missing.values()) if names else [], renamed, likely, {})

    def check_no_score_is_rewritten(self) -> None:
        """Refuse an import that changes or clears a forecast on a resolved question."""
        appended = self.appended
        resolved = {question.pk: question.key for question in self.stored_questions if question.first_resolved_at}
        rewriting = appended.log.take(appended.replaces & np.isin(appended.log.question, list(resolved)))
        rewriting = rewriting.take(~only_marks_later_options(rewriting, self._stored))
        if len(rewriting):
            person = Participant.objects.get(pk=int(rewriting.forecaster[0]))
            raise Conflict(
                None,
                f"The file changes or clears {len(rewriting):,} forecast(s) on resolved questions, such as that of "
                f"'{person.name}' on '{resolved[int(rewriting.question[0])]}'. History cannot be rewritten: put "
                "them back, or import the file as a new tournament.",
            )

    @cached_property
    def _given(self) -> Log:
        log = self.dataset.log
        return replace(log, question=self.question_ids[log.question], forecaster=self.person_ids[log.forecaster])

    @cached_property
    def _stored(self) -> Log:
        return read_log(self.question_ids[self.question_ids > 0].tolist())

    def _undecided(self, new: dict[int, str], decided: Iterable[str]) -> dict[int, str]:
        """Return the new names that may be stored ones renamed. A bundle's names are exact."""
        if self.dataset.origin or self.matches.rest_are_new:
            return {}
        names = set(decided)
        return dict([(pk, name) for pk, name in new.items() if name not in names][-MOST_COMPARED:])

    def _cells(self, stored: Log, owner: str, across: str) -> pl.DataFrame:
        """Return a hash of each forecast that a new and a missing owner could have in common."""
        before = last_per_slot(log_to_rows(stored)).filter(~pl.col("question").is_in(list(self.sealed)))
        given = last_per_slot(log_to_rows(self._given)).join(before, on=across, how="semi")
        cells = pl.concat([before.join(given, on=across, how="semi"), given]).filter(pl.col("values").bin.size() > 0)
        return cells.select(owner=owner, cell=pl.struct(across, "time", "values").hash())

    def _blank_slots(self) -> pl.DataFrame:
        """Return the slots that the file leaves empty, except those forecast on this site."""
        blanks = self.dataset.blanks
        if blanks is None or not len(blanks) or not len(self._stored):
            return pl.DataFrame(schema=dict.fromkeys(SLOT, pl.Int64))
        keys = dict(zip((row.terms.key for row in self.dataset.questions), self.question_ids.tolist(), strict=True))
        clearable = self._clearable_forecasters(blanks["forecaster"].unique().to_list())
        slots = blanks.select(
            pl.col("question").replace_strict(keys, default=None, return_dtype=pl.Int64),
            pl.col("forecaster").replace_strict(clearable, default=None, return_dtype=pl.Int64),
            "time",
        ).drop_nulls()
        made_here = Forecast.objects.filter(question__tournament=self.tournament, is_imported=False)
        ids = list(made_here.filter(participant__in=clearable.values()).values_list("pk", flat=True))
        return slots.join(log_to_rows(self._stored.take(np.isin(self._stored.id, ids))), on=SLOT, how="anti")

    def _clearable_forecasters(self, names: Sequence[str]) -> dict[str, int]:
        """Return, by name, the ids of the forecasters whose empty cells clear their forecasts.

        One person's own copy of a blank sheet has everyone else's column empty. So someone with no
        forecast at all in a file is cleared only if at least as many of those they were last
        imported with still have some.
        """
        present = {
            person.name: participant for person, participant in zip(self.dataset.forecasters, self.people, strict=True)
        }
        absent = {name: self.directory.find_participant(Forecaster(name)) for name in names if name not in present}
        staying, emptied = (
            Counter(participant.imported_with for participant in group.values() if participant)
            for group in (present, absent)
        )
        return {name: participant.pk for name, participant in present.items() if participant} | {
            name: participant.pk
            for name, participant in absent.items()
            if participant and participant not in present.values() and self.directory.may_write_to(participant)
            if staying[participant.imported_with] >= emptied[participant.imported_with]
        }


def _sealed_question_ids(importer: User | None, questions: list[Question]) -> set[int]:
    """Return the ids of the questions whose forecasts the importer may learn nothing about."""
    if importer is None or not questions:
        return set()
    visible = Question.objects.with_forecasts_visible_to(importer).filter(tournament=questions[0].tournament_id)
    return {question.pk for question in questions} - set(visible.values_list("pk", flat=True))


def _ids(found: Sequence[Question | Participant | None]) -> Ints:
    return np.array([each.pk if each else -1 - position for position, each in enumerate(found)], dtype=np.int64)


def _threshold(shared: int, missing: int) -> Threshold:
    return IN_A_COPY if shared >= missing else ELSEWHERE


def _check_one_for_one(names: Sequence[str], found: Sequence[Question | Participant | None]) -> None:
    """Refuse two names in the file that stand for the same stored question or person."""
    first: dict[int, str] = {}
    for name, stored in zip(names, found, strict=True):
        if stored and first.setdefault(stored.pk, name) != name:
            raise Refused(
                None,
                f"Both '{first[stored.pk]}' and '{name}' stand for '{stored}'. Leave one out, or give it a new name.",
            )


def check_witnessed_forecasts_stand(comparison: Comparison) -> None:
    """Refuse an import that supersedes a forecast made here, or competes with one in hindsight.

    Call it with the questions locked, since a forecast or a deadline raises no revision.
    """
    if comparison.tournament is None:
        return
    stored = {question.pk: question for question in comparison.stored_questions}
    witnessed = Forecast.objects.filter(question__tournament=comparison.tournament, is_imported=False)
    by_entrants = witnessed.exclude(participant__kind=Participant.Kind.MARKET)
    firsts = by_entrants.values_list("question", "participant").annotate(Min("submitted_at")).order_by()
    first_times = pl.DataFrame(
        [(question, person, to_microseconds(moment)) for question, person, moment in firsts],
        schema=dict.fromkeys(("question", "forecaster", "first"), pl.Int64),
        orient="row",
    )
    if first_times.is_empty():
        return
    added = comparison.apparently_new

    superseding = added.join(first_times, on=["question", "forecaster"]).filter(pl.col("time") >= pl.col("first"))
    if len(superseding):
        person, question = Participant.objects.get(pk=superseding["forecaster"][0]), stored[superseding["question"][0]]
        raise Conflict(
            None,
            f"The file would replace {len(superseding):,} forecast(s) that were made here, such as that of "
            f"'{person}' on '{question.key}'. Only their author can update them. {INSTEAD}",
        )

    # Bundles are exempt: a copy's own always arrives late, and `_check_origin` refuses any other.
    contested = set() if comparison.dataset.origin else set(first_times["question"]) & _decided(comparison)
    if len(late := added.filter(pl.col("question").is_in(list(contested)))):
        raise Conflict(
            None,
            f"The file adds {len(late):,} forecast(s) to questions that have closed or have an outcome, and that "
            f"people forecast here, such as '{stored[late['question'][0]].key}'. That could be done with hindsight. "
            f"{INSTEAD}",
        )


def _decided(comparison: Comparison) -> set[int]:
    """Return the ids of the stored questions that are closed, or that the file resolves."""
    pairs = zip(comparison.questions, comparison.dataset.questions, strict=True)
    return {question.pk for question, row in pairs if question and (row.outcome or question.status != "open")}
