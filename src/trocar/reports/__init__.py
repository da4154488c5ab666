"""Self-contained HTML from results."""
