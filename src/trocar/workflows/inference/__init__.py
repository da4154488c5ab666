"""`detect`, on files and on live input."""
