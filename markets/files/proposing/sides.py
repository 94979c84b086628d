"""Proposes what each probability is the chance of: yes, no, one of the outcome's words, or a side that was picked."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from markets.files.applying import DRAW, what_differs
from markets.files.cells.outcomes import ABOVE_ZERO, BELOW_ZERO, apply_meanings, parse_meaning
from markets.files.errors import Choice, Setting
from markets.files.headers import OPPOSITES, WORDS, header_words
from markets.files.mapping import AGAINST, CORRECT, IGNORE, OPTION_PREFIX, QUANTILE_PREFIX, QUESTION_PREFIX, SIDES
from markets.files.proposing.accounting import could_be_pick
from markets.files.proposing.column import FEWEST_TO_CORRELATE, MOST_COMPARED, Column, correlation
from markets.files.proposing.draft import Draft, Guesses, assign, certain, listed
from markets.files.proposing.rows import Rows

MOST_LABELS, MOST_CHOICES = 6, 6
AS_YES, AS_NO = Setting("side", "yes"), Setting("side", "no")


class Side(NamedTuple):
    """One thing that the forecasts could be the chance of, and whether the headers say so.

    `came_true` is 1, 0 or NaN for each sampled row, or for each column of forecasts and row.
    """

    condition: str
    settings: list[Setting]
    came_true: np.ndarray
    is_named: bool = False
    penalty: float = 0


def guess_side(draft: Draft) -> Guesses | None:
    mapping, outcome, forecasts = draft.mapping, draft.outcome, draft.forecasts
    meanings = dict(map(parse_meaning, mapping.options.outcomes))
    # Level scores annul a question, unless a draw is one of its options or the user has said what it means.
    meaning = next((each for each in mapping.prefixed(OPTION_PREFIX) if each.casefold() in WORDS["draw"]), "annulled")
    has_draws = len(draft.outcome_columns) > 1 and outcome and DRAW in outcome.labels and meaning != DRAW
    draw = [Setting("outcome", f"{DRAW}={meaning}")] if has_draws else []
    is_spread = any(mapping.prefixed(each) for each in (OPTION_PREFIX, QUANTILE_PREFIX, QUESTION_PREFIX))
    if not forecasts or is_spread or draft.of("option", "quantile", "lower", SIDES, CORRECT, AGAINST):
        return certain(draw)
    has_types = any(len(each.filled) for each in draft.of("options", "edges", "quantiles"))
    has_types |= any(row.terms.options or row.terms.quantiles or row.terms.edges for row in draft.known.values())
    if forecasts[0].is_lists:
        return None if has_types else _guess_options(draft)
    is_yes_or_no = not outcome or not outcome.labels or _is_yes_or_no(draft, outcome)
    if not mapping["pick"] and ((mapping.options.side and is_yes_or_no) or "yes" in meanings.values()):
        return certain(draw)
    if is_yes_or_no or not outcome:
        sides = list(_sides_of_yes_or_no(draft))
    else:
        sides = [] if has_types else list(_sides_of_words(draft, outcome))
    return _rank(draft, [each._replace(settings=[*each.settings, *draw]) for each in sides]) if sides else None


def check_new_sides(draft: Draft) -> Guesses | None:
    """Ask about a new column of forecasts whose header belies the side that a saved mapping would give it."""
    told, forecasts = draft.told, draft.forecasts
    is_all_no = told.options.side == "no"
    if not (told.options.saved_columns and told.forecast_columns and (told.options.side or told[AGAINST])):
        return None
    new = [each for each in forecasts if each.address not in (*told.forecast_columns, *told[AGAINST])]
    headed_as_no = [each for each in forecasts if _is_headed_as_no(draft, each)]
    belying = [each for each in new if headed_as_no and (each in headed_as_no) != is_all_no]
    if not belying:
        return None
    against = [each for each in forecasts if each not in belying] if is_all_no else [*draft.of(AGAINST), *belying]
    everyone = assign("forecast", forecasts)
    choices = [
        Choice(f"If only {listed(against)} is the chance of no", [*everyone, AS_YES, *assign(AGAINST, against)]),
        Choice(f"If {listed(belying)} is the chance of {'no' if is_all_no else 'yes'}", everyone),
    ]
    return Guesses(choices, f"the mapping does not say what {listed(belying)} is the chance of.")


def _guess_options(draft: Draft) -> Guesses | None:
    lists = [each for each in draft.free if each.share(r"^\[.*\p{L}|\p{L}.*\|") > 0.5]
    choices = [Choice(f"If '{each.header}' lists the options", assign("options", [each])) for each in lists]
    return (
        Guesses(choices, f"{listed(draft.forecasts)} holds lists, and no column is called options.") if lists else None
    )


def _is_yes_or_no(draft: Draft, outcome: Column) -> bool:
    """Return whether any other outcomes are slips or ties, rather than sides, or classes that a column predicts."""
    others = outcome.labels.keys() - {"yes", "no"}
    if len(draft.outcome_columns) > 1 and not draft.mapping.options.outcomes:
        return False
    are_predicted = any(others & each.labels.keys() for each in outcome.echoes(draft.distinct)) if others else False
    return outcome.share_of_yes_or_no >= 0.5 and not are_predicted


def _rank(draft: Draft, sides: list[Side]) -> Guesses:
    """Put first the side that the headers name, unless the forecasts would have done much better on another."""
    named, forecasts = [each for each in sides if each.is_named], draft.forecasts
    costs = [0.0]
    if len(sides) > 1:
        errors = [(np.array([each.chances for each in forecasts]) - side.came_true) ** 2 for side in sides]
        briers = [float(np.nanmean(each)) if np.isfinite(each).any() else 0.25 for each in errors]
        # A tenth of a Brier score is much over many rows, and little over a few.
        weight = 3 * np.sqrt(min(np.isfinite(errors[0]).sum(), 100))
        costs = [weight * brier - 1.5 * side.is_named + side.penalty for side, brier in zip(sides, briers, strict=True)]
    ranked = sorted(zip(costs, sides, strict=True), key=lambda each: each[0])[:MOST_CHOICES]
    choices = [Choice(side.condition, side.settings, min(cost - ranked[0][0], 2)) for cost, side in ranked]
    is_sure = len(named) == 1 and ranked[0][1] is named[0]
    beside = f", beside the outcomes in '{draft.outcome.header}'" if draft.outcome else ""
    doubt = "" if is_sure else f"it is not clear what {listed(forecasts)} is the chance of{beside}."
    return Guesses(choices, doubt, "be the side that each forecast is for", is_weak=True)


def _sides_of_yes_or_no(draft: Draft) -> Iterator[Side]:
    forecasts, told = draft.forecasts, draft.of("pick")
    groups = _pick_groups(draft, told or [each for each in draft.free_beside_forecasts if could_be_pick(draft, each)])
    picked = [
        side for group in groups for side in _sides_of_picks(draft, group, bool(told) or _is_sure_of(draft, group))
    ]
    yield from picked
    if told:
        return
    options = Rows(draft).option_columns()
    yield from (_as_option(each, draft.happened) for each in options)
    against = [each for each in forecasts if _is_headed_as_no(draft, each)]
    # A known header is taken at its word, unless the file is being asked about anyway.
    loose = [each for each in forecasts if each.firmness < 2 or draft.told.options.is_trial]
    against = against or [each for each in loose if _leans_against(each, draft.happened)]
    # A plain file is not looked at further, which saves lining up its outcomes.
    happened = draft.happened if picked or against or options else np.zeros(0)
    unused = assign(IGNORE, [each for group in groups for each in group if each.role == "pick"])
    is_named = not (against or options or picked)
    yield Side("If they are the chance that it happens", [AS_YES, *unused], happened, is_named, len(unused))
    if against and len(against) < len(forecasts):
        came_true = np.array([1 - happened if each in against else happened for each in forecasts])
        yield Side(f"If only {listed(against)} is the chance of no", assign(AGAINST, against), came_true)
    if against:
        yield Side("If they are the chance that it does not happen", [AS_NO, *unused], 1 - happened)


def _as_option(column: Column, came_true: np.ndarray) -> Side:
    return Side(f"If each row is the option in '{column.header}'", assign("option", [column]), came_true)


def _is_headed_as_no(draft: Draft, forecast: Column) -> bool:
    # Beside an outcome called no_show, prob_no_show is the chance of yes.
    negations = forecast.words & WORDS["no"] - (draft.outcome.words if draft.outcome else set())
    # Alone, prob_0 is the chance of class 0. Beside prob_1 and prob_2, it is the first of several models.
    own_words = forecast.words - WORDS["probability"] - WORDS["forecast"] - {"class"}
    is_class_zero = len(draft.forecasts) == 1 and own_words == {"0"}
    # With a yes too, a header explains its scale, as in "Probability (0 = no, 1 = yes)".
    is_opposite = draft.outcome is not None and _name_opposite_sides(forecast, draft.outcome)
    return bool(negations or is_class_zero or is_opposite) and not forecast.says("yes")


def _name_opposite_sides(forecast: Column, outcome: Column) -> bool:
    """Return whether each header names one side and not the other's, as p_away and home_win do."""
    own, theirs = forecast.words - outcome.words, outcome.words - forecast.words
    return any((own & one and theirs & other) or (own & other and theirs & one) for one, other in OPPOSITES)


