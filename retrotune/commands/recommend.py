"""`recommend`: one configuration for a shape."""

import argparse

from attribution.records.messages import say
from attribution.retrospective.options import ModelKeywords, options_in
from retrotune.commands.options import add_options, keywords_of
from retrotune.commands.output import add_json_option, print_result
from retrotune.functions import recommend


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=say("help.logs"))
    parser.add_argument("--for", dest="for_", metavar="M=512,N=512,K=64", help=say("help.recommend_for"))
    add_json_option(parser)
    add_options(parser, options_in(ModelKeywords))


def run(args: argparse.Namespace) -> int:
    print_result(recommend(args.files, args.for_, **keywords_of(args)), args)
    return 0
