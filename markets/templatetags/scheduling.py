from typing import Any

from django import template

from markets.models import Question, Tournament

register = template.Library()

MOST_LISTED = 10


@register.inclusion_tag("markets/questions/scheduled.html")
def scheduled_questions(tournament: Tournament) -> dict[str, Any]:
    """Render the scheduled questions, soonest first, so any that missed their release lead."""
    questions = Question.objects.filter(tournament=tournament)
    scheduled = questions.with_status("scheduled").select_related("tournament").order_by("release_at", "id")
    return {
        "tournament": tournament,
        "soonest": list(scheduled[:MOST_LISTED]),
        "count": scheduled.count(),
        "draft_count": questions.with_status("draft").count(),
    }
