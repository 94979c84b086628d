"""Proposes forecasts that are spread over columns: one for each option, or for each quantile."""

from itertools import chain, combinations, permutations
from typing import NamedTuple

import numpy as np

from markets.files.applying import what_differs
from markets.files.errors import Choice
from markets.files.headers import WORDS, header_words
from markets.files.mapping import OPTION_PREFIX, QUANTILE_PREFIX, SIDES
from markets.files.proposing.column import FEWEST_TO_CORRELATE, MOSTLY, Column
from markets.files.proposing.derived import FEWEST_TO_MATCH
from markets.files.proposing.draft import Draft, Guesses, assign, listed

MOST_COMBINED, MOST_OPTIONS, MOST_PERMUTED, ROWS_TO_ADD = 16, 100, 4, 100
# What 1/odds adds up to, with a bookmaker's margin.
BOOK = (0.97, 1.3)


class Naming(NamedTuple):
    """The column of each option, whether the headers say so, and its gain over a blind guess at the outcomes."""

    columns: dict[str, Column]
    is_exact: bool
    gain: float


def guess_spread(draft: Draft, columns: list[Column]) -> Guesses | None:
    outcome = draft.outcome
    if outcome and outcome.is_numeric and not outcome.is_yes_or_no and (quantiles := _guess_quantiles(draft)):
        return quantiles
    sets = _sets_that_add_up([each for each in columns if each.is_numeric])
    if outcome and outcome.share_of_yes_or_no == 1 and len(draft.outcome_columns) == 1:
        # Beside yes and no, prob1 and prob2 are two sides. But yes and maybe are options.
        sets = [each for each in sets if any(c.says("yes") for c in each) and not any(c.says("no") for c in each)]
    if not (outcome and outcome.labels):
        # With no outcomes to name them, two people's first few forecasts may add up by chance.
        sets = [each for each in sets if len(each[0].filled) >= FEWEST_TO_MATCH or each[0].says("probability")]
    if not sets or draft.mapping["option"]:
        return None
    sides, happened = _outcomes_by_label(draft)
    namings = sorted(
        (_name_options(each, happened) for each in sets), key=lambda each: _unlikeliness(each[0], happened)
    )
    best = namings[0][0]
    alike = [each[0] for each in namings if each[0].columns.keys() == best.columns.keys()]
    alike = [each for each in alike if _is_odds(each) == _is_odds(best)]
    cost = _unlikeliness(best, happened)
    choices = [_choice(alike, sides, cost)]
    choices += [_choice([each[0]], sides, _unlikeliness(each[0], happened)) for each in namings[:3] if len(sets) > 1]
    choices += [_choice([each], sides, cost + 1 + 10 * (best.gain - each.gain)) for each in namings[0][1:3]]
    is_sure = all(each.is_exact for each in alike) and not sides and cost < 1
    doubt = f"{listed(best.columns.values())} add up, so they may be one forecast's options."
    return Guesses(choices, "" if is_sure else doubt)


def _guess_quantiles(draft: Draft) -> Guesses | None:
    levels = {
        each.quantile_level: each for each in draft.free_beside_forecasts if each.quantile_level and each.is_numeric
    }
    if len(levels) < 2:
        return None
    medians = [each for each in draft.free_beside_forecasts if each.says("forecast") or "median" in each.words]
    low, high = levels[min(levels)].values, levels[max(levels)].values
    medians = [each for each in medians if ((low <= each.values) & (each.values <= high)).mean() > MOSTLY]
    choices = [
        Choice(
            f"If {listed(found.values())} are quantiles",
            [each for level in found for each in assign(f"{QUANTILE_PREFIX}{level:g}", [found[level]])],
        )
        for found in (*({0.5: each} | levels for each in medians[:1]), levels)
    ]
    # Headers such as P10 and P11 may number people, whose values would not rise from each to the next.
    falls = np.diff([levels[each].values for each in sorted(levels)], axis=0) < 0
    is_sure = 0.5 in levels or not medians
    is_sure &= min(levels) < 0.5 < max(levels) and not falls.any()
    return Guesses(choices, "" if is_sure else f"{listed(levels.values())} could be quantiles.")


def _sets_that_add_up(columns: list[Column]) -> list[list[Column]]:
    """Find sets of columns that add up to one, or to a book: neighbours first, and then any two to four."""
    starts = range(len(columns) if len(columns) <= MOST_OPTIONS else 0)
    runs = (columns[start:end] for start in starts for end in range(start + 2, len(columns) + 1))
    apart = (list(each) for size in (2, 3, 4) for each in combinations(columns[:MOST_COMBINED], size))
    sets: list[list[Column]] = []
    taken: set[Column] = set()
    for group in chain(runs, (each for each in apart if not each[0].may_be_odds or len(columns) < 8)):
        if taken.isdisjoint(group) and _add_up(group):
            sets.append(group)
            taken.update(group)
    return sets


