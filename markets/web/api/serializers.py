from typing import Any

from rest_framework import serializers

from markets.domain.history import LONGEST_EVIDENCE
from markets.domain.terms import LONGEST_REASON, TERM_NAMES
from markets.domain.validity import LONGEST_RATIONALE, is_value
from markets.models import Amendment, Forecast, Note, Participant, Question, Resolution, Tournament
from markets.models.questions import STATUSES
from markets.web.api.fields import (
    Edge,
    Flag,
    ForecastValues,
    Id,
    KnownFieldsOnly,
    Moment,
    Number,
    Outcome,
    StrictModelSerializer,
    Values,
)


class TournamentSerializer(StrictModelSerializer):
    aliases = serializers.ListField(child=serializers.CharField(), required=False, help_text="For Metaculus bots.")
    early_counts = Flag(
        write_only=True,
        required=False,
        help_text="On creation. True (the default): being early counts. False: only the answer at the deadline.",
    )

    class Meta:
        model = Tournament
        fields = [
            *("id", "slug", "title", "description", "public", "entry", "timezone", "aliases"),
            *("organisers_compete", "open_crowd", "early_counts", "planned_questions", "revisions"),
            *("models_compete", "is_simulated", "is_journal", "created_at", "finished_at"),
        ]
        extra_kwargs = {"slug": {"validators": []}, "title": {"required": False}}


class ParticipantSerializer(StrictModelSerializer):
    username = serializers.CharField(write_only=True, max_length=150)
    removal = serializers.CharField(
        write_only=True,
        required=False,
        allow_blank=True,
        max_length=LONGEST_REASON,
        help_text="A public reason here removes the person and all their bots. An empty one lets them back in.",
    )
    reason = serializers.CharField(
        write_only=True,
        required=False,
        allow_blank=True,
        max_length=LONGEST_REASON,
        help_text="For the public record: why they are reinstated, let back in or made an organiser.",
    )

    class Meta:
        model = Participant
        fields = [
            *("id", "username", "name", "kind", "is_organiser", "is_asked_to_organise"),
            *("disqualification", "removal", "reason", "removed_at"),
        ]
        read_only_fields = ["name", "kind"]


class AmendmentSerializer(StrictModelSerializer):
    text = serializers.CharField(max_length=LONGEST_EVIDENCE, help_text="The clarification, or why it is extended.")
    closes_at = Moment(required=False, allow_null=True, help_text="The new deadline, for an extension.")
    title = serializers.CharField(required=False, allow_blank=True, help_text="The title, if this mends it.")

    class Meta:
        model = Amendment
        fields = ["id", "text", "closes_at", "earlier_closes_at", "title", "earlier_title", "created_at"]
        read_only_fields = ["earlier_closes_at", "earlier_title", "created_at"]


