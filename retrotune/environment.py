"""Settings that the command line gives its own process, and that a user's benchmark must not inherit."""

import os

_OURS: set[str] = set()


def set_default(name: str, value: str) -> None:
    if name not in os.environ:
        os.environ[name] = value
        _OURS.add(name)


def users_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _OURS}
