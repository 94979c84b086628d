"""Proposes a mapping for a file's tables, one step at a time, and asks at the first that is in doubt.

No step touches the data. Each returns its guesses as options, the likeliest first. That one is taken unasked only if
the headers say so, and no column that could change the result is left unaccounted for.
"""

from collections.abc import Callable

from markets.files.errors import InputError
from markets.files.proposing import accounting, forecasts, forms, keys, names, outcomes, repeats, sides
from markets.files.proposing.column import Column
from markets.files.proposing.draft import Draft, Guesses, listed

# Each step, and what finds the unused columns that could have been its answer too.
STEPS: tuple[tuple[Callable[[Draft], Guesses | None], Callable[[Draft], list[Column]] | None], ...] = (
    (names.guess_marked_attributes, None),
    (forms.guess_form, None),
    (keys.guess_shared_key, None),
    (outcomes.guess_outcome, accounting.other_outcomes),
    (accounting.check_status, None),
    (names.guess_named_roles, None),
    (forecasts.guess_forecasts, accounting.other_probabilities),
    (sides.guess_side, accounting.other_sides),
    (keys.guess_forecaster, None),
    (keys.guess_key, None),
    (repeats.guess_repeats, None),
    (repeats.guess_other_times, None),
    (names.guess_details, None),
    (accounting.check_new_columns, None),
    (sides.check_new_sides, None),
)


class Doubt(InputError):
    """A question about what the columns are, rather than about a cell."""


def propose(draft: Draft, may_ask: bool = True) -> Draft:
    """Complete a draft, or raise the first doubt with its choices.

    Unless it `may_ask`, it takes every likeliest guess, which is only fit for showing.
    """
    for step, find_unaccounted in STEPS:
        guesses = step(draft)
        if guesses is None:
            continue
        doubt = guesses.doubt
        draft = draft.with_settings(guesses.unasked or (guesses.choices[0].settings if guesses.choices else ()))
        if not doubt and guesses.choices and find_unaccounted and (strays := find_unaccounted(draft)):
            doubt = f"{listed(strays)} could {guesses.subject} too."
        if not doubt and guesses.is_weak and len(guesses.choices) > 1 and draft.told.options.is_trial:
            # The file is being asked about anyway, so this step's other answers may be offered too.
            [first, *others] = guesses.choices
            raise Doubt(choices=[first, *(each._replace(penalty=each.penalty + 1) for each in others)])
        if doubt and may_ask:
            raise Doubt(f"{draft.tables.forecasts.name}: {doubt}", choices=guesses.choices)
    return draft
