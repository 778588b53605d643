"""`transfer`: what carries from one device to another."""

import argparse
from pathlib import Path

from attribution.records.messages import say
from attribution.retrospective.options import ModelKeywords, options_in
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_result, write_file
from retrotune.functions import transfer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=say("transfer.help_files"))
    parser.add_argument("--for", dest="for_", metavar="M=512,N=512,K=64", help=say("transfer.help_for"))
    parser.add_argument("--html", type=Path, metavar="OUT", help=say("transfer.help_html"))
    add_json_option(parser)
    add_options(parser, options_in(ModelKeywords))


def run(args: argparse.Namespace) -> int:
    result = transfer(args.files, args.for_, **keywords_of(args))
    if args.html:
        write_file(args.html, result.to_html(), args.files)
    print_result(result, args)
    return 0
