"""The HTTP API, one module per way of working."""
