"""Reading and writing labels from Python."""
