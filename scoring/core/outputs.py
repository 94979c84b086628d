"""The core's outputs. They are stored and served as JSON, and the API's schema is made from them.

Entrants are ids here. `scoring.presenting.shapes` has the same with their names.
"""

from typing import Annotated, Literal, NotRequired, TypedDict

from scoring.core.figures import Figure, Json

Verdict = Literal["better", "worse", "unclear", "too_few"]
BlendVerdict = Literal["adds", "unclear", "too_few"]
Lead = Literal["real", "unclear", "too_few"]
Method = Literal["finished", "running"]
Interval = Annotated[list[float] | None, "95%: the low end, then the high one."]


class Bin(TypedDict):
    low: float
    high: float
    count: Annotated[int, "Distinct questions."]
    mean_stated: float | None
    hit_rate: float | None
    interval: Annotated[list[float] | None, "95%, for the hit rate."]
    thin: bool


class CurveStep(TypedDict):
    """One step of a calibration curve: how often forecasts from `low` to `high` came true."""

    low: float
    high: float
    hit_rate: float


class Decomposition(TypedDict):
    """The Brier score on yes-or-no questions, as miscalibration - discrimination + uncertainty."""

    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float
    curve: list[CurveStep]


class Tables(TypedDict):
    """The calibration table of each type of question, empty if there is no such question."""

    bins: list[Bin]
    categorical_bins: list[Bin]
    # Tables added since the first release are optional: see `Calibrator.for_storage`.
    ordered_bins: NotRequired[list[Bin]]


class Calibration(Tables):
    scheme: str
    decomposition: Decomposition | None


class LevelCoverage(TypedDict):
    """How often outcomes fell at or below one quantile.

    If it is well calibrated, `observed` is near `level`.
    """

    level: float
    count: Annotated[int, "Distinct questions."]
    observed: Annotated[float, "The share of outcomes at or below the quantile."]
    interval: Annotated[list[float], "95%, for that share."]
    thin: bool


class Estimate(TypedDict):
    """A difference in loss from an opponent, with its interval.

    On a board the opponent is the baseline or the reference. Both figures are null where there is
    none.
    """

    difference: Annotated[Figure, "Their loss less their opponent's."]
    interval: Interval


class Judgement(Estimate):
    verdict: Annotated[Verdict | None, "A claim that holds across the field and the season. An exploration has none."]


class RankRange(TypedDict):
    rank_range: Annotated[list[int] | None, "95%. Given for the top 200."]
    contender: Annotated[bool, "Ranked, and nobody is significantly better."]


class LossSplit(TypedDict, total=False):
    """The parts of a loss on a numeric board. Versions that release 0.1.0 published lack them."""

    spread: Annotated[
        float | None, "Numeric boards: with the next two, it adds up to the score of their own forecasts."
    ]
    overprediction: float | None
    underprediction: float | None


class RangeFigures(LossSplit, total=False):
    """The figures that describe an entrant's ranges. Only numeric boards have them."""

    hits: Annotated[float | None, "Numeric boards: outcomes inside their interval, of `ranges`."]
    ranges: int | None
    hit_rate: float | None
    mean_width: float | None
    interval_score: float | None
    in_50_range: Annotated[float | None, "Numeric boards: the share of outcomes in their central 50% interval."]
    in_90_range: Annotated[float | None, "The same for 90%. Hubs call these two interval coverage."]


class Blend(TypedDict):
    """The blend of an entrant with the reference that would have scored best. It ranks nobody."""

    weight: Annotated[float | None, "The entrant's share in it. Null for an exact echo."]
    verdict: Annotated[BlendVerdict | None, "Whether that share is proven to be over 0. An exploration has none."]


class ReferenceFigures(TypedDict, total=False):
    """The figures that compare an entrant with the reference.

    Only probability boards with a reference have them, and not in versions from before they were
    added.
    """

    distance: Annotated[float | None, "With a reference: the mean gap to its probabilities, where both had one."]
    growth: Annotated[Figure, "Log boards with a reference: a Kelly bettor's hypothetical return per question."]
    blend: Annotated[Blend, "Brier boards with a reference."]


