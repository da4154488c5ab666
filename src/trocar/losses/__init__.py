"""Training objectives: tensors in, a scalar out."""
