"""What a run's pages say of comparisons."""

from django import template

from dashboard.comparisons.choosing import earlier_run
from dashboard.comparisons.pairs import comparisons_of
from dashboard.reports.stored import summary_of
from dashboard.runs.models import Report, Run

register = template.Library()
register.simple_tag(earlier_run)


@register.simple_tag
def comparison_count(run: Run) -> int:
    return comparisons_of(run.id).count()


@register.simple_tag
def two_setups(report: Report) -> list[str]:
    return summary_of(report).two_setups


@register.simple_tag
def comparison_of(old: Run, new: Run) -> Run | None:
    return Run.objects.filter(pair__old=old, pair__new=new).only("title").order_by("created").first()
