"""`evaluate`, and the leakage check that comes before any score."""
