from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.db.models import FloatField
from django.http import HttpRequest
from django.utils import timezone
from django.utils.timesince import timesince

from accounts.models import User
from markets.models import Participant, Tournament
from markets.storage.changes import lock_tournament
from markets.web.admin import ServiceAdmin, ServiceForm, TournamentFilter, own_tournaments
from markets.web.current_tournament import current_tournament
from markets.web.fields import LabelsField, ShareField
from scoring.models import RULE_NAMES, Board
from scoring.services.boards import create_board, delete_board, is_deletable, update_board

USUAL_WAIT = timedelta(minutes=1)


class BoardForm(ServiceForm):
    tag = LabelsField(
        label="Tags",
        required=False,
        help_text="Score only the questions that have all of these: economy | europe. If empty, every question.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.reference_id is None:
            self.initial["needs_price"] = True


@admin.register(Board)
class BoardAdmin(ServiceAdmin):
    form = BoardForm
    formfield_overrides = {**ServiceAdmin.formfield_overrides, FloatField: {"form_class": ShareField}}
    tournament_link = "Boards"
    list_display = ["title", "tournament", "is_primary", "is_current", "state"]
    list_filter = [TournamentFilter]
    list_select_related = ["tournament"]

    def get_fields(self, request: HttpRequest, obj: Board | None = None) -> list:
        state = ["state", "after_the_fact"] if obj else []
        return ["tournament", *state, "title", "slug", "is_primary", *_rule_fields(obj), "reference"]

    def get_readonly_fields(self, request: HttpRequest, obj: Board | None = None) -> list[str]:
        if obj is None:
            return []
        frozen = ["slug", "is_primary", *_rule_fields(obj), "reference"] if obj.tournament.boards_frozen_at else []
        return ["tournament", "state", "after_the_fact", *frozen]

    def get_form(self, request: HttpRequest, obj: Board | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if reference := form.base_fields.get("reference"):
            tournament = obj.tournament if obj else _tournament_chosen(request)
            reference.queryset = Participant.objects.filter(tournament=tournament).order_by("name")
            if tournament is None:
                reference.help_text += " To choose one, open Boards from the tournament's own page."
        return form

    def has_delete_permission(self, request: HttpRequest, obj: Board | None = None) -> bool:
        return obj is not None and is_deletable(obj)

    def lock(self, row: Board) -> None:
        lock_tournament(row.tournament_id)

    def create(self, user: User, values: dict[str, Any]) -> Board:
        return create_board(**_chosen(values, Board()))

    def update(self, instance: Board, values: dict[str, Any]) -> Board:
        return update_board(instance, **_chosen(values, instance))

    def delete_model(self, request: HttpRequest, obj: Board) -> None:
        delete_board(obj)

    def tags(self, board: Board) -> str:
        return ", ".join(board.tag) or "Every question"

    @admin.display(description="Current", boolean=True)
    def is_current(self, board: Board) -> bool:
        return not board.is_stale

    def state(self, board: Board) -> str:
        if not board.is_stale:
            return "Up to date."
        if board.error:
            return f"{board.why_stale} {board.error}"
        if timezone.now() - board.tournament.changed_at > USUAL_WAIT:
            waited = timesince(board.tournament.changed_at)
            return f"A change has waited {waited} to be rescored. Are the worker and the scheduler running?"
        return board.why_stale or ""


def _tournament_chosen(request: HttpRequest) -> Tournament | None:
    """Return the tournament that was posted, or that the organiser came from, or their only one."""
    own, posted = own_tournaments(request), request.POST.get("tournament", "")
    if posted.isdecimal():
        return own.filter(pk=int(posted[:18])).first()
    return current_tournament(request) or (own.get() if own.count() == 1 else None)


def _chosen(values: dict[str, Any], board: Board) -> dict[str, Any]:
    """Drop what the form sends although nobody chose it, so that the defaults apply."""
    unchosen = {
        "needs_price": values.get("reference") is None,
        "min_answered": values.get("min_answered") in (None, board.min_answered),
    }
    return {name: value for name, value in values.items() if not unchosen.get(name)}


def _rule_fields(board: Board | None) -> list[str]:
    """Return the names of the rule fields. On a frozen board, the tags are shown in words."""
    is_frozen = board is not None and board.tournament.boards_frozen_at is not None
    return ["tags" if is_frozen and name == "tag" else name for name in RULE_NAMES]
