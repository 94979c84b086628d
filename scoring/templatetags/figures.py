from django import template

from scoring import formats, wording

register = template.Library()
register.filter("score", formats.score_text)
register.filter("signed", formats.signed_text)
register.filter("percent", formats.percent_text)
register.filter("skill", formats.skill_text)
register.filter("why_unranked", lambda reason: wording.UNRANKED[reason])
register.filter("why_left_out", lambda reason: wording.LEFT_OUT[reason])
