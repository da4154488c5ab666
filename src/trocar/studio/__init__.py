"""The studio: HTTP in front of `trocar.workflows.annotation`, and the page in `static/`."""
