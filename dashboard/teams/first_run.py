def setup_link() -> str | None:
    return None