def _leans_against(forecast: Column, happened: np.ndarray) -> bool:
    """Return whether a column is higher where the thing did not happen. Under a person's name, that must be clear."""
    count = np.isfinite(forecast.chances + happened).sum()
    is_a_name = not forecast.says("probability", "forecast") and "_" not in forecast.header
    bound = -2 / np.sqrt(max(count, 1)) if is_a_name else 0
    return bool(count >= FEWEST_TO_CORRELATE / 2 and correlation(forecast.chances, happened) < bound)


def _pick_groups(draft: Draft, picks: list[Column]) -> list[list[Column]]:
    """Return each way to give the forecasts their picks: one column each, or one for all."""
    if draft.told["pick"]:
        return [picks]
    # The two sides that a pick chooses between are no picks themselves, unless that one is the outcome.
    contenders = [side for each in picks for side in each.contenders(picks)]
    picks = sorted(picks, key=lambda each: (not each.says("pick"), each in contenders))
    one_each = [each for each in _partner_columns(draft) if set(each) & set(picks) and not each[0].says("correct")]
    named = [each for each in picks if each.says("pick")]
    in_order = [each for each in (named, picks) if len(each) == len(draft.forecasts) > 1]
    return (one_each or in_order[:1]) + [[each] for each in picks if not (one_each and each in one_each[0])]


