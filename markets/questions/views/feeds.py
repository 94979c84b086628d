import re

from django.contrib.syndication.views import Feed
from django.http import HttpRequest
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from markets.domain.phrases import outcome_phrase
from markets.models import Resolution, Tournament
from markets.web.context import visible_tournament

ENTRIES = 50


def _xml_safe(text: str) -> str:
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)


class ResolutionFeed(Feed):
    feed_type = Atom1Feed
    item_guid_is_permalink = False

    def get_object(self, request: HttpRequest, slug: str) -> Tournament:
        return visible_tournament(request, slug)

    def title(self, tournament: Tournament) -> str:
        return _xml_safe(f"{tournament.title}: resolutions")

    def author_name(self, tournament: Tournament) -> str:
        return _xml_safe(tournament.title)

    def link(self, tournament: Tournament) -> str:
        return tournament.get_absolute_url()

    def items(self, tournament: Tournament) -> list[Resolution]:
        resolutions = Resolution.objects.filter(question__tournament=tournament).select_related("question__tournament")
        return list(resolutions.order_by("-id")[:ENTRIES])

    def item_title(self, item: Resolution) -> str:
        return _xml_safe(f"{item.question.title} – {outcome_phrase(item.question.terms, item.outcome) or 'taken back'}")

    def item_description(self, item: Resolution) -> str:
        # Feed readers take a summary as HTML.
        return escape(_xml_safe(item.evidence))

    def item_link(self, item: Resolution) -> str:
        return item.question.get_absolute_url()

    def item_guid(self, item: Resolution) -> str:
        return f"urn:brierboard:{item.question.tournament.slug}:resolution:{item.pk}"

    def item_updateddate(self, item: Resolution) -> object:
        return item.created_at
