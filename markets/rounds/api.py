import time
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from markets.domain.rounds import HOW_CHOSEN, MOST_PER_ROUND, Rule
from markets.models import Round, RoundRule
from markets.rounds.pool_previews import collect_result, request_preview
from markets.rounds.reports import rounds_visible_to
from markets.rounds.rules import checked_rule, request_round, rule_in_force, state_rule, stop_rounds
from markets.venues.connectors import VENUES
from markets.web.api.base import TournamentView
from markets.web.api.fields import KnownFieldsOnly, Moment, Number

# Proxies commonly hang up after a minute.
PREVIEW_WAIT_SECONDS, SECONDS_BETWEEN_CHECKS = 50, 0.5


class RuleTermsSerializer(KnownFieldsOnly):
    venues = serializers.ListField(child=serializers.ChoiceField(list(VENUES)), default=list(VENUES), max_length=20)
    topics = serializers.ListField(child=serializers.CharField(), default=list, help_text="As the venues name them.")
    search = serializers.CharField(default="", allow_blank=True)
    min_volume = Number(default=Rule.min_volume, help_text="In each venue's own unit.")
    min_price = Number(default=Rule.min_price)
    max_price = Number(default=Rule.max_price)
    settles_within_days = Number(default=Rule.settles_within_days)
    count = serializers.IntegerField(default=Rule.count)
    per_event = serializers.IntegerField(default=Rule.per_event)
    every_days = Number(default=Rule.every_days)
    hours_to_answer = Number(default=Rule.hours_to_answer)


class RuleSerializer(RuleTermsSerializer):
    first_round_at = Moment(default="", help_text="By default at once or, if a rule is in force, at its next date.")
    number = serializers.IntegerField(read_only=True)
    seed = serializers.CharField(read_only=True)
    stated_at = serializers.DateTimeField(read_only=True)
    hours_apply_from = serializers.DateTimeField(
        read_only=True, help_text="Rounds that open before this still give an earlier rule's longer time."
    )
    next_round_at = serializers.DateTimeField(read_only=True)
    ended_at = serializers.DateTimeField(read_only=True, allow_null=True)

    def to_representation(self, stated: RoundRule) -> dict[str, Any]:
        return super().to_representation(vars(stated) | stated.terms | {"hours_apply_from": stated.hours_apply_from})


class RoundSerializer(KnownFieldsOnly):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(read_only=True)
    tag = serializers.CharField(read_only=True, help_text="Its questions have this tag.")
    status = serializers.ChoiceField(["opening", "retrying", "failed", "open", "closed"], read_only=True)
    hand_picked = serializers.BooleanField(source="is_hand_picked", read_only=True)
    chosen = serializers.ChoiceField(list(HOW_CHOSEN), read_only=True)
    rule = RuleSerializer(read_only=True, allow_null=True)
    addresses = serializers.ListField(
        child=serializers.CharField(max_length=1000),
        required=False,
        allow_empty=False,
        max_length=MOST_PER_ROUND,
        help_text="Of markets or events. Without them, the markets are drawn by the rule.",
    )
    opens_at = serializers.DateTimeField(read_only=True, allow_null=True)
    closes_at = Moment(required=False, allow_null=True, help_text="With addresses. By default, as in other rounds.")
    questions = serializers.IntegerField(source="size", read_only=True)
    pool_size = serializers.IntegerField(read_only=True)
    left_out = serializers.DictField(child=serializers.CharField(), read_only=True)
    error = serializers.CharField(read_only=True, help_text="Why it has not opened yet.")


class ListingSerializer(serializers.Serializer):
    market = serializers.CharField(source="key")
    event = serializers.CharField()
    title = serializers.CharField()
    url = serializers.CharField()
    price = serializers.FloatField()
    volume = serializers.FloatField()
    settles_at = serializers.DateTimeField()


class PoolPreviewSerializer(serializers.Serializer):
    round_size = serializers.IntegerField()
    problems = serializers.DictField(child=serializers.CharField(), help_text="Venues that could not be searched.")
    skipped = serializers.DictField(child=serializers.CharField(), help_text="Topics that a venue does not have.")
    markets = ListingSerializer(many=True)


class Rounds(TournamentView, generics.ListAPIView):
    """A tournament's rounds, newest first. Only organisers see those that have not opened."""

    serializer_class = RoundSerializer
    queryset = Round.objects.none()

    def get_queryset(self) -> QuerySet[Round]:
        return rounds_visible_to(self.request.user, self.tournament)

    @extend_schema(responses={202: RoundSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Ask for a hand-picked round. A worker fetches its markets and opens it: watch its `status`."""
        given = _validated(self, request)
        round = request_round(self.tournament, given.get("addresses", ()), given.get("closes_at") or "")
        return Response(self.get_serializer(self.get_queryset().get(pk=round.pk)).data, status.HTTP_202_ACCEPTED)


class TheRule(TournamentView):
    serializer_class = RuleSerializer

    def get(self, request: Request, slug: str) -> Response:
        """Get the rule in force."""
        stated = rule_in_force(self.tournament)
        if stated is None:
            raise NotFound("No rule is in force.")
        return Response(self.get_serializer(stated).data)

    def put(self, request: Request, slug: str) -> Response:
        """State a rule, in place of any in force. The scheduler then opens its rounds."""
        terms = _validated(self, request, rule_in_force(self.tournament))
        first_round_at = terms.pop("first_round_at")
        return Response(self.get_serializer(state_rule(self.tournament, checked_rule(**terms), first_round_at)).data)

    def delete(self, request: Request, slug: str) -> Response:
        """Stop the rounds."""
        stop_rounds(self.tournament)
        return Response(status=status.HTTP_204_NO_CONTENT)


class RulePreview(TournamentView):
    serializer_class = RuleTermsSerializer

    @extend_schema(responses={200: PoolPreviewSerializer, 202: None})
    def post(self, request: Request, slug: str) -> Response:
        """List the markets that meet a rule now.

        A worker searches. If that is slow, you get 202: send the same again.
        """
        preview = request_preview(checked_rule(**_validated(self, request)), self.tournament)
        give_up_at = time.monotonic() + PREVIEW_WAIT_SECONDS
        while (result := collect_result(preview)) is None:
            if time.monotonic() >= give_up_at:
                return Response(status=status.HTTP_202_ACCEPTED, headers={"Retry-After": "5"})
            time.sleep(SECONDS_BETWEEN_CHECKS)
        return Response(PoolPreviewSerializer(result).data)


def _validated(view: TournamentView, request: Request, instance: Any = None) -> dict[str, Any]:
    serializer = view.get_serializer(instance, data=request.data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
