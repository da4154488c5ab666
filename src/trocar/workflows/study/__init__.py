"""`study`: simulated annotation on a fully labelled set, swept over strategies, budgets, recipes, folds and seeds."""
