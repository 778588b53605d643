from django import template

from dashboard.reports.next_runs import runs_of
from dashboard.whatif.closing import closing_of
from dashboard.whatif.commands import measuring_commands

register = template.Library()
register.simple_tag(closing_of)
register.simple_tag(measuring_commands)
register.filter(runs_of)
