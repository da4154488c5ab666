"""The studio: label, correct and retrain in one browser page."""
