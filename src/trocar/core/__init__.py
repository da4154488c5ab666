"""The types that every layer shares. Numpy only, and no I/O."""
