"""`predict`: the time of configurations that were not run."""

import argparse

from attribution.records.messages import say
from attribution.retrospective.options import ModelKeywords, options_in
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_result
from retrotune.functions import predict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=say("help.logs"))
    parser.add_argument("--configs", required=True, metavar="CSV", help=say("help.predict_configs"))
    add_json_option(parser)
    add_options(parser, options_in(ModelKeywords))


def run(args: argparse.Namespace) -> int:
    print_result(predict(args.files, args.configs, **keywords_of(args)), args)
    return 0
