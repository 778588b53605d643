from django import template

from dashboard.whatif.closing import closing_of

register = template.Library()
register.simple_tag(closing_of)
