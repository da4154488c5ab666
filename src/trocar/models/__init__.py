"""The teacher, the student, and the one loop that trains both."""