def _add_up(columns: list[Column]) -> bool:
    values = np.array([each.values[:: len(each.values) // ROWS_TO_ADD + 1] for each in columns])
    if not np.isfinite(values).any(axis=1).all() or len({each.is_fractions for each in columns}) > 1:
        return False
    values = values[:, np.isfinite(values).sum(axis=0) > 1]
    totals, books = np.nansum(values, axis=0), np.nansum(1 / np.maximum(values, 1), axis=0)
    is_book = (BOOK[0] < books) & (books < BOOK[1]) & ~(values <= 1).any(axis=0)
    fits = (abs(totals - 1) < 0.021, abs(totals - 100) < 2.1, is_book)
    return any(each.sum() >= 0.9 * len(totals) > 0 for each in fits)


def _outcomes_by_label(draft: Draft) -> tuple[list[Column], dict[str, np.ndarray]]:
    """Return the two columns that name the sides, if the outcome names a winner, and where each outcome happened."""
    outcome, parts = draft.outcome, draft.outcome_columns
    if outcome is None:
        return [], {}
    # In a list of winners and losers, it is always the first side that wins.
    losers = [each for each in draft.free if each.name == "loser" and outcome.name == "winner"]
    if len(parts) == 1 and (sides := [*parts, *losers[:1]] if losers else outcome.contenders(draft.distinct)):
        won = {each.header: outcome.is_equal(each.texts) for each in sides}
        others = sorted(set(outcome.texts[sum(won.values()) == 0]))
        return sides, won | {outcome.labels[each]: outcome.is_equal(each) for each in others[:1]}
    happened = {outcome.labels[each]: outcome.is_equal(each) for each in sorted(outcome.labels)[:MOST_OPTIONS]}
    # Each side is an option, in its order, even if it never won.
    labels = what_differs([each.address for each in parts]) if len(parts) > 1 else []
    return [], dict.fromkeys(labels, np.zeros(len(outcome.texts))) | happened


def _name_options(columns: list[Column], happened: dict[str, np.ndarray]) -> list[Naming]:
    """Return ways to call each column by an outcome, the likeliest first. One left over keeps its own name."""
    own = dict(zip(columns, what_differs([each.header for each in columns]), strict=True))
    named: dict[Column, str] = {}
    exact = 0
    for is_alike in (_is_same_word, _is_short_for):
        for label in [each for each in happened if each not in named.values()]:
            alike = [each for each in columns if each not in named and is_alike(label.casefold(), each, own[each])]
            named |= {alike[0]: label} if len(alike) == 1 else {}
        exact = len(named) if is_alike is _is_same_word else exact
    rest = [each for each in columns if each not in named]
    labels = [each for each in happened if each not in named.values()]
    orders = permutations(rest, min(len(labels), len(rest))) if len(rest) <= MOST_PERMUTED else [tuple(rest)]
    namings = []
    for order in orders:
        names = own | named | dict(zip(order, labels, strict=False))
        names = names if len(set(names.values())) == len(columns) else own
        given = sum(np.nansum(happened[names[each]] * each.chances) for each in columns if names[each] in happened)
        gain = given / max(np.nansum(list(happened.values())), 1) - 1 / len(columns) if happened else 0
        namings.append(Naming({names[each]: each for each in columns}, exact == len(happened) > 0, float(gain)))
    # The order of the columns is a good guess too, which few rows may hide.
    [best, *others] = sorted(namings, key=lambda each: -each.gain)
    return [best, *sorted(others, key=lambda each: each is not namings[0])]


def _is_same_word(label: str, column: Column, own_name: str) -> bool:
    is_draw = label in WORDS["draw"] and len(label) > 1 and column.says("draw")
    is_within = frozenset() < header_words(label) <= column.words and header_words(label) >= header_words(own_name)
    return is_draw or label == own_name.casefold() or is_within


def _is_short_for(label: str, column: Column, own_name: str) -> bool:
    short, long = sorted((label, own_name.casefold()), key=len)
    if label in WORDS["draw"]:
        return column.says("draw") or own_name.casefold() in WORDS["draw"]
    # Of two teams, a is the first, and not the one that is away.
    return (long.startswith(short) and label not in "ab") or bool(header_words(label) & header_words(own_name))


def _is_odds(naming: Naming) -> bool:
    return any(each.may_be_odds for each in naming.columns.values())


def _unlikeliness(naming: Naming, happened: dict[str, np.ndarray]) -> float:
    """Return a penalty for leaving many outcomes without an option, or options that never happen unnamed."""
    unnamed = sum(np.nansum(happened[each]) for each in happened.keys() - naming.columns.keys())
    share = unnamed / max(np.nansum(list(happened.values())), 1)
    is_judged = np.nansum(list(happened.values())) >= FEWEST_TO_CORRELATE and not naming.is_exact
    is_idle = is_judged and (naming.gain <= 0 or len(naming.columns) > len(happened))
    return float(10 * share + 1.5 * is_idle + 0.1 * _is_odds(naming))


def _choice(namings: list[Naming], sides: list[Column], penalty: float) -> Choice:
    pairs = [pair for naming in namings for pair in naming.columns.items()]
    settings = [each for label, column in pairs for each in assign(OPTION_PREFIX + label.replace("=", r"\="), [column])]
    meanings = ", ".join(
        f"'{column.header}' is for '{label}'" for label, column in list(namings[0].columns.items())[:3]
    )
    others = f", and likewise in {len(namings) - 1:,} more set(s)" if len(namings) > 1 else ""
    return Choice(f"If {meanings}{others}", [*settings, *assign(SIDES, sides)], penalty)