class QuestionSerializer(StrictModelSerializer):
    tournament = serializers.CharField(source="tournament.slug", read_only=True)
    options = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="For a question with edges, the options that they make.",
    )
    edges = serializers.ListField(child=Edge(), required=False, help_text="Rising numbers, or dates and times.")
    quantiles = serializers.ListField(child=Number(), required=False)
    tags = serializers.ListField(child=serializers.CharField(), required=False)
    baseline = Values(required=False, allow_null=True, help_text="Written like a forecast.")
    opens_at = Moment(required=False, allow_null=True, help_text="Without it, it opens at its first forecast.")
    closes_at = Moment(allow_null=True)
    due_at = Moment(required=False, allow_null=True, help_text="When the answer is due, if after the deadline.")
    release_at = Moment(required=False, allow_null=True, help_text="Until then, only organisers see it.")
    status = serializers.ChoiceField(STATUSES, read_only=True)
    outcome = Outcome(read_only=True, allow_null=True)
    known_at = serializers.DateTimeField(read_only=True, allow_null=True)
    amendments = AmendmentSerializer(many=True, read_only=True)

    class Meta:
        model = Question
        fields = [
            *("id", "tournament", *TERM_NAMES, "published", "release_at", "released_at"),
            *("status", "outcome", "known_at", "amendments"),
        ]
        validators: list = []

    def to_internal_value(self, data: Any) -> Any:
        # Files call the key `question`.
        if isinstance(data, dict) and "question" in data and "key" not in data:
            data = {"key" if name == "question" else name: value for name, value in data.items()}
        current = outcome_json(self.instance, self.instance.outcome) if isinstance(self.instance, Question) else None
        if isinstance(data, dict) and data.get("outcome") not in (None, current):
            raise serializers.ValidationError({"outcome": ["Post an outcome to questions/{id}/resolutions/."]})
        fields = super().to_internal_value(data)
        # The options that its edges make can be sent back with the rest of what was read.
        if (
            isinstance(self.instance, Question)
            and self.instance.edges
            and fields.get("options") == options_of(self.instance)
        ):
            fields["options"] = []
        return fields

    def validate_baseline(self, values: list[float] | None) -> list[float]:
        return values or []

    def to_representation(self, question: Question) -> dict[str, Any]:
        derived = {"options": options_of(question), "outcome": outcome_json(question, question.outcome)}
        return super().to_representation(question) | derived


class ResolutionSerializer(StrictModelSerializer):
    outcome = Outcome(
        allow_null=True,
        max_length=200,
        help_text="yes, no, an option, a number, a date, lowest, highest, annulled or disputed. Null takes it back.",
    )
    known_at = Moment(required=False, allow_null=True, help_text="When the outcome became knowable, or now.")
    evidence = serializers.CharField(max_length=LONGEST_EVIDENCE)
    author = serializers.CharField(source="author.name", read_only=True, allow_null=True)
    replaces = Id(
        write_only=True,
        required=False,
        help_text="The id of the latest resolution you saw, or 0 for none. If it has changed, you get a 409.",
    )

    class Meta:
        model = Resolution
        fields = ["id", "question", "outcome", "known_at", "evidence", "author", "created_at", "replaces"]
        read_only_fields = ["question", "created_at"]

    def to_representation(self, resolution: Resolution) -> dict[str, Any]:
        outcome = outcome_json(resolution.question, resolution.outcome)
        return super().to_representation(resolution) | {"outcome": outcome}


class ForecastSerializer(KnownFieldsOnly, serializers.Serializer[Forecast]):
    id = serializers.IntegerField(read_only=True)
    question = Id(source="question_id")
    forecaster = serializers.CharField(source="participant.name", read_only=True)
    forecast = ForecastValues(
        source="stated",
        help_text="P(yes), a list of probabilities in option order, a list of quantile values, or withdrawn.",
    )
    rationale = serializers.CharField(
        source="shown_rationale", max_length=LONGEST_RATIONALE, allow_blank=True, allow_null=True, default=""
    )
    submitted_at = serializers.DateTimeField(read_only=True, allow_null=True, help_text="Set by the server.")
    too_late = serializers.BooleanField(source="is_too_late", read_only=True)
    imported = serializers.BooleanField(source="is_imported", read_only=True)


class NoteSerializer(StrictModelSerializer):
    class Meta:
        model = Note
        fields = ["id", "text", "is_private", "created_at"]
        read_only_fields = ["created_at"]


class NotedForecastSerializer(ForecastSerializer):
    notes = NoteSerializer(source="shown_notes", many=True, read_only=True)
    hidden_reason = serializers.CharField(read_only=True, help_text="Why an organiser hid its text, if one did.")


def options_of(question: Question) -> list[str]:
    return list(question.kind.labels(question.terms)) if question.edges else question.options


def outcome_json(question: Question, outcome: str) -> str | float | None:
    terms = question.terms
    measure = question.kind.measure(terms)
    return measure.as_json(outcome) if measure and is_value(terms, outcome) else outcome or None
