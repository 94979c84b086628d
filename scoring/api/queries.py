"""The query strings of the board endpoints."""

from rest_framework import serializers

from markets.web.api.protocol import PageQuery
from scoring.core.rules import CHOICES
from scoring.presenting.details import FILE_TYPES


class VersionQuery(serializers.Serializer):
    version = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1, help_text="A past version.")


class BinsQuery(VersionQuery):
    bins = serializers.ChoiceField(CHOICES["bins"], required=False, help_text="The board's own by default.")


class AttributeQuery(serializers.Serializer):
    """Filters on entrants' attributes. The entries that pass keep their ranks."""

    organisation = serializers.CharField(required=False, help_text="Only this organisation's entries, at their ranks.")
    release_date_after = serializers.DateField(required=False)
    release_date_before = serializers.DateField(required=False)
    knowledge_cutoff_after = serializers.DateField(required=False)
    knowledge_cutoff_before = serializers.DateField(required=False)
    max_cost = serializers.FloatField(required=False)
    attribute = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Only entries with this attribute, given as NAME:VALUE. Can be repeated.",
    )


class SliceQuery(VersionQuery):
    tag = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="An exploratory slice, of the questions with this tag. It makes no claims. Can be repeated.",
    )


class StandingsQuery(BinsQuery, SliceQuery, PageQuery, AttributeQuery):
    calibration = serializers.BooleanField(required=False, help_text="Add calibration to the crowd and each entry.")


class TopicsQuery(VersionQuery, PageQuery):
    by = serializers.CharField(
        help_text="A prefix, such as source for source:kalshi; tag for tags without one; or lead."
    )


class LeadTimesQuery(VersionQuery, PageQuery):
    lead_times = serializers.CharField(required=False, help_text="Such as 30d,7d,1d. By default, some that suit.")


class DetailsQuery(SliceQuery):
    format = serializers.ChoiceField(list(FILE_TYPES), default="csv")
    forecaster = serializers.CharField(required=False, help_text="Only this entrant's rows.")


class ReportQuery(BinsQuery, SliceQuery):
    forecaster = serializers.CharField()


class CompareQuery(SliceQuery):
    a = serializers.CharField(help_text="An entrant's name, the reference's, Baseline or Crowd.")
    b = serializers.CharField(help_text="Another's.")
