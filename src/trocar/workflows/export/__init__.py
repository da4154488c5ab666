"""`export`: labels, pictures and models for other tools."""