def _partner_columns(draft: Draft) -> list[list[Column]]:
    """Return the sets of columns with one for each forecaster, as "Ann pick" is for "Ann %"."""
    forecasts = draft.forecasts[:MOST_COMPARED]
    shared = frozenset.intersection(*(each.words for each in forecasts))
    by_rest: dict[frozenset[str], dict[Column, Column]] = defaultdict(dict)
    for forecast, column in product(forecasts, [*draft.outcome_columns, *draft.free_beside_forecasts]):
        if frozenset() < forecast.words - shared <= column.words and column.is_label:
            by_rest[column.words - (forecast.words - shared)][forecast] = column
    return [list(each.values()) for each in by_rest.values() if len(each) == len(draft.forecasts)]


def _pair_up(columns: list[Column], partners: list[Column]) -> list[Column]:
    """Order partners like the columns whose headers they share most words with, or else as they stand."""
    paired = [max(partners, key=partial(_likeness, each)) for each in columns]
    return paired if len(set(paired)) == len(partners) else partners


def _likeness(one: Column, two: Column) -> int:
    return len(one.words & two.words) + (two.header in one.header)


def _is_sure_of(draft: Draft, picks: list[Column]) -> bool:
    """Return whether a known header names a pick, and the forecasts beside "no" are nearly all over 50%."""
    pairs = zip(draft.forecasts, picks, strict=False)
    against = np.concatenate([forecast.chances[pick.happened == 0] for forecast, pick in pairs])
    is_known = len(picks) == 1 and picks[0].role in ("pick", "forecast") and picks[0].is_yes_or_no
    is_known |= len(picks) > 1 and all("pick" in each.words and each.is_yes_or_no for each in picks)
    # A bet on no is won when the thing does not happen.
    is_known &= not (draft.outcome and draft.outcome.share("(?i)^(won|win|lost|loss|lose)$"))
    is_known |= picks[0].says("pick") and not picks[0].is_yes_or_no and _says_who_was_right(draft)
    return is_known and bool((against < 0.5).sum() <= len(against) / 10)


