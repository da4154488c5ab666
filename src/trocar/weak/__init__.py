"""Pseudo-labels: a model's detections, held to what the tags say."""
