"""Two tuners' logs from the command line or Python, as the runs to compare."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from attribution.comparison.build import Comparer
from attribution.comparison.pairing import NamedRun
from attribution.readers.files import Given, Records, names_of, read_records
from attribution.records.errors import InputError
from attribution.records.messages import Message
from attribution.records.toolchain import Toolchain
from attribution.retrospective.options import RunOptions
from attribution.retrospective.tuning import load_run


def comparer_of(
    given: Sequence[Given], records: Sequence[Records], stated: RunOptions, old_toolchain: Toolchain
) -> Comparer:
    """`records` were read from `given`, old and then new. Every option but the toolchain is about both."""
    sides = zip(names_of(given), given, records, [replace(stated, toolchain=old_toolchain), stated], strict=True)
    comparer = Comparer(
        *(NamedRun(name, load_run(own, partial(read_records, [one]), options)) for name, one, own, options in sides)
    )
    rulings = zip(comparer.pairing.old.run.timing.rulings, comparer.pairing.new.run.timing.rulings, strict=True)
    if unused := [old.ruling.where for old, new in rulings if not (old.trials or new.trials)]:
        raise InputError(Message("suspect.no_such_trial", where=unused[0]))
    comparer.require_baseline()
    return comparer
