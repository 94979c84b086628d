from django.db.models import QuerySet
from rest_framework import generics, serializers
from rest_framework.permissions import IsAuthenticated

from accounts.models import signed_in
from markets.domain.validity import LONGEST_RATIONALE
from markets.forecasts.api.forecasts import ReceiptShape
from markets.forecasts.api.pagination import NotedPagination
from markets.forecasts.submitting import fresh_receipt
from markets.journal.entries import add_entry, delete_entry, journal_entries
from markets.models import Forecast
from markets.web.api.base import ApiView
from markets.web.api.fields import KnownFieldsOnly, Moment, Values
from markets.web.api.serializers import NoteSerializer


class JournalEntrySerializer(KnownFieldsOnly):
    id = serializers.IntegerField(read_only=True, help_text="The forecast's, for adding notes.")
    question = serializers.IntegerField(source="question_id", read_only=True, help_text="For resolving it.")
    tournament = serializers.CharField(source="question.tournament.slug", read_only=True)
    claim = serializers.CharField(source="question.title")
    forecast = Values(source="stated", help_text="A probability, or the two ends of a 90% range.")
    due = Moment(source="question.closes_at")
    base_rate = Values(source="question.baseline", required=False, allow_null=True)
    unit = serializers.CharField(source="question.unit", required=False, allow_blank=True)
    reasoning = serializers.CharField(
        source="shown_rationale", max_length=LONGEST_RATIONALE, allow_blank=True, default=""
    )
    timezone = serializers.CharField(write_only=True, required=False, help_text="Sets the journal's time zone.")
    status = serializers.CharField(source="question.status", read_only=True)
    submitted_at = serializers.DateTimeField(read_only=True)
    notes = NoteSerializer(source="shown_notes", many=True, read_only=True)
    receipt = ReceiptShape(read_only=True, required=False, help_text="Only on creation.")


class Journal(ApiView, generics.ListCreateAPIView):
    """Your private journal, newest first. Resolve an entry as you would any question."""

    serializer_class = JournalEntrySerializer
    pagination_class = NotedPagination
    permission_classes = [IsAuthenticated]
    queryset = Forecast.objects.none()

    def get_queryset(self) -> QuerySet[Forecast]:
        user = signed_in(self.request)
        return journal_entries(user).for_display(user).select_related("question__tournament")

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        fields, terms = serializer.validated_data, serializer.validated_data["question"]
        serializer.instance = add_entry(
            signed_in(self.request),
            claim=terms["title"],
            forecast=fields["stated"],
            due=terms["closes_at"],
            base_rate=terms.get("baseline"),
            reasoning=fields["shown_rationale"],
            unit=terms.get("unit", ""),
            zone=fields.get("timezone", ""),
        )
        serializer.instance.receipt = fresh_receipt(signed_in(self.request), serializer.instance.pk)  # type: ignore[attr-defined]


class JournalEntry(ApiView, generics.DestroyAPIView):
    """Delete an entry for good, with its reasoning, notes and resolution."""

    serializer_class = JournalEntrySerializer
    permission_classes = [IsAuthenticated]
    queryset = Forecast.objects.none()
    lookup_field = "id"

    def get_queryset(self) -> QuerySet[Forecast]:
        return journal_entries(signed_in(self.request))

    def perform_destroy(self, instance: Forecast) -> None:
        delete_entry(instance)