def _says_who_was_right(draft: Draft) -> bool:
    outcome = draft.outcome
    return bool(outcome and (outcome.says("correct") or outcome.share("(?i)^(right|wrong|(in)?correct)$")))


def _means_yes_or_no(draft: Draft, pick: Column) -> bool:
    """Return whether a column of picks says yes or no, in its own words or by --outcome."""
    options = draft.mapping.options
    return (replace(pick, cells=apply_meanings(pick.cells, options)) if options.outcomes else pick).is_yes_or_no


def _sides_of_picks(draft: Draft, picks: list[Column], is_named: bool) -> Iterator[Side]:
    """Yield what picks could mean beside an outcome of yes or no: it says what happened, or whether they were right."""
    happened, outcome, settings = draft.happened, draft.outcome, assign("pick", picks)
    condition = f"If they are the chance of the side in {listed(picks)}"
    is_told, are_yes_or_no = bool(draft.told["pick"]), all(_means_yes_or_no(draft, each) for each in picks)
    says_right = _says_who_was_right(draft)

    def came_true(yes: str | np.ndarray) -> np.ndarray:
        return np.array([1 - abs(each.is_equal(yes) - happened) for each in picks])

    if (are_yes_or_no and not (is_told and says_right)) or not outcome:
        yield Side(condition, settings, came_true("yes"), is_named and not says_right)
    if outcome and len(picks) == 1 and (says_right or not (is_told and are_yes_or_no)):
        is_right = [*settings, *assign(CORRECT, draft.outcome_columns)]
        is_named &= says_right or not are_yes_or_no
        yield Side(
            f"{condition}, and '{outcome.header}' says if it was right",
            is_right,
            happened,
            is_named,
            -0.3 if says_right or picks[0].contenders(draft.distinct) else 0.3,
        )
    for flags in [each for each in _partner_columns(draft) if outcome in each and len(picks) > 1]:
        are_right = [*settings, *assign(CORRECT, flags)]
        yield Side(
            f"{condition}, and {listed(flags)} say if each was right",
            are_right,
            np.array([each.happened for each in flags]),
            says_right,
        )
    if is_told or are_yes_or_no:
        return
    labels = {text: cell for each in picks for text, cell in each.labels.items()}
    for yes in labels if len(labels) == 2 else ():
        meanings = _meanings(labels[yes], list(labels.values()))
        yield Side(f"{condition}, and yes means '{labels[yes]}'", [*settings, *meanings], came_true(yes))
    names = picks[0].contenders(draft.distinct)
    for pair in (names, names[::-1]) if names else ():
        sides = [*settings, *assign(SIDES, pair)]
        yield Side(f"{condition}, and yes means '{pair[0].header}'", sides, came_true(pair[0].texts))


def _meanings(yes: str, labels: list[str]) -> list[Setting]:
    return [Setting("outcome", f"{each}={'yes' if each == yes else 'no'}") for each in labels]


