"""Pagination for forecasts, whose notes can be very long."""

from typing import Any

from django.db.models import Sum
from django.db.models.functions import Length
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from markets.models import Note
from markets.web.admission import LARGE_READS, MUCH_TEXT, admit
from markets.web.api.protocol import Pagination

MOST_TEXT = 8_000_000


class NotedPagination(Pagination):
    """Pagination that ends a page early, at the item whose text takes it past `MOST_TEXT`.

    The `next` link goes on from there.
    """

    def text_lengths(self, ids: list[int], request: Request) -> dict[int, int]:
        """Return how much text each of these items has. Here they are forecasts, and it is their notes'."""
        notes = Note.objects.readable_by(request.user).filter(forecast__in=ids).order_by()
        return dict(notes.values_list("forecast").annotate(length=Sum(Length("text"))))

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list | None:
        ids = super().paginate_queryset(queryset.prefetch_related(None).values_list("pk", flat=True), request) or []
        lengths = self.text_lengths(ids, request)
        length = 0
        for count, pk in enumerate(ids, 1):
            length += lengths.get(pk, 0)
            if length > MOST_TEXT:
                self.limit, ids = count, ids[:count]
                break
        if length > MUCH_TEXT:
            admit(request, LARGE_READS)
        return list(queryset.filter(pk__in=ids))

    def get_next_link(self) -> str | None:
        """Return the link to the next page, with the limit that was asked for, however short this was."""
        link = super().get_next_link()
        assert self.request
        return link and replace_query_param(link, self.limit_query_param, self.get_limit(self.request))
