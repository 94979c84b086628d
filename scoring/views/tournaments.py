from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from markets.models import Tournament


def tournament_list(request: HttpRequest) -> HttpResponse:
    return render(request, "scoring/home.html", {"tournaments": Tournament.objects.visible_to(request.user)})
