"""Trocar's own ways to train. Each takes a `Task` and fills a folder with weights."""
