"""The lines that verdicts and findings draw, each with its source in data/thresholds.toml."""

import tomllib
from pathlib import Path

_FILE = Path(__file__).parent / "data" / "thresholds.toml"
THRESHOLDS: dict[str, float] = {name: entry["value"] for name, entry in tomllib.loads(_FILE.read_text()).items()}
