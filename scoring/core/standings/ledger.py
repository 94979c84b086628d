"""Where a score comes from, question by question: the lines of a report card, and its slices."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from markets.domain.later_options import NOT_OFFERED, to_plain_probabilities
from markets.domain.log import Log
from markets.domain.terms import has_tags
from markets.domain.times import from_microseconds
from scoring.core.figures import figure, skill
from scoring.core.inputs import Bools, Floats, Ints, Question, Records
from scoring.core.metrics.brier import brier_factor
from scoring.core.outputs import Calibration, LevelCoverage, Line, Slice, Slices, SliceScore, Topic, UsedForecast
from scoring.core.per_question.batch import Batch
from scoring.core.per_question.results import Results
from scoring.core.rules import Rules
from scoring.core.standings.adjusted import ActivePeriods
from scoring.core.standings.against_reference import covered_by_reference
from scoring.core.standings.calibration import Calibrator, quantile_coverage
from scoring.core.standings.cutoffs import outcome_times
from scoring.core.standings.grid import Grid

FIRST_LISTED, MOST_LISTED = 8, 1000


@dataclass(frozen=True)
class Account:
    """One entrant's results, with one row per question.

    `counts` is false only outside their active period or outside the slice.
    """

    loss: Floats
    counterfactual: Floats
    coverage: Floats
    counts: Bools


class ByEntrant:
    """Records that are sorted once, so that finding one entrant's costs no more in a large field."""

    def __init__(self, records: Records, entrants: Ints | None = None) -> None:
        entrants = records["entrant"] if entrants is None else entrants
        order = np.argsort(entrants, kind="stable")
        self._records, self._entrants = records.take(order), entrants[order]

    def __getitem__(self, entrant: int) -> Records:
        start, end = np.searchsorted(self._entrants, np.array([entrant, entrant + 1], dtype=self._entrants.dtype))
        return self._records[start:end]


