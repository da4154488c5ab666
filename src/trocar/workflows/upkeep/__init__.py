"""Looking after a project: its videos, classes, imports and snapshots."""
