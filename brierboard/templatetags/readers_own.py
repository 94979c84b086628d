from typing import Any

from django import template
from django.utils.html import format_html

from markets.web.context import IN_A_WORKER, READERS_OWN_PART

register = template.Library()


@register.simple_tag(takes_context=True)
def readers_own(context: Any, template_name: str) -> str:
    """Include a template that needs the reader's cookies. A worker has none, so it leaves that to the web process."""
    request = context.get("request")
    if request and IN_A_WORKER in request.META:
        return format_html(READERS_OWN_PART, template_name)
    return context.template.engine.get_template(template_name).render(context)
