"""A table that gives the parameters of each launch ID in a profile."""

from attribution.readers.options import ReadOptions
from attribution.readers.parsing.delimited import read_dicts
from attribution.readers.source import Source
from attribution.records.launch_table import LaunchTable
from attribution.records.messages import Message
from attribution.records.values import Config, parse_value, show_value


def read_launch_table(source: Source, options: ReadOptions) -> LaunchTable:
    configs: dict[str, Config] = {}
    for row in read_dicts(source, ["ID"]):
        launch = show_value(parse_value(row.pop("ID")))
        if not launch[-1:].isdigit():  # a spreadsheet's total, or its row of units
            continue
        config = {name: parse_value(cell) for name, cell in row.items() if cell}
        if configs.setdefault(launch, config) != config:
            raise source.error(Message("profile.launch_twice", launch=launch))
    if not any(configs.values()):
        raise source.error(Message("profile.no_launch_listed"))
    return LaunchTable("launch-table", source.name, configs)
