"""Scores, as pure functions of truth and detections."""
