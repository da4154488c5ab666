"""`train`: the project's side of training. The learning itself is in `trocar.training`."""
