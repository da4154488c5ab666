"""`audit`: the labels that are probably wrong, worst first."""
