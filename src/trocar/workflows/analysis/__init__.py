"""`analyze`: which instrument was in use when, and how it moved."""
