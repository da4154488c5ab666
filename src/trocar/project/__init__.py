"""The SQLite store, and the caches and models beside it."""
