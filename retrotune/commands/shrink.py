"""`shrink`: a smaller search space, and what it costs."""

import argparse
import sys
from pathlib import Path

from attribution.guide.exports import EXPORTS
from attribution.records.errors import InputError
from attribution.records.messages import Message, say
from attribution.retrospective.options import ModelKeywords, options_in
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_result, write_file
from retrotune.functions import shrink
from retrotune.results.guidance import ShrinkResult, export_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=say("help.logs"))
    parser.add_argument("--budget", type=int, metavar="N", help=say("help.shrink_budget"))
    parser.add_argument("--export", type=export_name, choices=EXPORTS, help=say("help.shrink_export"))
    parser.add_argument("--out", type=Path, metavar="PATH", help=say("help.shrink_out"))
    parser.add_argument("--for", dest="for_", metavar="operator=mm", help=say("help.shrink_for"))
    parser.add_argument("--new-device", metavar="NAME", help=say("transfer.help_new_device"))
    add_json_option(parser)
    add_options(parser, options_in(ModelKeywords))


def run(args: argparse.Namespace) -> int:
    if args.out and not args.export:
        raise InputError(Message("command.out_alone", formats=list(EXPORTS)))
    if args.export and args.json and not args.out:
        raise InputError(Message("command.both_print"))
    result = shrink(args.files, args.budget, for_=args.for_, new_device=args.new_device, **keywords_of(args))
    if not args.export:
        print_result(result, args)
    elif args.out:
        written = _write(result, args)
        print_result(result, args)
        if not args.json:
            print("", *(say("export.wrote", path=path) for path in written), sep="\n")
    else:
        sys.stdout.write(result.export(args.export))
    for note in result.export_notes(args.export) if args.export else ():
        print(note, file=sys.stderr)
    return 0


def _write(result: ShrinkResult, args: argparse.Namespace) -> list[Path]:
    if args.out.is_dir():
        texts = {args.out / name: text for name, text in result.export_files(args.export).items()}
    else:
        texts = {args.out: result.export(args.export)}
    for path, text in texts.items():
        write_file(path, text, args.files)
    return list(texts)
