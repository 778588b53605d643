"""What `recommend` and `shrink` share: picking the one operator, dtype and device that is meant."""

import argparse

from attribution.errors import InputError
from attribution.guide.build import Study
from attribution.guide.families import Family, families_of
from attribution.records.values import Config
from attribution.workloads import matches_shape
from dashboard.commands.inputs import parse_assignments, read_trials

LABELS = ("operator", "dtype", "device")
MOST_LISTED = 10


def study_for(args: argparse.Namespace) -> tuple[Study, Config]:
    """The study that --for picks, and the shape values that it names besides."""
    wanted, names = parse_assignments(args.wanted or ""), ", ".join(args.files)
    trials = read_trials(args)
    families = families_of(trials)
    if not families:
        raise InputError(f"{names}: no trial with parameters ran, so there is nothing to learn from.")
    labels = {name: value for name, value in wanted.items() if name.casefold() in LABELS and name not in trials.shape}
    shape = {name: value for name, value in wanted.items() if name not in labels}
    fitting = [family for family in families if matches_shape(family.first, labels)]
    fitting = [family for family in fitting if _has_names(family, shape)] or fitting
    if len({family.label for family in fitting}) != 1:
        choices = "\n".join(list(dict.fromkeys(map(_as_option, fitting or families)))[:MOST_LISTED])
        raise InputError(f"{names}: operators, dtypes and devices are never pooled. Name one with --for:\n{choices}")
    return Study(fitting[0]), shape


def _has_names(family: Family, shape: Config) -> bool:
    return set(map(str.casefold, shape)) <= set(map(str.casefold, family.first.shape))


def _as_option(family: Family) -> str:
    return "  " + ",".join(f"{name}={value}" for name in LABELS if (value := getattr(family.first, name)))
