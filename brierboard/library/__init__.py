"""What `import brierboard` offers. It loads no Django, and the command line calls it."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal

from brierboard.library.board import Board
from brierboard.library.frames import Inputs, check_is_no_input, frame_library
from brierboard.library.keywords import Pairs, advising_in_python, as_texts, chosen_rules, read_files
from markets.files.errors import InputError
from scoring.pipeline.offline import OfflineBoard, is_fixed_in_advance, primary_rules, rules_for

__all__ = ["Board", "InputError", "score"]


def score(
    forecasts: Inputs,
    questions: Inputs | None = None,
    *,
    metric: str | None = None,
    horizon: str | None = None,
    missing: str | None = None,
    reference: str | None = None,
    min_coverage: float | None = None,
    min_active_coverage: float | None = None,
    min_answered: int | None = None,
    needs_price: bool | None = None,
    brier_scale: str | None = None,
    log_base: str | int | None = None,
    clip: float | Literal["none"] | None = None,
    level: float | None = None,
    bins: str | None = None,
    tag: str | Sequence[str] | None = None,
    transform: str | None = None,
    baseline_from: str | None = None,
    revisions: str | None = None,
    running: bool = False,
    timezone: str | None = None,
    column: Pairs = None,
    where: Pairs = None,
    outcome: Pairs = None,
    skip_bad_rows: bool = False,
    probabilities: str | None = None,
    dates: str | None = None,
    decimal: str | None = None,
    early_outcomes: str | None = None,
    side: str | None = None,
    closes_at: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    mapping: str | PathLike[str] | None = None,
    save_mapping: str | PathLike[str] | None = None,
    calibration: bool = False,
    report: str | None = None,
    compare: Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    lead_times: str | Sequence[str] | None = None,
    details: str | PathLike[str] | None = None,
    figures: str | PathLike[str] | None = None,
    title: str | None = None,
) -> Board:
    """Score forecasts, as `brierboard score` does. Scores are losses: lower is better.

    `forecasts` and `questions` are each a path, a pandas or polars frame, or a list of those. The keywords are the
    command's options, and None means its default. So for no clip at all, pass clip="none". An option that can be
    repeated takes a list or a dictionary, such as column={"forecast": "My guess", "question": ["season", "game"]}.

    Raises InputError for bad input, with the keywords that would settle it.
    """
    keywords = dict(locals())
    with advising_in_python(keywords):
        if details:
            check_is_no_input(details, "details", forecasts, questions)
        dataset = read_files(keywords)
        rules = rules_for(dataset, chosen_rules(keywords), reference)
        reference = reference or primary_rules(dataset).get("reference")
        is_exploration = not is_fixed_in_advance(dataset, rules, reference)
        scored = OfflineBoard(dataset, rules, reference, [rules.bins] if calibration else [], running, is_exploration)
        if dataset.tournament is None and (example := scored.describe_example(dataset)):
            dataset.notes.insert(0, example)
        board = Board(scored, dataset, frame_library(forecasts, questions), title or "")
        board.add_to_standings(calibration, report, compare, as_texts(by), lead_times)
        if details:
            board.write_details(details)
        if figures:
            board.write_figures(figures)
        return board