def _sides_of_words(draft: Draft, outcome: Column) -> Iterator[Side]:
    """Yield what could be forecast of an outcome in other words: the name in another column, or one of those words."""
    told, tallies = draft.of("pick"), draft.outcome_columns if len(draft.outcome_columns) > 1 else []
    if outcome.is_margin and not tallies:
        for yes, came_true in ((ABOVE_ZERO, outcome.values > 0), (BELOW_ZERO, outcome.values < 0)):
            meanings = _meanings(yes, [ABOVE_ZERO, BELOW_ZERO])
            yield Side(f"If they are the chance of a number {yes}", meanings, came_true + 0 * outcome.values)
        return
    if outcome.is_numeric and not outcome.is_whole:
        return
    words = frozenset.intersection(*(each.words for each in draft.forecasts))
    others = [each for each in (*draft.free, *draft.key) if each.is_label and not each.is_dates]
    others = [each for each in others if not (tallies and each.is_numeric)]
    picks = outcome.echoes(told or others) if tallies or not told else told
    # The side that the forecast's header names may never have won.
    picks += [
        each
        for each in others
        if not told and each not in picks and (each.role == "pick" or (picks and each.words <= words))
    ]
    yield from _sides_of_names(draft, outcome, picks, words)
    choosing = [each for each in told or others if tallies and not picks and not each.is_numeric]
    groups = _pick_groups(draft, [each for each in choosing if each.contenders(draft.distinct)])
    for group in filter(None, groups if len(tallies) == 2 else ()):
        pair = _pair_up(tallies, group[0].contenders(draft.distinct))
        winner = np.where(tallies[0].values > tallies[1].values, pair[0].texts, pair[1].texts)
        came_true = np.array([each.is_equal(winner) for each in group]) + np.where(outcome.texts == DRAW, np.nan, 0)
        settings = [*assign("pick", group), *assign(SIDES, pair)]
        yield Side(f"If they are the chance of the one in {listed(group)}", settings, came_true, bool(told))
    if told and (picks or any(groups)):
        return
    labels = what_differs([each.address for each in tallies]) if tallies else list(outcome.labels.values())
    # Two words may be another language's yes and no, on a row for each option.
    options = Rows(draft).option_columns()[:1] if len(labels) == 2 else []
    spelled = {cell: text for text, cell in outcome.labels.items()}
    are_sides = len(labels) <= 2 or not WORDS["draw"].isdisjoint(outcome.labels)
    for label in labels if len(labels) <= MOST_LABELS else ():
        # Beside two scores, a pick such as "home" says only whose chance it is.
        settings = [*_meanings(label, labels), *(assign(CORRECT, tallies) if told else ())]
        is_named = frozenset() < header_words(label) <= (told[0].words if told else words) and are_sides and not picks
        if len(labels) == 1 and not is_named:
            return
        side = Side(
            f"If they are the chance of '{label}'", settings, outcome.is_equal(spelled.get(label, "?")), is_named
        )
        for option in (_as_option(each, side.came_true) for each in options):
            yield option._replace(settings=[*settings, *option.settings])
        yield side


def _sides_of_names(draft: Draft, outcome: Column, picks: list[Column], words: frozenset[str]) -> Iterator[Side]:
    """Yield each column whose name could be the one that is forecast to win, or the row's option."""
    told = bool(draft.told["pick"])
    options = [] if told else [each for each in Rows(draft).option_columns() if each in picks]
    yield from (_as_option(each, outcome.is_equal(each.texts)) for each in options)
    shared = frozenset.intersection(*(each.words for each in picks)) if len(picks) > 1 else frozenset()
    meant = [each for each in picks if (each.words - shared) & words]
    meant = meant or [each for each in picks if each.role in ("pick", "forecast")]
    for group in filter(None, _pick_groups(draft, picks)):
        came_true = np.array([outcome.is_equal(each.texts) for each in group])
        is_named = told or (group == meant and not options)
        yield Side(f"If they are the chance of the one in {listed(group)}", assign("pick", group), came_true, is_named)