class Ledger:
    """The question-by-question results of a few entrants on one board.

    `questions` are those that the board scored, with their opening times filled in. The forecasts
    need only be those of the entrants asked about, and of the reference.

    - With `covered_only`, accounts and shares hold only the time that the reference covered.
    - With `tags`, only the questions that have them count, though the others still say when an
      entrant was active.
    - With `all_results`, there is an account for anyone, and for the crowd.

    `baseline` is the reference's loss on each question, or else the baseline's. On an adjusted
    board, it is NaN outside the reference's period.
    """

    def __init__(
        self,
        questions: Sequence[Question],
        forecasts: Log,
        rules: Rules,
        reference: int | None,
        covered_only: bool = False,
        tags: Sequence[str] = (),
        all_results: Results | None = None,
    ) -> None:
        self.questions, self.forecasts, self.rules, self.reference = questions, forecasts, rules, reference
        self.tags = tags
        self.within = np.array([not tags or has_tags(question.tags, tags) for question in questions], dtype=bool)
        self._batch = Batch(questions, forecasts)
        results = self._batch.score(rules) if all_results is None else all_results
        self._effective_weight, self._ranges = results.summaries["weight"], results.ranges
        self._grid = Grid(results, results.is_scored)
        self._active = ActivePeriods.on(self._grid) if rules.missing == "adjusted" else None
        if covered_only and reference is not None:
            if all_results is None:
                results = replace(results, retimed_cells=self._batch.retimed_cells(rules, reference))
            self._grid = covered_by_reference(self._grid, results, reference)
        self._calibrator = Calibrator(questions, self._grid.weight * self.within, brier_factor(rules))
        opponent = self.account(reference)
        self._opponent_counts = opponent.counts
        self.baseline = np.where(opponent.counts, opponent.loss, np.nan)

    def account(self, entrant: int | None) -> Account:
        grid, size, row = self._grid, len(self.questions), self._grid.row_of(entrant)
        counts = self.within if self._active is None or row is None else self.within & self._active.questions_of(row)
        account = Account(grid.baseline.copy(), np.zeros(size), np.zeros(size), counts)
        if row is not None:
            own = self._cells_by_row[row]
            account.loss[grid.question[own]] = grid.loss[own]
            account.counterfactual[grid.question[own]] = grid.cells["counterfactual"][own]
            account.coverage[grid.question[own]] = grid.cells["coverage"][own]
        return account

    def shares(self, positions: Ints) -> Floats:
        """Return each of these questions' share of their total weight."""
        return self._grid.weight[positions] / self._grid.weight[positions].sum()

    def calibration(self, entrant: int, scheme: str) -> Calibration | None:
        return None if self.rules.numeric else self._calibrator.calibration(self._statements[entrant], scheme)

    def quantile_coverage(self, entrant: int) -> list[LevelCoverage]:
        return quantile_coverage(self.questions, self._grid.weight, self.forecasts, self._scored_forecasts[entrant])

    def lines(self, entrant: int, cutoff: int | None = None) -> list[Line]:
        """Return the entrant's line for each question that counts for them.

        The contributions add up to their mean loss, which is their score unless the board adjusts
        it.
        """
        account, scored = self.account(entrant), self._scored_forecasts[entrant]
        used = self._forecasts_used(_forecasts_to_list(scored))
        counts = np.bincount(scored["question"], minlength=len(self.questions)).tolist()
        ranges = self._intervals[entrant]
        hits = dict(zip(ranges["question"].tolist(), ranges["hit"].tolist(), strict=True))
        positions = np.flatnonzero(account.counts)
        gaps, lines = self._gaps_of(entrant), []
        for position, share in zip(positions.tolist(), self.shares(positions).tolist(), strict=True):
            line: Line = {
                "question": self.questions[position].key,
                "forecasts": used[position],
                "forecast_count": counts[position],
                "coverage": float(account.coverage[position]),
                "loss": figure(account.loss[position]),
                "baseline_loss": figure(self.baseline[position]),
                "weight": float(self._effective_weight[position]),
                "contribution": figure(share * account.loss[position]),
            }
            if self.rules.numeric:
                line["hit"] = hits.get(position)
            if (position, entrant) in self._withdrawals:
                line["withdrawn"] = True
            if position in gaps:
                line["stated"], line["price"], line["distance"] = gaps[position]
            if cutoff is not None:
                line["before_cutoff"] = bool(used[position] and self._outcome_times[position] <= cutoff)
            lines.append(line)
        return lines

    def slices(self, entrant: int, scheme: str | None) -> Slices:
        """Return the entrant's score by tag and by quarter. With no scheme, the calibration tables are empty."""
        account, statements = self.account(entrant), self._statements[entrant]

        def sliced(members: dict[str, Ints]) -> list[Slice]:
            found: list[Slice] = []
            for name, positions in members.items():
                if score := self._slice_score(name, positions, account):
                    own = statements.compress(np.isin(statements["question"], positions)) if scheme else statements[:0]
                    found.append({**score, **self._calibrator.tables(own, scheme or "")})
            return found

        return {"tags": sliced(self.tagged), "quarters": sliced(self._quarters)}

    @cached_property
    def tagged(self) -> dict[str, Ints]:
        return _positions_by_label(question.tags for question in self.questions)

    def topic(self, tag: str) -> Topic:
        positions = self.tagged[tag]
        compared = self._where_comparable(positions)
        baseline_score = figure(_mean(self.baseline[compared], self.shares(compared)))
        return {"tag": tag, "count": len(positions), "baseline_score": baseline_score}

    def scores_by_tag(self, entrant: int, tags: Sequence[str]) -> list[SliceScore | None]:
        account = self.account(entrant)
        return [self._slice_score(tag, self.tagged[tag], account) for tag in tags]

    @cached_property
    def _cells_by_row(self) -> list[Ints]:
        return np.split(np.argsort(self._grid.row, kind="stable"), self._grid.total().cumsum()[:-1])

    @cached_property
    def _withdrawals(self) -> set[tuple[int, int]]:
        return self._batch.withdrawals(self.rules)

    @cached_property
    def _outcome_times(self) -> Ints:
        return outcome_times(self.questions)

    @cached_property
    def _gaps(self) -> ByEntrant | None:
        return None if self.reference is None else ByEntrant(self._batch.gaps(self.rules, self.reference))

    def _gaps_of(self, entrant: int) -> dict[int, list[float]]:
        """Return, by question, the entrant's mean probability, the reference's, and the mean gap."""
        if self._gaps is None:
            return {}
        own = self._gaps[entrant]
        means = np.column_stack([own[name] / own["shared"] for name in ("stated", "price", "gap")])
        return dict(zip(own["question"].tolist(), means.tolist(), strict=True))

    @cached_property
    def _statements(self) -> ByEntrant:
        return ByEntrant(self._batch.statements(self.rules))

    @cached_property
    def _intervals(self) -> ByEntrant:
        return ByEntrant(self._ranges.compress(self._ranges["has_interval"]))

    @cached_property
    def _scored_forecasts(self) -> ByEntrant:
        scored = self._batch.scored_forecasts(self.rules)
        scored = scored.compress(self.within[scored["question"]])
        return ByEntrant(scored, self.forecasts.forecaster[scored["row"]])

    @cached_property
    def _quarters(self) -> dict[str, Ints]:
        return _positions_by_label([outcome_quarter(question)] for question in self.questions)

    def _forecasts_used(self, own: Records) -> dict[int, list[UsedForecast]]:
        used: dict[int, list[UsedForecast]] = defaultdict(list)
        log = self.forecasts.take(own["row"])
        # NO_TIME is numpy's "not a time", which becomes None.
        times = log.time.astype("datetime64[us]").tolist()
        columns = zip(
            own[["question", "share", "loss"]].tolist(), log.id.tolist(), times, log.all_values(), strict=True
        )
        for (position, share, loss), forecast_id, time, values in columns:
            if NOT_OFFERED in values:
                question = self.questions[position]
                [values] = to_plain_probabilities(question.type, np.array([values]), [question.outcome or 0]).tolist()
            used[position].append(
                {
                    "id": forecast_id,
                    "submitted_at": time and f"{time.isoformat()}Z",
                    "forecast": values[0] if len(values) == 1 else values,
                    "share": share,
                    "loss": figure(loss),
                }
            )
        return used

    def _where_comparable(self, positions: Ints) -> Ints:
        """Keep the questions in the reference's active period.

        If none is in it, all stay, and have no baseline.
        """
        compared = positions[self._opponent_counts[positions]]
        return compared if len(compared) else positions

    def _slice_score(self, name: str, positions: Ints, account: Account) -> SliceScore | None:
        positions = self._where_comparable(positions[account.counts[positions]])
        if not len(positions):
            return None
        shares = self.shares(positions)
        score, baseline = _mean(account.loss[positions], shares), _mean(self.baseline[positions], shares)
        return {
            "name": name,
            "count": len(positions),
            "answered": int((account.coverage[positions] > 0).sum()),
            "coverage": min(_mean(account.coverage[positions], shares), 1.0),
            "score": figure(score),
            "baseline_score": figure(baseline),
            "skill": skill(score, baseline),
        }


