from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.exceptions import NotAuthenticated, NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import signed_in
from markets.domain.attributes import ASKING_ATTRIBUTES
from markets.domain.errors import Forbidden, Refused
from markets.domain.terms import LONGEST_NAME
from markets.models import Participant
from markets.people.model_entrants import MOST_MODELS_AT_ONCE, correct_attributes, enter_models, replace_token
from markets.web.api.base import BatchView, TournamentView
from markets.web.api.errors import number_items_if
from markets.web.api.fields import NUMBER, KnownFieldsOnly
from markets.web.api.schema import one_or_many


@extend_schema_field(
    {"type": "object", "additionalProperties": {"oneOf": [{"type": "string", "nullable": True}, NUMBER]}}
)
class AttributesField(serializers.JSONField):
    def to_internal_value(self, data: object) -> dict:
        if not isinstance(data, dict):
            raise serializers.ValidationError('Expected an object, such as {"organisation": "Acme"}.')
        return data


class ModelEntrantSerializer(KnownFieldsOnly):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=LONGEST_NAME)
    attributes = AttributesField(
        required=False, help_text="organisation, release_date, knowledge_cutoff, cost, and any others as short text."
    )
    unranked = serializers.SerializerMethodField(help_text="Null if it is ranked, or else late_model or disqualified.")

    def get_unranked(self, model: Participant) -> str | None:
        return model.why_unranked(model.tournament)


class ModelWithTokenSerializer(ModelEntrantSerializer):
    token = serializers.CharField(read_only=True, help_text="It is shown only this once.")


class ModelsView(TournamentView):
    serializer_class = ModelEntrantSerializer
    queryset = Participant.objects.none()
    organisers_only = True

    def get_queryset(self) -> QuerySet[Participant]:
        return self.tournament.model_entrants

    def get_object(self) -> Participant:
        return get_object_or_404(self.get_queryset(), pk=self.kwargs["id"])

    def serialize_with_token(self, model: Participant, token: str) -> dict:
        return {**self.get_serializer(model).data, "token": token}


class Models(ModelsView, BatchView, generics.ListAPIView):
    """A tournament's models: the entrants that its organisers run. For organisers only."""

    largest_batch = MOST_MODELS_AT_ONCE

    @extend_schema(request=one_or_many(ModelEntrantSerializer), responses={201: one_or_many(ModelWithTokenSerializer)})
    def post(self, request: Request, slug: str) -> Response:
        """Enter one model, or a list of them: all or none. They are ranked if the first came before any forecast."""
        entries, is_batch = self.validated_items()
        with number_items_if(is_batch):
            entered = enter_models(self.tournament, signed_in(request), entries)
        data = [self.serialize_with_token(model, token) for model, token in entered]
        return Response(data if is_batch else data[0], status=201)


class OneModel(ModelsView, generics.RetrieveAPIView):
    def patch(self, request: Request, **path: Any) -> Response:
        """Correct a model's attributes. Those that you leave out stay, and null removes one."""
        model = self.get_object()
        changes = self.get_serializer(model, data=request.data, partial=True)
        changes.is_valid(raise_exception=True)
        if changes.validated_data.get("name", model.name) != model.name:
            raise Refused("name", "A model's name cannot change: its receipts vouch for it.")
        attributes = changes.validated_data.get("attributes", {})
        self.check_may_change(model, attributes)
        return Response(self.get_serializer(correct_attributes(model, attributes)).data)

    def check_may_change(self, model: Participant, attributes: dict) -> None:
        """Accept any change, since an organiser is making it."""


class OwnModel(OneModel):
    """The model whose token this is. It may change only `prompt_hash`, `samples` and `price_shown`."""

    def check_permissions(self, request: Request) -> None:
        if not request.user.is_authenticated:
            raise NotAuthenticated

    def get_object(self) -> Participant:
        model = self.get_queryset().filter(user=signed_in(self.request)).first()
        if model is None:
            raise NotFound("This is not the token of one of this tournament's models.")
        return model

    def check_may_change(self, model: Participant, attributes: dict) -> None:
        changed = {name for name, value in attributes.items() if value != model.attributes.get(name)}
        if not changed.issubset(ASKING_ATTRIBUTES):
            allowed = ", ".join(ASKING_ATTRIBUTES)
            raise Forbidden("attributes", f"A model can change only {allowed}.", "permission_denied")


class ModelToken(ModelsView):
    @extend_schema(request=None, responses={201: ModelWithTokenSerializer})
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Give the model a new token. The earlier one stops working."""
        model = self.get_object()
        KnownFieldsOnly(data=request.data).is_valid(raise_exception=True)
        return Response(self.serialize_with_token(model, replace_token(model, signed_in(request))), status=201)
