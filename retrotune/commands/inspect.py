"""Show what Retrotune understands of a file."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from attribution.readers.files import Records, folder_for, read_records
from attribution.readers.mapping.questions import (
    MAPPING_FILE,
    Mappings,
    checked,
    guess_note,
    mapping_of,
    save_in,
    saved_in,
)
from attribution.readers.merging.merge import merge_trials
from attribution.readers.options import ReadOptions, layered
from attribution.readers.summary import summarise
from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from attribution.records.trials import Trials
from attribution.retrospective.options import LogKeywords, options_in
from retrotune.commands.description import described
from retrotune.commands.options import add_options, stated_in
from retrotune.commands.output import add_json_option, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=say("help.inspect_files"))
    add_options(parser, options_in(LogKeywords))
    parser.add_argument("--save", action="store_true", help=say("help.inspect_save", file=MAPPING_FILE))
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    stated = stated_in(args).read
    records = read_records(args.files, stated)
    guessed = checked([(name, record) for name, record in records if isinstance(record, Trials)])
    if args.save:
        _save(args.files, records, stated)
    summaries = [{"file": name, **summarise(record)} for name, record in records]
    logs = [record for _, record in records if isinstance(record, Trials)]
    merged = [{"file": say("inspect.merged"), **summarise(merge_trials(logs))}] if len(logs) > 1 else []
    if args.json:
        print_json((merged or summaries)[0] | ({"files": summaries} if len(summaries) > 1 else {}))
    else:
        print("\n\n".join(described(summary) for summary in summaries + merged))
        if guessed and not args.save:
            print(f"\n{guess_note(guessed)}")
    return 0


def _save(files: list[Path], records: Records, stated: ReadOptions) -> None:
    by_folder: dict[Path, Mappings] = defaultdict(dict)
    for name, record in records:
        if isinstance(record, Trials) and (header := record.provenance.fingerprint):
            folder = folder_for(name, files)
            earlier = saved_in(folder).get(header, ReadOptions()) if header not in by_folder[folder] else stated
            by_folder[folder].setdefault(header, mapping_of(record.provenance, layered(earlier, stated)))
    if not by_folder:
        raise InputError(Message("ask.nothing_to_save"))
    for folder, mappings in by_folder.items():
        print(say("ask.saved", file=str(save_in(folder, mappings))), file=sys.stderr)