def _mean(values: Floats, shares: Floats) -> float:
    # The last digit of a dot product differs between processors, and a published file should not.
    return float((shares * values).sum())


def _forecasts_to_list(scored: Records) -> Records:
    """Cut each question's forecasts to MOST_LISTED: the first few, and those that lost most."""
    is_listed = np.ones(len(scored), dtype=bool)
    for position in np.flatnonzero(np.bincount(scored["question"]) > MOST_LISTED).tolist():
        later = np.flatnonzero(scored["question"] == position)[FIRST_LISTED:]
        costliest_first = later[np.argsort(-scored["share"][later] * scored["loss"][later], kind="stable")]
        is_listed[costliest_first[MOST_LISTED - FIRST_LISTED :]] = False
    return scored.compress(is_listed)


def _positions_by_label(labels_of_questions: Iterable[Iterable[str]]) -> dict[str, Ints]:
    """Return the positions of the questions that carry each label.

    Labels that differ only in case are one, as they are for a board's tags.
    """
    positions: dict[str, list[int]] = defaultdict(list)
    spelling: dict[str, str] = {}
    for position, labels in enumerate(labels_of_questions):
        for label in labels:
            spelling.setdefault(label.casefold(), label)
            positions[label.casefold()].append(position)
    return {spelling[folded]: np.array(positions[folded]) for folded in sorted(positions, key=_natural_order)}


def _natural_order(label: str) -> list[str | int]:
    """Return a sort key that reads digits as numbers, so that week:2 comes before week:10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", label))]


def outcome_quarter(question: Question) -> str:
    """Name the quarter, in UTC, in which the question's outcome came."""
    if question.outcome_at is None:
        return "undated"
    moment = from_microseconds(question.outcome_at)
    return f"{moment.year}-Q{(moment.month + 2) // 3}"
