"""The secrets in links and API tokens."""

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(32)  # 256 bits


def digest(token: str) -> str:
    """A token cannot be guessed, so a fast hash is enough to store it."""
    return hashlib.sha256(token.encode()).hexdigest()
