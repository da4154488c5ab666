"""`status`: what a project holds, and what to do next."""
