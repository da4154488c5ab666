"""Label files to and from core types, one module per format. Nothing here knows a project."""
