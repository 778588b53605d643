"""What commands print."""

import argparse
import sys
from typing import Any

import msgspec

SCHEMA_VERSION = 1


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def print_json(fields: dict[str, Any]) -> None:
    """NaN and infinity become null."""
    sys.stdout.write(msgspec.json.encode({"schema_version": SCHEMA_VERSION, **fields}).decode() + "\n")
