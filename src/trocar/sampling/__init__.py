"""Which frames to box, one module per strategy: arrays in, indices out."""
