"""Takes the place of Django's `{% csrf_token %}`. No form works without that, so none can lack its team or its key."""

import secrets

from django import template
from django.utils.html import format_html_join

from dashboard.site.once import FORM_KEY
from dashboard.teams.access import IN_TEAM, current_membership

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.RequestContext) -> str:
    fields = {"csrfmiddlewaretoken": context["csrf_token"], FORM_KEY: secrets.token_hex(16)}
    if membership := current_membership(context.request):
        fields[IN_TEAM] = membership.team_id
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items())