class Entry(Judgement, RankRange, RangeFigures, ReferenceFigures):
    entrant: Annotated[int, "Their id in this tournament."]
    rank: int | None
    unranked: Annotated[str | None, "Why the rank is null."]
    score: Annotated[Figure, "The weighted mean loss. Lower is better."]
    skill: Annotated[Figure, "1 - score / the baseline's score."]
    own_score: Annotated[Figure, "The mean over only what they covered. It ranks nobody."]
    coverage: float
    answered: int
    clipped: int
    peer: Annotated[Figure, "The others' mean loss less their own. Higher is better."]
    relative: NotRequired[Annotated[Figure, "Numeric boards: the hubs' relative skill. The baseline's is 1."]]
    active_coverage: NotRequired[Annotated[float, "Boards with `min_active_coverage`: coverage of their own stay."]]
    ahead_of_leader: NotRequired[Annotated[bool, "Only if proven, on the questions that both answered."]]
    answers_needed: NotRequired[Annotated[int, "Adjusted boards: how many more answered groups a rank takes."]]
    before_cutoff: NotRequired[Annotated[int, "Answered questions that resolved before their knowledge cut-off."]]
    before_cutoff_undated: NotRequired[
        Annotated[int, "How many of `before_cutoff` are dated only by when they were due."]
    ]


class Crowd(RangeFigures):
    """The crowd's figures, scored like an entrant's.

    Until a board is first scored, it has only a null score.
    """

    score: Figure
    skill: NotRequired[Figure]
    coverage: NotRequired[float | None]
    difference: NotRequired[Figure]
    interval: NotRequired[Interval]
    verdict: NotRequired[Verdict | None]
    calibration: NotRequired[Calibration | None]


class Baseline(TypedDict):
    score: Annotated[Figure, "The reference forecaster's, if the board has one."]


class Exclusion(TypedDict):
    question: str
    reason: str


class QuestionCount(TypedDict):
    scored: int
    excluded: list[Exclusion]


class ClaimsBasis(TypedDict):
    """The questions and the method that `lead` and the verdicts rest on."""

    method: Annotated[Method, "`finished` is sharper. It needs a number of questions that was fixed and kept."]
    questions: Annotated[int, "With a reference, only those that it forecast."]
    groups: Annotated[int, "How many independent observations those questions make."]
    due_by: Annotated[str | None, "The last scheduled end that has passed."]
    not_due: Annotated[int, "Scored questions that ended early, and count once their scheduled end has passed."]
    next_due: Annotated[str | None, "The first of those ends."]
    held_back: Annotated[int, "Scored questions that count once the overdue ones beside them are settled."]
    held_ends: Annotated[list[str], "Their scheduled ends."]
    revisions: NotRequired[Annotated[str, "The rule for revised outcomes, if there is one, until the finish."]]
    not_final: NotRequired[Annotated[int, "Scored questions that count once a later version of the data is stored."]]
    lagging: NotRequired[Annotated[list[str], "The keys of any of those that were due by `due_by`."]]


class BoardClaims(TypedDict, total=False):
    """A board's claims about its whole field. Versions that release 0.1.0 published lack them."""

    finished: bool
    lead: Annotated[Lead | None, "Whether the leader beats every ranked rival by more than luck explains."]
    repeatable: Annotated[float | None, "The share of the spread between ranked entrants that would show again."]
    reference_coverage: Annotated[
        float, "Only with a reference. Differences and verdicts use only this share of the scored time."
    ]
    claims: Annotated[ClaimsBasis | None, "Null on an exploration, which makes none."]


class BoardFacts(BoardClaims):
    rules: Annotated[Json, "The board's rules, and its `reference`."]
    provisional: bool
    questions: QuestionCount
    baseline: Baseline


class StoredCrowd(Crowd):
    # Keyed by scheme of bins. They are stored because, unlike an entrant's, they need everyone's forecasts.
    calibrations: NotRequired[dict[str, Calibration]]


