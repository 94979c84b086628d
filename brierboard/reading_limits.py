"""Limits what any request may read from files or pasted tables. A view that needs more must ask for it."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from markets.files.decoding.allowance import FOR_A_LIST, reading_within

View = Callable[[HttpRequest], HttpResponse]


def limit_reading(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        with reading_within(FOR_A_LIST):
            return get_response(request)

    return middleware
