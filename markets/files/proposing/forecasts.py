"""Proposes the columns that hold forecasts: one, or one for each forecaster."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from markets.files.errors import Choice, quoted
from markets.files.mapping import PERSON
from markets.files.proposing.accounting import (
    AGREEMENT,
    always_sure,
    oddly_named,
    other_probabilities,
    possible_forecasts,
)
from markets.files.proposing.column import FEWEST_TO_CORRELATE, MOST_COMPARED, SMALL, Column, association, correlation
from markets.files.proposing.derived import Derivations
from markets.files.proposing.draft import Draft, Guesses, assign, certain, listed
from markets.files.proposing.spread import guess_spread

SUBJECT = "hold forecasts"
MOST_SINGLES = 4


def guess_forecasts(draft: Draft) -> Guesses | None:
    mapping, own = draft.mapping, draft.free_beside_forecasts
    if set(mapping.forecast_columns) - set(mapping[PERSON]):
        return None
    if mapping[PERSON] and not other_probabilities(draft):
        return None
    named = [each for each in own if each.role == "forecast"]
    if mapping["lower"] or mapping["upper"]:
        for end in {"lower", "upper"} - mapping.roles.keys():
            return Guesses([], f"a range needs its {end} end too. Name it with --column {end}=HEADER.")
        return certain(assign("forecast", named[:1]))
    columns = [each for each in own if each.is_numeric and not each.is_dates] if mapping["quantile"] else []
    columns = columns or possible_forecasts(draft)
    if not any(each in columns for each in named):
        # A known header is taken at its word, so that a mistake in its cells is reported.
        columns += [each for each in named if each.firmness > 1 or not (columns or (each.is_label and len(named) > 1))]
    spread = None if any(each.firmness > 1 for each in columns) else guess_spread(draft, columns)
    if not columns and not spread:
        if mapping[PERSON] or draft.may_be_partial:
            return None
        if not len(draft.tables.forecasts.frame):
            return Guesses([], "there is no question or forecast under a header.")
        advice = "Name it with --column forecast=HEADER."
        return Guesses([], f"no column holds forecasts, among {quoted(list(draft.by_address), 30)}. {advice}")
    whole = _guess_whole_forecasts(draft, columns) if columns else Guesses([])
    if not spread:
        return whole
    choices = [*spread.choices, *(each._replace(penalty=each.penalty + len(each.settings)) for each in whole.choices)]
    return Guesses(sorted(choices, key=lambda each: each.penalty), spread.doubt, SUBJECT)


def _guess_whole_forecasts(draft: Draft, columns: list[Column]) -> Guesses:
    """Propose one column, or several. A table that names its forecasters, or their options, usually has one."""
    told = draft.of(PERSON)
    if len(columns) == 1 and columns[0].role == "forecast" and not told:
        return Guesses([_choice(columns)], "", SUBJECT)
    ranked = sorted(columns, key=lambda each: -_likelihood(draft, each))
    sieve = _sieve(draft, ranked)
    sets = [sieve.likely, sieve.moving, *sieve.wider]
    [first, *singles] = [[each] for each in ranked[:MOST_SINGLES] if not told] or [sieve.likely]
    named = [each for each in draft.free if each.role == "forecaster" and each not in columns]
    has_people = any(each.firmness > 1 and each.is_label for each in named)
    is_long = has_people or bool(draft.of("forecaster", "quantile", "option"))
    if is_long and not _never_share_a_row(sieve.moving):
        groups = [first, *singles[:1], sieve.close, *singles[1:]]
    elif first[0].role == "forecast" and not is_long and not told:
        groups = [first, sieve.likely, *singles[:1], *sets, *singles]
    elif first[0].says("probability", "forecast") and not is_long:
        groups = [sieve.likely, first, sieve.close, *sets, *singles]
    else:
        groups = [*sets, first, *singles]
    [best, *_] = distinct = list(dict.fromkeys(tuple(draft.in_order([*each, *told])) for each in groups if each))

    is_named = len(best) == 1 and (best[0].role == "forecast" or best[0].says("probability"))
    is_a_sheet = not is_long and (len(best) > 1 or len(columns) == 1 or best[0].looks_like_chances)
    is_sure = (is_named or is_a_sheet) and (len(best) == 1 or set(best).isdisjoint(sieve.doubtful))
    doubt = "" if is_sure else f"it is not clear which of {listed(ranked)} hold forecasts."
    # Among people's names, one alone is seldom the answer.
    are_people = is_sure and len(best) > 1 and not any(each.says("probability", "forecast") for each in best)
    choices = [_choice(each, penalty=2 * (are_people and len(each) == 1)) for each in distinct]
    # A lone forecaster in a sheet is called by their header. In a later copy, one whose column is empty has withdrawn.
    emptied = [each for each in draft.free_beside_forecasts if draft.known and not each.role and not len(each.filled)]
    unasked = assign(PERSON, [*best, *emptied]) if is_a_sheet and not best[0].role else []
    return Guesses(choices, doubt, SUBJECT, unasked, is_weak=len(best) > 1)


class Sieve(NamedTuple):
    """Sets of columns that could be the forecasters."""

    likely: list[Column]
    # Those that move closely with the likeliest column, and those that do so or look like forecasters.
    close: list[Column]
    moving: list[Column]
    # Ever looser sets, up to every column that could be anybody's.
    wider: list[list[Column]]
    doubtful: list[Column]


def _sieve(draft: Draft, ranked: list[Column]) -> Sieve:
    told = draft.of(PERSON)
    alike = [each for each in ranked if each.is_lists == ranked[0].is_lists]
    original = _drop_computed([*told, *alike], told, draft.happened)
    family = _family(draft, original)
    clear = [each for each in original if each in (*told, *family) or _is_clear(each, original)] or original
    fits = _fits(clear, draft.happened)
    agreeing = [each for each in clear if fits.get(each, 1) >= AGREEMENT / 1.5]
    odd = oddly_named(draft)
    plain = [each for each in clear if each in told or not (each in odd or _is_odd_one_out(draft, each, clear))]
    trusted = family or [each for each in plain if each in agreeing]
    [top, *_] = plain = plain or clear
    return Sieve(
        likely=trusted or plain,
        close=[each for each in plain if each is top or association(each.chances, top.chances) > AGREEMENT],
        moving=[each for each in original if each in (trusted or plain) or _moves_with(each, top, draft.happened)],
        wider=[agreeing, plain, clear, original, alike, [*clear, *always_sure(draft)]],
        doubtful=[each for each in alike if each not in trusted],
    )


def _moves_with(column: Column, top: Column, happened: np.ndarray) -> bool:
    fit = max(correlation(column.chances, top.chances), correlation(column.chances, happened))
    return (column.looks_like_chances or SMALL < column.top <= 100) and fit > AGREEMENT


def _choice(columns: Sequence[Column], penalty: float = 0) -> Choice:
    condition = (
        f"If {listed(columns)} are forecasters" if len(columns) > 1 else f"If the forecasts are {listed(columns)}"
    )
    are_plausible = all(each.looks_like_chances or each.top > SMALL or not each.is_whole for each in columns)
    return Choice(condition, assign("forecast", columns), penalty + 2.5 * (not are_plausible))


def _likelihood(draft: Draft, column: Column) -> float:
    """Return points for how likely a column is to be the forecast, by its header, its look and its skill."""
    by_header = min(column.firmness, 2) + column.says("probability") + column.says("probability", "forecast")
    against = 2 * column.says("score") + column.says("no", "feature", "outcome") + column.says("crowd") / 2
    is_in_range = column.looks_like_chances or SMALL < column.top <= 100
    by_look = is_in_range + column.looks_like_chances + column.is_lists + float((column.texts != "").mean())
    lean = correlation(column.chances, draft.happened) / 2
    return by_header * (1 if is_in_range else 0.5) - against + by_look + 2 * draft.skill(column) + lean


def _drop_computed(ranked: list[Column], told: list[Column], happened: np.ndarray) -> list[Column]:
    """Drop the columns that seem to be computed from the others, the least likely first."""
    scores = [each for each in ranked if each.says("score") and not each.says("probability") and each not in told]
    kept = [each for each in ranked if each not in scores]
    # An average matches only once the losses beside it are gone, so this takes two rounds.
    for column in [*reversed(kept), *reversed(kept)] if len(kept) <= MOST_COMPARED else ():
        others = [each for each in kept if each is not column]
        if column in kept and others and column not in told and Derivations(others, happened).suggest(column):
            kept = others
    if kept and scores:
        derivations = Derivations(kept, happened)
        scores = [each for each in scores if not derivations.explain(each)]
    # An average may take in an entrant who is called like a score.
    for column in scores[::-1] if kept and len(scores) <= MOST_COMPARED else ():
        if Derivations([*kept, *(each for each in scores if each is not column)], happened).explain(column):
            scores.remove(column)
    return kept + scores


def _is_clear(column: Column, beside: list[Column]) -> bool:
    """Return whether a column holds chances by its look or its header, or percentages that move with such a column."""
    fractions = [each for each in beside if each.looks_like_chances and each.is_fractions]
    if column.looks_like_chances or (column.says("probability") and not column.may_be_odds):
        return True
    if not column.top > SMALL or np.median(column.numbers) > 100:
        return False
    moving = (correlation(column.values, each.chances) > AGREEMENT for each in fractions[:MOST_COMPARED])
    return not fractions or (len(column.numbers) >= FEWEST_TO_CORRELATE and any(moving))


def _family(draft: Draft, ranked: list[Column]) -> list[Column]:
    """Return the most columns that are headed alike and have a pick beside them, as "Ann sure" has "Ann says"."""
    owners = {each.header.partition(" ")[0] for each in draft.columns if each not in ranked and each.is_label}
    phrases = [each for each in ranked if " " in each.header and each.header.partition(" ")[0] in owners]
    ends = [(each.header.rpartition(" ")[2], each.is_fractions) for each in phrases]
    commonest = max(ends, key=ends.count, default=None)
    return [each for each, end in zip(phrases, ends, strict=True) if end == commonest and ends.count(end) > 1]


def _is_odd_one_out(draft: Draft, column: Column, beside: list[Column]) -> bool:
    """Return whether a header is unlike a forecaster's, or a column that shows no skill is unlike those beside it."""
    others = [each for each in beside[:MOST_COMPARED] if each is not column and each not in draft.of(PERSON)]
    if not others or column.says("probability"):
        return False
    if column.says("score", "feature", "tally") or any(each.says("probability") for each in others):
        return True
    # Models are often called like gpt-4, and features like humidity.
    is_a_word = column.header.islower() and not re.search("[0-9-]", column.header)
    has_other_style = is_a_word and not any(each.header.islower() for each in others[:2])
    has_other_scale = column.is_fractions and not any(each.is_fractions for each in others)
    is_skilled = draft.skill(column) >= AGREEMENT and correlation(column.chances, draft.happened) >= 0
    return (has_other_style or has_other_scale) and len(column.numbers) >= FEWEST_TO_CORRELATE / 2 and not is_skilled


def _fits(columns: list[Column], happened: np.ndarray) -> dict[Column, float]:
    """Return how each column moves with the others and the outcomes, if there are enough rows and some clearly do.

    A feature or a setting does not, but nor does a random guesser, so leaving one out is only a proposal.
    """
    stated = np.array([*(each.chances for each in columns), happened])
    total, count = np.nansum(stated, axis=0), np.isfinite(stated).sum(axis=0)
    fits = {
        column: abs(correlation(own, (total - own) / np.where(count > 1, count - 1, np.nan)))
        for column, own in zip(columns, stated, strict=False)
        if np.isfinite(own).sum() >= FEWEST_TO_CORRELATE
    }
    return fits if max(fits.values(), default=0) >= 1.5 * AGREEMENT else {}


def _never_share_a_row(columns: list[Column]) -> bool:
    return len(columns) > 1 and not (np.array([each.texts != "" for each in columns]).sum(axis=0) > 1).any()
