"""Preprocessing and decoding around a network. No torch."""
