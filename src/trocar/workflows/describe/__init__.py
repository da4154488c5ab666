"""`describe`: the report on a project's labels."""
