"""`add`, `group` and `hold-out`: which videos a project has, their operations, and their side of the split."""
