"""Creates, changes and deletes a tournament's boards."""

import re
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils.text import slugify

from markets.domain.errors import Conflict, Refused
from markets.domain.terms import changed_tags
from markets.models import Participant, Question, Tournament
from markets.storage.changes import lock_tournament, record_change
from markets.storage.validation import check_fields
from scoring.core.metrics import NUMERIC_METRICS
from scoring.core.per_question.periods import default_interval_level
from scoring.core.rules import DEFAULT_MIN_ANSWERED, RuleError, Rules, add_implied_rules
from scoring.models import Board, BoardVersion, PreparedResult, ScoredPart
from scoring.presenting.wording import board_title

DEFAULT_BOARDS = (Rules(), Rules(metric="log"), Rules(horizon="close"))
# A round's baseline is a price, so whoever skipped most of their questions would score much as the market does.
ROUND_RULES = Rules(
    horizon="close", missing="adjusted", needs_price=True, min_active_coverage=0.9, min_answered=DEFAULT_MIN_ANSWERED
)
ROUND_BOARDS = {"Against the market": ROUND_RULES, "Log loss and growth": replace(ROUND_RULES, metric="log")}
MOST_BOARDS = 20
FROZEN = "The boards were fixed by the first forecast on a weighted question."


def add_default_boards(tournament: Tournament, primary_horizon: str, **kwargs: Any) -> None:
    primary = Rules(horizon=primary_horizon)
    bins = "confidence" if tournament.is_journal else "deciles"
    for rules in [primary] if tournament.is_journal else DEFAULT_BOARDS:
        create_board(tournament, **rules.to_json() | {"bins": bins, "is_primary": rules == primary})


def add_numeric_board(tournament: Tournament, quantiles: set[tuple[float, ...]], **kwargs: Any) -> None:
    """Add a board for numeric questions, if the tournament has none.

    Nobody chose it, and it precedes every numeric forecast, so it is never "after the fact".
    """
    if not tournament.boards.filter(metric__in=NUMERIC_METRICS).exists():
        horizon = tournament.boards.get(is_primary=True).horizon
        _save(Board(tournament=tournament, metric="wis", horizon=horizon, level=default_interval_level(quantiles)))


@transaction.atomic
def create_board(tournament: Tournament, **fields: Any) -> Board:
    tournament = lock_tournament(tournament.pk)
    fields = _with_implied(fields, Board())
    board = Board(tournament=tournament, after_the_fact=tournament.boards_frozen_at is not None, **fields)
    if board.after_the_fact and board.is_primary:
        raise Conflict("is_primary", f"{FROZEN} One added later cannot be primary.", "frozen")
    if tournament.boards.count() >= MOST_BOARDS:
        raise Refused(None, f"A tournament can have at most {MOST_BOARDS} boards.")
    return _save(board)


@transaction.atomic
def update_board(board: Board, **fields: Any) -> Board:
    tournament = lock_tournament(board.tournament_id)
    board = tournament.boards.select_for_update(no_key=True).get(pk=board.pk)
    changes = {name: value for name, value in _with_implied(fields, board).items() if getattr(board, name) != value}
    if tournament.boards_frozen_at and (frozen := sorted(changes.keys() & fields.keys() - {"title"})):
        raise Conflict(frozen[0], f"{FROZEN} You can add another, labelled as chosen after the fact.", "frozen")
    if changes.get("is_primary") is False:
        raise Refused("is_primary", "A tournament needs a primary board. Make another one primary instead.")
    if board.title == _plain_title(board):
        board.title = ""
    for name, value in changes.items():
        setattr(board, name, value)
    if changes.keys() - {"title", "slug", "is_primary"}:
        board.revision += 1
    return _save(board)


@transaction.atomic
def delete_board(board: Board) -> None:
    board.tournament = lock_tournament(board.tournament_id)
    if not is_deletable(board):
        raise Conflict(None, "The primary board, and those fixed in advance, cannot be deleted.", "frozen")
    board.delete()
    record_change(board.tournament_id)


def is_deletable(board: Board) -> bool:
    return not board.is_primary and (board.after_the_fact or board.tournament.boards_frozen_at is None)


def check_retagging(question: Question, tags: list[str], **kwargs: Any) -> None:
    """Refuse to change a frozen question's tags if a fixed board selects by them.

    Otherwise an organiser could move a question on or off a board once they knew who had got it
    right.
    """
    is_fixed = Q(after_the_fact=False) | Q(tournament__finished_at__isnull=False)
    for board in Board.objects.filter(is_fixed, tournament=question.tournament_id):
        if changed := changed_tags(question.tags, tags, board.tag):
            raise Conflict(
                "tags",
                f"The board “{board}” selects questions by the tag '{changed[0]}', so a frozen question can neither "
                "gain nor lose it.",
                "frozen",
            )


