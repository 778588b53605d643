"""A recommendation or a guide, for the one operator, dtype and device of a run that is meant."""

from attribution.guide.advice import Guide, Recommendation
from attribution.guide.build import GuideBuilder
from attribution.models.families import Family, families_of
from attribution.records.errors import InputError, about_file
from attribution.records.messages import Message
from attribution.records.names import respelled, spread_over
from attribution.records.trials import LABELS
from attribution.records.values import Config
from attribution.retrospective.tuning import TuningRun
from attribution.timing.advisable import advisable

MOST_LISTED = 10


def recommendation_of(run: TuningRun, wanted: Config) -> tuple[Recommendation, list[Message]]:
    """With what could not be checked."""
    labels, shape = _parted(run, wanted)
    run.require_setup(shape)
    builder = GuideBuilder(_family(run, labels, shape))
    try:
        return builder.recommend(shape), builder.caveats()
    except InputError as error:
        raise InputError(about_file(run.files, error.message)) from None


def guide_of(run: TuningRun, wanted: Config, budget: int | None) -> Guide:
    labels, shape = _parted(run, wanted)
    if shape:
        raise InputError(Message("run.shape_for_guide"))
    return GuideBuilder(_family(run, labels, shape)).guide(budget)


def _parted(run: TuningRun, wanted: Config) -> tuple[Config, Config]:
    """Its operator, dtype and device, and its sizes."""
    names = [name for name in LABELS if name not in run.trials.shape]
    wanted = respelled(wanted, names)
    labels = {name: value for name, value in wanted.items() if name in names}
    return labels, {name: value for name, value in wanted.items() if name not in labels}


def _family(run: TuningRun, labels: Config, shape: Config) -> Family:
    families = families_of(advisable(run.workloads), run.hardware)
    if not families:
        raise InputError(Message("run.nothing_to_learn_from", files=run.files))
    fitting = [family for family in families if family.first.is_called(labels)]
    if not fitting:
        raise InputError(Message("run.no_such_family", files=run.files, labels=labels, choices=_choices(families)))
    stated = {name: value for name in LABELS if (value := getattr(run.stated.read, name))}
    fitting = [family for family in fitting if family.first.is_called(stated)] or fitting
    fitting = [family for family in fitting if _has_names(family, shape)] or fitting
    if len(set(map(_as_option, fitting))) > 1:
        raise InputError(Message("run.several_families", files=run.files, choices=_choices(fitting)))
    return fitting[0]


def _has_names(family: Family, shape: Config) -> bool:
    return spread_over(family.first.shape, shape).keys() <= family.first.shape.keys()


def _choices(families: list[Family]) -> Message:
    options = [option for option in dict.fromkeys(map(_as_option, families)) if option]
    if not options:
        return Message("run.no_labels")
    more = [Message("list.more", count=len(options) - MOST_LISTED)] if options[MOST_LISTED:] else []
    return Message("run.choices", choices=[*options[:MOST_LISTED], *more])


def _as_option(family: Family) -> str:
    return ",".join(f"{name}={value}" for name in LABELS if (value := getattr(family.first, name)))
