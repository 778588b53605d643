"""A kernel across devices as headings, sentences and tables, for the terminal and the page."""

from attribution.records.messages import UNSET, Message, Text, say
from attribution.records.values import Config, brief, show_config
from attribution.transfer import words
from attribution.transfer.report import Carried, Portability, SharedShape
from dashboard.reports.outline import Section
from dashboard.reports.tables import Table
from dashboard.reports.terminal import section_text, wrapped

MOST_LISTED = 16


def as_terminal_text(portability: Portability) -> str:
    tries, shape = portability.first_tries, portability.dearest
    blocks = [wrapped(words.headline(portability))]
    if shape:
        blocks += [wrapped(say("transfer.shown_shape", shape=shape.shape))] * (len(portability.shapes) > 1)
        blocks += map(section_text, _shape_sections(shape))
    new_device: list[Text] = [words.first_tries_text(tries, tries.size_for(None)), say("transfer.list_hint")]
    blocks.append(section_text(Section(say("transfer.first_tries_title"), new_device)))
    return "\n\n".join([*blocks, *map(wrapped, portability.caveats)])


def first_tries_text(portability: Portability, size: int) -> str:
    tries = portability.first_tries
    blocks = [wrapped(words.first_tries_text(tries, size)), listed_table(portability, size).text()]
    if size > MOST_LISTED:
        blocks.append("  " + say("transfer.more_configs", count=size - MOST_LISTED))
    rows: list[list[Text]] = [[device, outcome.text] for device, outcome in tries.outcomes(size).items()]
    if rows:
        blocks.append(Table([say("transfer.left_out_device"), say("transfer.left_out_loss")], rows).text())
    return "\n\n".join([*blocks, *map(wrapped, portability.caveats)])


def listed_table(portability: Portability, size: int) -> Table:
    configs = portability.first_tries.ranked[: min(size, MOST_LISTED)]
    return Table(portability.names, [_cells(config, portability.names) for config in configs], 0)


def carried_rows(shape: SharedShape) -> list[tuple[Message, Carried]]:
    rows = [(Message("transfer.best_of", device=winner.best_on), winner) for winner in shape.winners]
    return [*rows, (Message("transfer.most_portable"), shape.portable)] if shape.portable else rows


def _cells(config: Config, names: list[str]) -> list[Text]:
    return [brief(config[name]) if name in config else UNSET for name in names]


def _shape_sections(shape: SharedShape) -> list[Section]:
    rows = [[label, *(outcome.text for outcome in one.on.values())] for label, one in carried_rows(shape)]
    portable: list[Text] = [show_config(shape.portable.params)] if shape.portable else []
    advice = [say("transfer.param_line", name=one.name, advice=one.text, reason=one.reason) for one in shape.parameters]
    return [
        Section(say("transfer.winners_title"), [say("transfer.winners_note")], Table(["", *shape.devices], rows)),
        Section(say("transfer.portable_title"), [*portable, words.portable_text(shape)]),
        Section(say("transfer.parameters_title"), advice),
    ]
