from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import signed_in
from markets.domain.signing import fingerprint
from markets.forecasts.receipts import fresh_receipt, instance_signer
from markets.web.api.base import ApiView


class ContextShape(serializers.Serializer):
    stored_at = serializers.DateTimeField(help_text="After any wait for the database.")
    kind = serializers.CharField()
    secondary_bot = serializers.BooleanField()
    sole_name = serializers.BooleanField(help_text="Nobody else in the tournament has, or will have, a name like it.")


class ReceiptShape(serializers.Serializer):
    version = serializers.IntegerField()
    tournament = serializers.CharField()
    question = serializers.CharField(help_text="Its key.")
    terms = serializers.CharField(help_text="The SHA-256 of its frozen terms.")
    entrant = serializers.IntegerField()
    forecaster = serializers.CharField()
    forecast = serializers.ListField(child=serializers.FloatField(), help_text="Empty for a withdrawal.")
    submitted_at = serializers.DateTimeField()
    context = ContextShape()  # type: ignore[assignment]
    path = serializers.ListField(child=serializers.CharField())
    signature = serializers.CharField()


class KeyShape(serializers.Serializer):
    algorithm = serializers.CharField()
    public_key = serializers.CharField()
    fingerprint = serializers.CharField()


class Key(ApiView):
    @extend_schema(responses=KeyShape)
    def get(self, request: Request) -> Response:
        """Get the public key that signs receipts and audit bundles."""
        public_key = instance_signer().public_key
        return Response({"algorithm": "Ed25519", "public_key": public_key, "fingerprint": fingerprint(public_key)})


class OneReceipt(ApiView):
    permission_classes = [IsAuthenticated]

    @extend_schema(responses=ReceiptShape)
    def get(self, request: Request, id: int) -> Response:
        """Get a fresh receipt for a forecast of your own.

        It shows only what the server holds now.
        """
        return Response(fresh_receipt(signed_in(request), id))
