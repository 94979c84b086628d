"""The least that Django and DRF can do, behind the same server and middleware as the product."""

from django.http import JsonResponse
from django.urls import path
from django.utils import timezone
from rest_framework.decorators import api_view, throttle_classes
from rest_framework.response import Response

from brierboard.urls import urlpatterns as product
from markets.models import Forecast, Tournament
from markets.models.forecasts import pack


def one_query(request, pk):
    return JsonResponse({"title": Tournament.objects.get(pk=pk).title})


def _row(item, participant, now):
    return Forecast(
        question_id=item["question"],
        participant_id=participant,
        submitted_at=now,
        packed_values=pack([item["forecast"]]),
    )


@api_view(["POST"])
@throttle_classes([])
def one_insert(request, participant):
    row = _row(request.data, participant, timezone.now())
    row.save()
    return Response({"id": row.pk}, 201)


@api_view(["POST"])
@throttle_classes([])
def bulk_insert(request, participant):
    now = timezone.now()
    rows = Forecast.objects.bulk_create([_row(item, participant, now) for item in request.data])
    return Response([{"id": row.pk} for row in rows], 201)


urlpatterns = [
    path("bare/read/<int:pk>/", one_query),
    path("bare/insert/<int:participant>/", one_insert),
    path("bare/bulk/<int:participant>/", bulk_insert),
    *product,
]
