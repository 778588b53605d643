"""One archive of everything stored, which restores into SQLite or PostgreSQL, in this version or a later one."""