def add_board_against(market: Participant) -> None:
    boards = market.tournament.boards
    if not boards.filter(reference=market).exists():
        horizon = boards.get(is_primary=True).horizon
        create_board(market.tournament, title="Against the market", horizon=horizon, reference=market)


def add_round_boards(tournament: Tournament, market: Participant, **kwargs: Any) -> None:
    """Add the boards against the market. In a blank tournament, they replace the default boards."""
    is_blank = not tournament.questions.exists() and tournament.boards_frozen_at is None
    defaults = [board for board in tournament.boards.filter(reference=None) if board.rules in DEFAULT_BOARDS]
    if is_blank:
        tournament.boards.filter(pk__in=[board.pk for board in defaults]).delete()
    for title, rules in ROUND_BOARDS.items():
        is_primary = is_blank and rules == ROUND_RULES
        create_board(tournament, title=title, reference=market, is_primary=is_primary, **rules.to_json())


def set_primary_rules(tournament: Tournament, rules: Rules, reference: Participant | None) -> Board:
    for board in tournament.boards.all():
        if board.rules == rules and board.reference == reference:
            return update_board(board, is_primary=True)
    return create_board(tournament, is_primary=True, reference=reference, **rules.to_json())


def amend_primary_rules(tournament: Tournament, chosen: dict[str, Any], reference: Participant | None) -> None:
    """Make a board primary that has the chosen rules, and otherwise those of the present primary."""
    primary = tournament.boards.get(is_primary=True)
    fields = _with_implied(chosen | {"reference": reference or primary.reference}, primary)
    wanted = Rules.from_json(primary.rules.to_json() | fields), fields["reference"]
    if wanted != (primary.rules, primary.reference):
        set_primary_rules(tournament, *wanted)


def _with_implied(fields: dict[str, Any], board: Board) -> dict[str, Any]:
    try:
        return add_implied_rules(fields, {"reference": board.reference_id, "missing": board.missing})
    except RuleError as error:
        raise Refused(error.field, str(error)) from None


def _save(board: Board) -> Board:
    try:
        rules = board.rules
    except RuleError as error:
        raise Refused(error.field, str(error)) from None
    check_fields(board, only=("slug", "title"))
    if board.reference and board.reference.tournament_id != board.tournament_id:
        raise Refused("reference", "The reference must take part in this tournament.")
    others = board.tournament.boards.exclude(pk=board.pk)
    taken = {"primary", *(slug.lower() for slug in others.values_list("slug", flat=True))}
    # A pair that differs only in capitals may be stored already.
    is_stored = Board.objects.filter(pk=board.pk, slug=board.slug).exists()
    if board.slug.lower() in taken and not is_stored:
        raise Conflict("slug", f"The address '{board.slug}' is taken.", "unique")
    stem = slugify(re.sub("[+:]", "-", "-".join([rules.metric, rules.horizon, *rules.tag])))[:70]
    slugs = [stem, *(f"{stem}-{number}" for number in range(2, MOST_BOARDS + 4))]
    board.slug = board.slug or next(slug for slug in slugs if slug not in taken)
    board.title = board.title or _free_title(board, set(others.values_list("title", flat=True)))
    if board.is_primary:
        others.update(is_primary=False)
    board.save()
    record_change(board.tournament_id)
    return board


def _free_title(board: Board, taken: set[str]) -> str:
    plain = _plain_title(board)
    titles = [plain, *(f"{plain} ({number})" for number in range(2, MOST_BOARDS + 4))]
    return next(title for title in titles if title not in taken)


def _plain_title(board: Board) -> str:
    """Return a board's default title, short enough for a number to follow.

    It has no person's name, which would outlive a change of that name.
    """
    against = ", against the reference" if board.reference_id else ""
    return f"{board_title(board.rules)}{against}"[:90]


def forget_published(journal: Tournament, **kwargs: Any) -> None:
    """Delete a journal's versions and results, any of which may name or score a deleted entry.

    The caller has locked the journal, and raises its revision.
    """
    # A worker that is still scoring the entry then finds its revision taken, and publishes nothing.
    journal.boards.update(published=None, scored_revision=journal.revision)
    BoardVersion.objects.filter(board__tournament=journal).only("pk").delete()
    ScoredPart.objects.filter(board__tournament=journal).delete()
    PreparedResult.objects.filter(tournament=journal).delete()
