"""What a training step shows each network, and what it costs it to be wrong."""
