"""The two papers' recipes, with the parts that only they need."""