class Standings(BoardFacts):
    crowd: StoredCrowd
    entries: list[Entry]
    # Added when the board is published.
    imported: NotRequired[bool]


class UsedForecast(TypedDict):
    id: int
    submitted_at: str | None
    forecast: float | list[float]
    share: Annotated[float, "Of the question's scored time."]
    loss: Figure


class Line(TypedDict):
    """One entrant's result on one question."""

    question: str
    forecasts: Annotated[list[UsedForecast], "Up to 1,000: the first, and those that added most to the loss."]
    forecast_count: int
    coverage: float
    loss: Figure
    baseline_loss: Figure
    weight: Annotated[float, "The effective weight."]
    contribution: Annotated[Figure, "With `adjustment`, these add up to the score."]
    withdrawn: NotRequired[Annotated[bool, "Only if a withdrawal left them with no forecast for some scored time."]]
    hit: NotRequired[Annotated[float | None, "Numeric boards: the share of their time that the range held."]]
    stated: NotRequired[Annotated[float, "Beside a reference: their mean chance of yes, or else of what happened."]]
    price: NotRequired[Annotated[float, "The reference's, over the same time."]]
    distance: NotRequired[Annotated[float, "The mean gap between the two forecasts."]]
    before_cutoff: NotRequired[Annotated[bool, "They answered it, and it resolved before their knowledge cut-off."]]


class SliceScore(TypedDict):
    name: str
    count: int
    answered: int
    coverage: float
    score: Figure
    baseline_score: Figure
    skill: Figure


class Slice(SliceScore, Tables):
    """An entrant's score and calibration on one tag or quarter.

    On an adjusted board it covers only their active period, and is not adjusted.
    """


class Slices(TypedDict):
    tags: list[Slice]
    quarters: list[Slice]


class Topic(TypedDict):
    tag: str
    name: NotRequired[Annotated[str, "For a heading: the tag without its prefix, or the name of the place."]]
    count: Annotated[int, "Scored questions."]
    baseline_score: Figure


class Progress(TypedDict):
    """Running mean losses, after each of the `counts` of questions in the order of their outcomes."""

    counts: list[int]
    times: list[str | None]
    baseline: list[Figure]
    entrants: list[int]
    scores: list[list[Figure]]


class DecidingQuestion(TypedDict):
    question: str
    losses: list[Figure]
    contribution: Annotated[Figure, "To the difference."]


class HeadToHead(Estimate):
    """Two entrants compared on the questions that both answered.

    `difference` is the first's loss less the second's.
    """

    overlap: Annotated[int, "Questions that both answered."]
    scores: Annotated[list[Figure] | None, "On those questions."]
    baseline_score: Figure
    verdict: Annotated[Literal[Verdict, "not_comparable"] | None, "For this pair alone. An exploration has none."]
    claimed_on: Annotated[int, "How many of the shared questions the verdict rests on."]
    deciding: list[DecidingQuestion]


class TeamMate(TypedDict):
    entrant: Annotated[int, "Their id in this tournament."]
    counted: Annotated[int, "The scored questions on which they count for the team."]
    counts_from: Annotated[str | None, "For a late joiner: they count on the questions that open after this."]
    counts_until: Annotated[str | None, "When they were removed or disqualified. No later question counts."]


class TeamFigures(TypedDict):
    team: str
    rank: int | None
    unranked: Annotated[str | None, "Why the rank is null: no_forecast, low_coverage or no_baseline."]
    score: Annotated[Figure, "The weighted mean, over the questions, of its members' mean loss. Lower is better."]
    skill: Annotated[Figure, "1 - score / the baseline's score."]
    coverage: Annotated[float, "The share of that which its members' own forecasts cover."]


class Team(TeamFigures):
    members: list[TeamMate]


class TeamStandings(TypedDict):
    """The scores and ranks of a board's teams, which come with no claims."""

    baseline: Baseline
    teams: list[Team]
