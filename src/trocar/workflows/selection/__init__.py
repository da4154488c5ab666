"""`select`: active learning, which begins in `select`."""
