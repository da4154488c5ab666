"""Trocar's own ways to train. Each takes a `TrainingSet` and fills a folder with weights."""
