"""Boxes for frames that nobody has boxed: a model's, held to the tags and verdicts, and a person's, carried in time."""
